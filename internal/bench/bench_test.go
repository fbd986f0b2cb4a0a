package bench

import (
	"io"
	"os"
	"slices"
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

func TestRunTellsFindingsFromCodeThatDoesNotLoad(t *testing.T) {
	for _, c := range []struct{ name, file, code, failure string }{
		{"a finding", "b.go", "func F(x int) { x = x }", ""},
		{"a type error", "b.go", "var X = missing", "undefined: missing"},
		{"a missing package", "b.go", `import _ "m/missing"`, "m/missing"},
		{"a broken test", "a_test.go", "var X = missing", "undefined: missing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := casetest.Write(t, t.TempDir(), "-- go.mod --\nmodule m\ngo 1.24\n-- a.go --\npackage a\n-- "+c.file+" --\npackage a\n"+c.code)
			_, err := Run(t.Context(), Config{Dir: dir, Tools: []string{"vet"}, Runs: 1, Log: io.Discard})
			if (err != nil) != (c.failure != "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Errorf("got %v, want a failure with %q", err, c.failure)
			}
		})
	}
}

func TestGosecIsJudgedByWhatItPrints(t *testing.T) {
	gosec := tools[slices.Index(ToolNames(), "gosec")]
	if !gosec.isComplete(0, "Results:\n") || gosec.isComplete(0, "Results:\n\nGolang errors in file: [a.go]:\n") {
		t.Error("a run with errors is not told from one without")
	}
}
