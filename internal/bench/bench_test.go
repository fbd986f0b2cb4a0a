package bench

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/idemlint/idemlint/internal/casetest"
)

func TestRunMeasuresEachStateOnACopy(t *testing.T) {
	dir := casetest.Write(t, t.TempDir(), `
-- go.mod --
module m
go 1.24
-- a/a.go --
package a
import _ "m/b"
-- b/b.go --
package b
import _ "m/c"
-- c/c.go --
package c
`)
	comparison, err := Run(t.Context(), Config{Dir: dir, Tools: []string{"vet"}, Runs: 2, Log: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	if err := comparison.Write(&table); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"5 lines of Go; edits to m/c;", "| empty caches | vet |", "| after an edit | vet |", "| nothing changed | vet |"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("no %q in\n%s", want, &table)
		}
	}
	if entries, _ := os.ReadDir(dir + "/c"); len(entries) != 1 {
		t.Errorf("the original holds %v", entries)
	}
}
