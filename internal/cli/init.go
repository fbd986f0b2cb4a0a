package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/idemlint/idemlint/internal/draft"
	"github.com/idemlint/idemlint/internal/policy"
	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
)

func (inv *invocation) draftPolicy(ctx context.Context) (int, error) {
	cfg := inv.config()
	cfg.WithoutPolicy = true
	var name string
	_, found, err := watched(ctx, inv, cfg, func(inputs *run.Inputs, ctx context.Context) (_ *result.Report, err error) {
		if name, err = inv.draftName(inputs.Root()); err != nil {
			return nil, err
		}
		return inputs.Report(ctx)
	})
	if err != nil {
		return exitFailure, err
	}
	if len(found.Broken) > 0 {
		inv.tellGaps(found.Broken, nil)
		return exitFailure, errors.New("no policy was drafted: it would leave out the packages that do not load")
	}
	drafted := draft.New(found.Operations)
	if err := create(name, drafted.YAML()); err != nil {
		return exitFailure, err
	}
	_, err = fmt.Fprintf(inv.stdout, "%s: drafted with %d under effects and %d under require. Trim it, then run \"idemlint audit\".\n",
		report.Line(result.Position{File: name}, inv.dir), len(drafted.Effects), len(drafted.Require))
	return exitClean, err
}

// draftName chooses where the draft goes. A policy above the module counts as taken, since a new one would hide it.
func (inv *invocation) draftName(root string) (name string, err error) {
	if name = inv.policy; name == "" {
		if name, err = policy.Find(root); err != nil || name == "" {
			return filepath.Join(root, policy.FileName), err
		}
	}
	if _, err := os.Lstat(name); err != nil {
		return name, nil
	}
	return "", &result.FileError{Position: result.Position{File: name},
		Cause: "this policy exists, and init never overwrites; to draft another beside it, give -policy FILE"}
}

// create writes a new file whole, or not at all.
func create(name string, data []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(name)
	}
	return err
}
