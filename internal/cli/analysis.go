package cli

import (
	"context"
	"slices"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
)

// maxGapsShown keeps the places that were not analysed from burying the findings.
const maxGapsShown = 10

func (inv *invocation) config() run.Config {
	return run.Config{Dir: inv.dir, Policy: inv.policy, Tags: load.SplitTags(inv.tags), Groups: inv.groups}
}

// watched prepares a module's inputs and computes something from them, with progress on a terminal.
func watched[Outcome any](ctx context.Context, inv *invocation, cfg run.Config,
	compute func(*run.Inputs, context.Context) (Outcome, error),
) (inputs *run.Inputs, outcome Outcome, err error) {
	progress := showProgress(inv.stderr)
	defer progress.clear()
	cfg.Progress = progress.update
	if inputs, err = run.Prepare(ctx, cfg); err == nil {
		outcome, err = compute(inputs, ctx)
	}
	return inputs, outcome, err
}

// reportOnPackages analyses the module that the arguments point at, and keeps what lies in the packages they name.
func (inv *invocation) reportOnPackages(ctx context.Context) (*result.Report, error) {
	patterns := inv.patterns()
	cfg := inv.config()
	cfg.Dir, cfg.Tolerant = commonFolder(patterns, inv.dir), true
	_, chosen, err := watched(ctx, inv, cfg, func(inputs *run.Inputs, ctx context.Context) (*result.Report, error) {
		selected, err := selectPackages(patterns, inputs.Root(), inputs.Packages())
		if err != nil {
			return nil, err
		}
		whole, err := inputs.Report(ctx)
		if err == nil {
			selected.narrow(whole)
		}
		return whole, err
	})
	return chosen, err
}

// tellGaps names everything that did not load, and the first of the other places in unanalysed.
func (inv *invocation) tellGaps(broken, unanalysed []result.Unanalysed) {
	for _, gap := range broken {
		inv.tell("%s: %s", report.Line(gap.Position(), inv.dir), gap.Reason)
	}
	// A migration that was not understood bears on every finding about its table, so those come first.
	var others, inGo []result.Unanalysed
	for _, gap := range unanalysed {
		switch {
		case slices.Contains(broken, gap):
		case gap.Position().InGoFile():
			inGo = append(inGo, gap)
		default:
			others = append(others, gap)
		}
	}
	others = append(others, inGo...)
	for _, gap := range others[:min(len(others), maxGapsShown)] {
		inv.tell("%s: not analysed: %s", report.Line(gap.Position(), inv.dir), gap.Reason)
	}
	if more := len(others) - maxGapsShown; more > 0 {
		inv.tell("idemlint: and %d more not analysed; \"idemlint -format json\" lists them all", more)
	}
}

// statusOf puts a failure to load before findings: the findings that are missing may be the ones that matter.
func statusOf(broken []result.Unanalysed, failed bool) int {
	switch {
	case len(broken) > 0:
		return exitFailure
	case failed:
		return exitFindings
	}
	return exitClean
}
