package cli

import (
	"context"
	"slices"

	"github.com/idemlint/idemlint/internal/checkout"
	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
)

func (inv *invocation) lint(ctx context.Context) (int, error) {
	found, err := inv.reportOnPackages(ctx)
	if err != nil {
		return exitFailure, err
	}
	if inv.format == report.Text {
		inv.tellGaps(found.Broken, found.Unanalysed)
	} else {
		inv.tellGaps(found.Broken, nil)
	}
	findings := report.Findings{
		Dir: inv.dir, Version: found.Provenance.Version, Checks: inv.checks(),
		Findings: found.Findings, Unanalysed: found.Unanalysed, Incomplete: len(found.Broken) > 0,
	}
	if inv.format == report.SARIF || inv.format == report.GitHub {
		findings.Repository = checkout.Root(ctx, found.Root)
	}
	failed := slices.ContainsFunc(found.Findings, func(finding result.Finding) bool {
		return slices.Contains(failing[inv.failOn], finding.Severity)
	})
	return statusOf(found.Broken, failed), findings.Write(inv.stdout, inv.format)
}
