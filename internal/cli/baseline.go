package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"

	"github.com/idemlint/idemlint/internal/baseline"
	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
)

func (inv *invocation) acceptFindings(ctx context.Context) (int, error) {
	inputs, found, err := watched(ctx, inv, inv.config(), (*run.Inputs).Report)
	if err != nil {
		return exitFailure, err
	}
	if len(found.Broken) > 0 {
		inv.tellGaps(found.Broken, nil)
		return exitFailure, errors.New("the baseline was left as it is: findings in a package that does not load would look fixed")
	}
	name := report.Line(result.Position{File: filepath.Join(found.Root, baseline.FileName)}, inv.dir)
	old := inputs.Baseline()
	if inv.prune && old == nil {
		return exitFailure, fmt.Errorf("there is no %s to prune", name)
	}

	// What is silenced some other way is not fixed, so it keeps its place, but it gets no new one.
	var kept []result.Finding
	for _, silenced := range found.Silenced {
		if _, accepted := old[silenced.Fingerprint]; accepted {
			kept = append(kept, silenced.Finding)
		}
	}
	accepted := baseline.Of(kept)
	if !inv.prune {
		maps.Copy(accepted, baseline.Of(found.Findings))
	}
	if err := accepted.Write(found.Root); err != nil {
		return exitFailure, err
	}
	_, err = fmt.Fprintf(inv.stdout, "%s: %d accepted (%d added, %d dropped)\n", name, len(accepted), len(accepted)-len(kept), len(old)-len(kept))
	return exitClean, err
}
