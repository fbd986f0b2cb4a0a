package cli

import (
	"context"

	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/run"
)

func (inv *invocation) schema(ctx context.Context) (int, error) {
	cfg := inv.config()
	cfg.Tolerant = true
	_, understood, err := watched(ctx, inv, cfg, (*run.Inputs).Schema)
	if err != nil {
		return exitFailure, err
	}
	inv.tellGaps(understood.Broken, understood.Unanalysed)
	return statusOf(understood.Broken, false), report.Schema(inv.stdout, inv.dir, understood.Tables)
}
