package casetest_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/idemlint/idemlint/internal/casetest"
	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/result"
)

var sample = casetest.New("sample", txtar.Parse([]byte(`status: POST /pay = guarded|trusted
-- a.go --
package a

func One() { // may racy-insert
	println() // want late-claim|racy-insert fresh-key
}

func Two() {}
-- .idemlint.yml --
disable: [] # want stale-policy
`)))

func TestMarksAreRemoved(t *testing.T) {
	if got := string(sample.Files[1].Data); got != "disable: []\n" {
		t.Errorf("got %q", got)
	}
}

func TestJudgeFindings(t *testing.T) {
	root := t.TempDir()
	at := func(check, file string, line int) result.Finding {
		return result.Finding{Check: check, Message: "m", Position: result.Position{File: filepath.Join(root, file), Line: line}}
	}
	insert, key, stale := at("racy-insert", "a.go", 3), at("fresh-key", "a.go", 5), at("stale-policy", ".idemlint.yml", 3)
	for name, test := range map[string]struct {
		findings []result.Finding
		faults   []string
	}{
		"what is wanted":     {[]result.Finding{insert, key, stale}, nil},
		"and what may be":    {[]result.Finding{insert, insert, key, stale}, nil},
		"one copy too many":  {[]result.Finding{insert, key, key, stale}, []string{"false fresh-key at a.go:5: m"}},
		"the wrong function": {[]result.Finding{insert, at("fresh-key", "a.go", 7), stale}, []string{"missed fresh-key in a.go:3-5", "false fresh-key at a.go:7: m"}},
	} {
		if got := sample.JudgeFindings(root, test.findings).Faults; !slices.Equal(got, test.faults) {
			t.Errorf("%s: got %q, want %q", name, got, test.faults)
		}
	}
}

func TestJudgeStatuses(t *testing.T) {
	for want, operations := range map[string][]result.Operation{
		"": {{Name: "POST /pay", Status: result.Trusted}},
		"POST /pay is not listed, want guarded|trusted": {{Name: "GET /pay", Status: result.Guarded}},
		"POST /pay is unguarded (why), want guarded|trusted": {
			{Name: "POST /pay", Status: result.Unguarded, Reason: "why"}, {Name: "POST /pay", Status: result.Guarded},
		},
	} {
		if got := strings.Join(sample.JudgeStatuses(operations).Faults, "\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCaseImportsTheRuntimeOfThisCheckout(t *testing.T) {
	root := t.TempDir()
	c := casetest.New("runtime", txtar.Parse([]byte(`-- a.go --
package a

import "github.com/idemlint/idemlint/runtime/idem"

var Unknown = idem.ErrUnknown
`)))
	if err := c.Unpack(root); err != nil {
		t.Fatal(err)
	}
	prog, err := load.Load(t.Context(), load.Config{Dir: root})
	if err != nil {
		t.Fatal(err)
	}
	if len(prog.Packages) != 1 || len(prog.Broken) > 0 {
		t.Errorf("loaded %d packages; broken: %v", len(prog.Packages), prog.Broken)
	}
}
