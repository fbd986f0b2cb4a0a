package run_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/idemlint/idemlint/analyzers"
	"github.com/idemlint/idemlint/internal/casetest"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
)

// fixture is a module with one finding, and a cache of its own.
type fixture struct {
	*testing.T
	cfg      run.Config
	analyses atomic.Int32
	during   func() // runs in the middle of each analysis
}

func newFixture(t *testing.T) *fixture {
	t.Setenv("IDEMLINT_CACHE", t.TempDir())
	f := &fixture{T: t, during: func() {}}
	f.cfg = run.Config{Groups: analyzers.Groups, Today: time.Date(2030, 6, 1, 0, 0, 0, 0, time.UTC)}
	f.cfg.Dir = casetest.Write(t, t.TempDir(), `
-- go.mod --
module m
go 1.24
-- a.go --
package m

//idemlint:ignore racy-insert nothing here races
func F() {}
-- migrations/1_a.up.sql --
CREATE TABLE a (id int);
`)
	f.cfg.Progress = func(stage string, _, _ int) {
		if stage == "reading the schema" {
			f.analyses.Add(1)
			f.during()
		}
	}
	return f
}

func (f *fixture) write(name, text string) { casetest.Write(f, f.cfg.Dir, "-- "+name+" --\n"+text) }

func (f *fixture) prepare() *run.Inputs {
	f.Helper()
	inputs, err := run.Prepare(f.Context(), f.cfg)
	if err != nil {
		f.Fatal(err)
	}
	return inputs
}

func (f *fixture) report() *result.Report {
	f.Helper()
	report, err := f.prepare().Report(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	return report
}

func (f *fixture) expectAnalyses(want int32) {
	f.Helper()
	if got := f.analyses.Load(); got != want {
		f.Errorf("%d analyses, want %d", got, want)
	}
}

func TestCachedReportFollowsEveryInputAndNothingElse(t *testing.T) {
	f := newFixture(t)
	f.report()
	for _, step := range []struct {
		name    string
		changes bool
		edit    func()
	}{
		{"a test", false, func() { f.write("a_test.go", "package m") }},
		{"a page", false, func() { f.write("README.md", "hello") }},
		{"a new package", true, func() { f.write("b/b.go", "package b") }},
		{"a source", true, func() { f.write("b/b.go", "package c") }},
		{"a migration", true, func() { f.write("migrations/1_a.up.sql", "CREATE TABLE b (id int);") }},
		{"a new migration", true, func() { f.write("migrations/2_b.up.sql", "DROP TABLE b;") }},
		{"go.mod", true, func() { f.write("go.mod", "module m\ngo 1.23") }},
		{"go.work", true, func() { f.write("go.work", "go 1.24\nuse .") }},
		{"the policy", true, func() { f.write(".idemlint.yml", "exempt: [{func: m.F, reason: r, until: 2030-06-30}]") }},
		{"a day within the exemption", false, func() { f.cfg.Today = f.cfg.Today.AddDate(0, 0, 29) }},
		{"the day after it", true, func() { f.cfg.Today = f.cfg.Today.AddDate(0, 0, 1) }},
		{"the baseline, which is applied later", false, func() { f.write(".idemlint-baseline.json", `{"version":1,"findings":[{"fingerprint":"x"}]}`) }},
		{"the tags", true, func() { f.cfg.Tags = []string{"pro"} }},
		{"the groups", true, func() { f.cfg.Groups = f.cfg.Groups[:1] }},
		{"the target", true, func() { t.Setenv("GOOS", "plan9") }},
	} {
		step.edit()
		before := f.analyses.Load()
		f.report()
		if analysed := f.analyses.Load() > before; analysed != step.changes {
			t.Errorf("%s: analysed again is %t", step.name, analysed)
		}
	}
}

func TestRunsAtOnceShareOneAnalysis(t *testing.T) {
	f := newFixture(t)
	reports := make([]*result.Report, 4)
	var running sync.WaitGroup
	for i := range reports {
		inputs := f.prepare()
		running.Go(func() { reports[i], _ = inputs.Report(t.Context()) })
	}
	running.Wait()
	for _, report := range reports {
		if report == nil || len(report.Findings) != 1 || !reflect.DeepEqual(report.Findings, reports[0].Findings) {
			t.Fatalf("got %+v", report)
		}
	}
	f.expectAnalyses(1)
}

func TestCorruptCacheIsReplaced(t *testing.T) {
	f := newFixture(t)
	want := f.report()
	entries, _ := filepath.Glob(filepath.Join(os.Getenv("IDEMLINT_CACHE"), "*"))
	for _, entry := range entries {
		if err := os.Truncate(entry, 40); err != nil {
			t.Fatal(err)
		}
	}
	for range 2 {
		if got := f.report(); !reflect.DeepEqual(got.Findings, want.Findings) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	f.expectAnalyses(2)
}

func TestMigrationEditedDuringTheAnalysisIsNotCached(t *testing.T) {
	f := newFixture(t)
	f.write("migrations/2_b.up.sql", "CREATE TABLE b (id int);")
	f.during = func() { f.write("migrations/2_b.up.sql", "CREATE TABLE b (id int PRIMARY KEY);") }
	f.report()
	f.write("migrations/2_b.up.sql", "CREATE TABLE b (id int);")
	f.report()
	f.expectAnalyses(2)
}

func TestFailedAnalysisLeavesNothingBehind(t *testing.T) {
	f := newFixture(t)
	f.during = func() { panic("lost") }
	if _, err := f.prepare().Report(t.Context()); err == nil || !strings.HasPrefix(err.Error(), "internal error at run/run_test.go") {
		t.Errorf("after a panic: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	f.during = cancel
	if _, err := f.prepare().Report(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
	if report := f.report(); len(report.Findings) != 1 {
		t.Errorf("got %+v", report)
	}
	f.expectAnalyses(3)
}

func TestUnreadablePolicyFailsUnlessTolerated(t *testing.T) {
	f := newFixture(t)
	f.write(".idemlint.yml", "version: 1\ndisable: [racy-insrt]")
	_, err := run.Prepare(t.Context(), f.cfg)
	if fault, ok := errors.AsType[*result.FileError](err); !ok || fault.Line != 2 {
		t.Errorf("got %v", err)
	}
	f.cfg.Tolerant = true
	if broken := f.report().Broken; len(broken) != 1 || broken[0].Line != 2 {
		t.Errorf("broken: %v", broken)
	}
}
