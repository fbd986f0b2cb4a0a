// Package unguarded finds required operations whose effects can happen twice.
// Each check's manual is the Markdown file of its name.
package unguarded

import (
	_ "embed"

	"github.com/idemlint/idemlint/internal/host"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/result"
)

var (
	//go:embed missing-guard.md
	missingGuardManual string
	//go:embed optional-key.md
	optionalKeyManual string
	//go:embed split-transaction.md
	splitTransactionManual string
)

// Group is this package's checks, for the runner.
var Group = &model.Group{
	Name:  "unguarded",
	Doc:   "find required operations whose effects can happen twice",
	Start: start,
	Checks: []result.Check{
		host.NewCheck(result.Error, missingGuardManual),
		host.NewCheck(result.Warning, optionalKeyManual),
		host.NewCheck(result.Error, splitTransactionManual),
	},
}

// Analyzer reports Group's findings in any go/analysis driver.
var Analyzer = host.NewAnalyzer(Group)
