package ignore_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/idemlint/idemlint/internal/casetest"
	"github.com/idemlint/idemlint/internal/ignore"
	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/result"
)

// Each line that calls one of the three functions has a racy-insert, and the function says what becomes of it.
const source = `package m

func stands(...int)   {}
func ignored(...int)  {}
func nolinted(...int) {}

func Lines() {
	//idemlint:ignore racy-insert one importer
	//idemlint:ignore late-claim nothing of the kind is here
	ignored()
	stands()
	ignored() //idemlint:ignore fresh-key,racy-insert: one importer
	ignored()
	stands()
	//idemlint:ignore racy-insert
	stands()
	//idemlint:ignore racy-insrt misspelt
	stands()
	//idemlint:ignore
	// idemlint:ignore racy-insert prose, for it has a space
	stands()
}

// Whole is covered to its end.
//
//idemlint:ignore racy-insert one importer
func Whole() {

	ignored()
}

type T[E any] struct{}

//idemlint:idempotant
func (*T[E]) Nolint() {
	nolinted() //nolint:errcheck, idemlint // one importer
	stands()   //nolint:errcheck
	stands()   //nolint
	//nolint:idemlint // one importer
	if true {
		nolinted()
	}
	stands()
}

//nolint:idemlint // never stale
//idemlint:idempotent
func Quiet() {}

// idemlint:idempotent
func Spaced() {}

//idemlint:idempotent

func Apart() {}
`

func TestComments(t *testing.T) {
	t.Setenv("IDEMLINT_CACHE", "off")
	dir := casetest.Write(t, t.TempDir(), "-- go.mod --\nmodule m\ngo 1.24\n-- a.go --\n"+source)
	prog, err := load.Load(t.Context(), load.Config{Dir: dir})
	if err != nil || len(prog.Broken) > 0 {
		t.Fatal(err, prog)
	}
	comments := ignore.Scan(prog)
	outcomes := map[string]result.Silencer{"stands": "", "ignored": result.ByIgnore, "nolinted": result.ByNolint}
	for i, line := range strings.Split(source, "\n") {
		called, _, _ := strings.Cut(strings.TrimSpace(line), "(")
		if want, ok := outcomes[called]; ok {
			got, _ := comments.Silence(result.Finding{Check: "racy-insert", Position: result.Position{File: filepath.Join(dir, "a.go"), Line: i + 1}})
			if got.By != want || want != "" && got.Reason != "one importer" {
				t.Errorf("line %d: silenced by %q for %q, want by %q", i+1, got.By, got.Reason, want)
			}
		}
	}

	const unused = `9 m.Lines: this ignore comment silences nothing: no late-claim is reported here
12 m.Lines: this ignore comment silences nothing: no fresh-key is reported here
`
	const malformed = `15 m.Lines: this ignore comment gives no reason, so it silences nothing
17 m.Lines: this ignore comment silences nothing: unknown check "racy-insrt"; the nearest is "racy-insert"
19 m.Lines: this ignore comment names no check, so it silences nothing
34 m.T.Nolint: this comment does nothing: unknown directive "idempotant"; the nearest is "idempotent"
50 m.Spaced: this marker does nothing: it must be in lower case, with no space
53 m: this marker does nothing: it is not in a function's doc comment
`
	for complete, want := range map[bool]string{true: unused + malformed, false: malformed} {
		got := ""
		for _, stale := range comments.Stale([]string{"racy-insert", "late-claim", "fresh-key"}, complete) {
			got += fmt.Sprintf("%d %s: %s\n", stale.Line, stale.Function, stale.Message)
		}
		if got != want {
			t.Errorf("complete is %t:\n%swant\n%s", complete, got, want)
		}
	}
}
