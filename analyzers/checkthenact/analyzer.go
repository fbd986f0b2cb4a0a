// Package checkthenact finds writes that rest on a read which another request can outdate.
// Each check's manual is the Markdown file of its name.
package checkthenact

import (
	_ "embed"

	"github.com/idemlint/idemlint/internal/host"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/result"
)

var (
	//go:embed late-claim.md
	lateClaimManual string
	//go:embed racy-insert.md
	racyInsertManual string
	//go:embed racy-update.md
	racyUpdateManual string
	//go:embed unhandled-duplicate.md
	unhandledDuplicateManual string
)

// Group is this package's checks, for the runner.
var Group = &model.Group{
	Name:  "checkthenact",
	Doc:   "find writes that rest on a read which another request can outdate",
	Start: start,
	Checks: []result.Check{
		host.NewCheck(result.Error, lateClaimManual),
		host.NewCheck(result.Error, racyInsertManual),
		host.NewCheck(result.Error, racyUpdateManual),
		host.NewCheck(result.Warning, unhandledDuplicateManual),
	},
}

// Analyzer reports Group's findings in any go/analysis driver.
var Analyzer = host.NewAnalyzer(Group)
