// Singlechecker runs the analyser named in $ANALYZER under the stock driver.
package main

import (
	"os"

	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/idemlint/idemlint/analyzers"
)

func main() {
	for _, analyzer := range analyzers.All {
		if analyzer.Name == os.Getenv("ANALYZER") {
			singlechecker.Main(analyzer)
		}
	}
}
