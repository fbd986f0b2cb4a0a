package hosts_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	benchModule = flag.String("module", "../../examples/payments", "the `folder` of the module that BenchmarkEdit copies")
	benchFile   = flag.String("file", "ledger/ledger.go", "the `file` in it that BenchmarkEdit changes")
)

// BenchmarkEdit times each host, with warm caches, from a saved edit to the finding that the edit causes.
func BenchmarkEdit(b *testing.B) {
	module := newModule(b)
	check(b, os.CopyFS(module.dir, os.DirFS(*benchModule)))
	module.write(b, "go.mod", strings.ReplaceAll(module.read(b, "go.mod"), "=> ../..", "=> "+checkout))
	original, edits := module.read(b, *benchFile), 0
	// Each edit leaves an ignore comment that silences nothing, on a line where none has been before.
	edit := func() (text string, line int) {
		edits++
		text = original + strings.Repeat("\n", edits)
		return text + "//idemlint:ignore racy-insert nothing needs this\n", strings.Count(text, "\n") + 1
	}

	for _, command := range []struct {
		name string
		args []string
	}{
		{"command", []string{idemlint(b)}},
		{"vet", []string{"go", "vet", "-vettool=" + idemlint(b), "./..."}},
		{"golangci-lint", append([]string{golangciLint(b)}, golangciRun(module)...)},
	} {
		b.Run(command.name, func(b *testing.B) {
			lint := func() (cpu time.Duration) {
				text, line := edit()
				module.write(b, *benchFile, text)
				out := module.run(b, command.args[0], command.args[1:]...)
				if !strings.Contains(out.stdout+out.stderr, fmt.Sprintf("%s:%d:", *benchFile, line)) {
					b.Fatalf("the new finding is missing:\n%s%s", out.stdout, out.stderr)
				}
				return out.cpu
			}
			lint()
			var cpu time.Duration
			for b.Loop() {
				cpu += lint()
			}
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
	}

	b.Run("gopls", func(b *testing.B) {
		e := startEditor(b, module, "")
		e.open(b, *benchFile)
		for b.Loop() {
			b.StopTimer()
			text, line := edit()
			e.change(b, *benchFile, text)
			b.StartTimer()
			e.save(b, *benchFile, text)
			if !slices.ContainsFunc(e.published()[*benchFile], func(d lspDiagnostic) bool { return d.Range.Start.Line+1 == line }) {
				b.Fatal("the new finding is missing")
			}
		}
	})
}
