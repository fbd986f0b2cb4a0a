// Idemmutate removes the unique keys, locks and conditional WHEREs of a copy of a module, one at a time,
// and tells for each whether the idemlint on PATH reports something new.
//
//	idemmutate [-list] [-only REGEXP] DIR
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"

	"github.com/idemlint/idemlint/internal/mutate"
)

func main() {
	list := flag.Bool("list", false, "only list the candidates")
	only := flag.String("only", "", "take only the candidates whose \"file:line: kind\" matches this regular expression")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: idemmutate [flags] DIR")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Arg(0), *only, *list); err != nil {
		fmt.Fprintln(os.Stderr, "idemmutate:", err)
		os.Exit(1)
	}
}

func run(dir, only string, list bool) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	module := os.DirFS(dir)
	candidates, err := mutate.Candidates(module)
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	candidates = slices.DeleteFunc(candidates, func(c mutate.Candidate) bool { return !wanted.MatchString(c.String()) })
	if list {
		for _, c := range candidates {
			fmt.Println(c)
		}
		return nil
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return mutate.Run(ctx, module, candidates, os.Stdout)
}
