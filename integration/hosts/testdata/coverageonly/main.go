// Coverageonly imports no analyser but coverage.
package main

import (
	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/idemlint/idemlint/analyzers/coverage"
)

func main() { singlechecker.Main(coverage.Analyzer) }
