// Idembench times idemlint beside staticcheck, gosec and go vet on a copy of a module, or generates a module to time.
//
//	idembench [-tools LIST] [-runs N] [-module SUBDIR] DIR
//	idembench -lines N [-migrations M] DIR
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/idemlint/idemlint/internal/bench"
	"github.com/idemlint/idemlint/internal/bench/synthetic"
)

func main() {
	var (
		tools      = flag.String("tools", strings.Join(bench.ToolNames(), ","), "what to time; each program must be on PATH")
		runs       = flag.Int("runs", 3, "how often to repeat each warm run; the median is shown")
		module     = flag.String("module", ".", "the module's folder inside DIR, where it needs its neighbours copied too")
		lines      = flag.Int("lines", 0, "time nothing, and generate a service of this many lines of Go in the new folder DIR")
		migrations = flag.Int("migrations", 100, "how many migrations the generated service has")
	)
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: idembench [flags] DIR")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 1 || *runs < 1 || *lines < 0 || *migrations < 1 {
		flag.Usage()
		os.Exit(2)
	}

	var err error
	if *lines > 0 {
		err = synthetic.Generate(flag.Arg(0), *lines, *migrations)
	} else {
		err = compare(bench.Config{Dir: flag.Arg(0), Module: *module, Tools: strings.Split(*tools, ","), Runs: *runs, Log: os.Stderr})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "idembench:", err)
		os.Exit(1)
	}
}

func compare(cfg bench.Config) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	comparison, err := bench.Run(ctx, cfg)
	if err != nil {
		return err
	}
	return comparison.Write(os.Stdout)
}
