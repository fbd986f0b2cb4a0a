package mutate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Run removes each candidate in turn from a copy of the module, and prints what idemlint newly reports.
func Run(ctx context.Context, module fs.FS, candidates []Candidate, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "idemmutate")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.CopyFS(dir, module); err != nil {
		return err
	}
	before, err := lint(ctx, dir)
	if err != nil {
		return err
	}
	if before.loadErrors != "" {
		if _, err := fmt.Fprintf(out, "the module loads only in part, which may hide findings:\n%s\n", before.loadErrors); err != nil {
			return err
		}
	}
	noticed := 0
	for _, c := range candidates {
		after, err := lintWithout(ctx, dir, c)
		if err != nil {
			return fmt.Errorf("without %s: %w", c, err)
		}
		outcome := "no new finding"
		if after.loadErrors != before.loadErrors {
			outcome = "not measured, as the removal broke the build"
		} else if news := added(before.Findings, after.Findings); len(news) > 0 {
			noticed++
			outcome = "new: " + strings.Join(news, ", ")
		}
		if _, err := fmt.Fprintf(out, "%s: %s\n", c, outcome); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(out, "%d of %d removals brought a new finding\n", noticed, len(candidates))
	return err
}

// lintWithout lints the module with one candidate removed, and puts it back.
func lintWithout(ctx context.Context, dir string, c Candidate) (report, error) {
	name := filepath.Join(dir, filepath.FromSlash(c.File))
	original, err := os.ReadFile(name)
	if err != nil {
		return report{}, err
	}
	if err := os.WriteFile(name, []byte(c.removeFrom(string(original))), 0o600); err != nil {
		return report{}, err
	}
	after, err := lint(ctx, dir)
	return after, errors.Join(err, os.WriteFile(name, original, 0o600))
}
