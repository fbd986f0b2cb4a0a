// Package analyzers is the whole suite, for go/analysis drivers such as multichecker.
package analyzers

import (
	"golang.org/x/tools/go/analysis"

	"github.com/idemlint/idemlint/analyzers/checkthenact"
	"github.com/idemlint/idemlint/analyzers/coverage"
	"github.com/idemlint/idemlint/analyzers/retries"
	"github.com/idemlint/idemlint/analyzers/unguarded"
	"github.com/idemlint/idemlint/internal/model"
)

// Groups holds every check, for the runner.
var Groups = []*model.Group{checkthenact.Group, unguarded.Group, coverage.Group, retries.Group}

// All holds every analyser. They share one analysis of each module.
var All = []*analysis.Analyzer{checkthenact.Analyzer, unguarded.Analyzer, coverage.Analyzer, retries.Analyzer}
