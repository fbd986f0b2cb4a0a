package cli

import (
	"context"
	"slices"

	"github.com/idemlint/idemlint/internal/checkout"
	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
)

func (inv *invocation) audit(ctx context.Context) (int, error) {
	found, err := inv.reportOnPackages(ctx)
	if err != nil {
		return exitFailure, err
	}
	found.Provenance.Commit, found.Provenance.Clean = checkout.State(ctx, found.Root)
	if err := ctx.Err(); err != nil {
		return exitFailure, err
	}
	inv.tellGaps(found.Broken, nil)
	failed := slices.ContainsFunc(found.Operations, result.Operation.NeedsAttention)
	return statusOf(found.Broken, failed), report.Audit{Dir: inv.dir, Report: found}.Write(inv.stdout, inv.format)
}
