package casetest_test

import (
	"bytes"
	"flag"
	"go/format"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/idemlint/idemlint/analyzers"
	"github.com/idemlint/idemlint/internal/cache/cachetest"
	"github.com/idemlint/idemlint/internal/casetest"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
)

var (
	casesDir  = flag.String("cases", "../../testdata/cases", "the folder of cases to run")
	unpackDir = flag.String("unpack", "", "leave each case that runs as a module under this absolute folder")
)

func TestMain(m *testing.M) { os.Exit(cachetest.Run(m)) }

func TestCases(t *testing.T) {
	cases, err := casetest.ReadAll(*casesDir)
	if err != nil {
		t.Fatal(err)
	}
	var (
		mu         sync.Mutex
		total      casetest.Score
		ran, right int
	)
	t.Cleanup(func() { t.Logf("%d/%d cases right; %v", right, ran, total) })
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			var score casetest.Score
			t.Cleanup(func() {
				mu.Lock()
				defer mu.Unlock()
				total.Add(score)
				if ran++; !t.Failed() {
					right++
				}
			})
			score = judge(t, c)
		})
	}
}

// unpack returns the folder that it has written the case to.
func unpack(t *testing.T, c *casetest.Case) string {
	root := t.TempDir()
	if *unpackDir != "" {
		_, name, _ := strings.Cut(t.Name(), "/")
		root = filepath.Join(*unpackDir, name)
		if err := os.RemoveAll(root); err != nil {
			t.Fatal(err)
		}
	}
	if err := c.Unpack(root); err != nil {
		t.Fatal(err)
	}
	return root
}

// analyse reports on a module, all of which must load.
func analyse(t *testing.T, root string) *result.Report {
	inputs, err := run.Prepare(t.Context(), run.Config{Dir: root, Groups: analyzers.Groups})
	if err != nil {
		t.Fatal(err)
	}
	report, err := inputs.Report(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, broken := range report.Broken {
		t.Errorf("%s:%d: %s", broken.File, broken.Line, broken.Reason)
	}
	return report
}

func judge(t *testing.T, c *casetest.Case) casetest.Score {
	root := unpack(t, c)
	report := analyse(t, root)
	score := c.JudgeFindings(root, report.Findings)
	score.Add(c.JudgeStatuses(report.Operations))
	for _, fault := range score.Faults {
		t.Error(fault)
	}
	if t.Failed() {
		for _, gap := range report.Unanalysed {
			t.Logf("unanalysed: %s:%d: %s", filepath.Base(gap.File), gap.Line, gap.Reason)
		}
	}
	return score
}

func TestGoInCasesIsFormatted(t *testing.T) {
	cases, err := casetest.ReadAll(*casesDir)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		for _, file := range c.Files {
			if filepath.Ext(file.Name) != ".go" {
				continue
			}
			if formatted, err := format.Source(file.Data); err != nil || !bytes.Equal(bytes.TrimSpace(formatted), bytes.TrimSpace(file.Data)) {
				t.Errorf("%s: %s is not as gofmt leaves it (%v)", c.Name, file.Name, err)
			}
		}
	}
}
