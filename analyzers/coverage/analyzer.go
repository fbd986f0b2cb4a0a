// Package coverage finds where the policy and the code have drifted apart.
// Each check's manual is the Markdown file of its name.
package coverage

import (
	_ "embed"

	"github.com/idemlint/idemlint/analyzers/checkthenact"
	"github.com/idemlint/idemlint/analyzers/retries"
	"github.com/idemlint/idemlint/analyzers/unguarded"
	"github.com/idemlint/idemlint/internal/host"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/result"
)

var (
	//go:embed unlisted-operation.md
	unlistedOperationManual string
	//go:embed unverified-operation.md
	unverifiedOperationManual string
	//go:embed stale-policy.md
	stalePolicyManual string
)

// Group is this package's checks, for the runner.
var Group = &model.Group{
	Name:  "coverage",
	Doc:   "find where the policy and the code have drifted apart",
	Start: start,
	Checks: []result.Check{
		host.NewCheck(result.Error, unlistedOperationManual),
		host.NewCheck(result.Warning, unverifiedOperationManual),
		host.NewCheck(result.Warning, stalePolicyManual),
	},
}

// Analyzer reports Group's findings in any go/analysis driver. The other groups always run with it: an ignore comment
// is stale only if no check at all needs it.
var Analyzer = host.NewAnalyzer(Group, checkthenact.Group, unguarded.Group, retries.Group)
