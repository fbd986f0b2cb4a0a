// Package editor gives a module's findings in the terms of the Language Server Protocol. It is what cmd/build-gopls links
// into gopls.
package editor

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/idemlint/idemlint/analyzers"
	"github.com/idemlint/idemlint/internal/host"
	"github.com/idemlint/idemlint/internal/ignore"
	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
	"github.com/idemlint/idemlint/internal/textpos"
)

// Workspace is the editor's state.
type Workspace struct {
	OpenFiles  []string          // their modules are analysed
	Unsaved    map[string][]byte // the buffers that differ from their files
	BuildFlags []string
}

// Span is a part of one line. All three numbers count from 0, and the last two count UTF-16 code units.
type Span struct {
	File             string
	Line, Start, End uint32
}

// Diagnostic is a finding, or a failure to analyse.
type Diagnostic struct {
	Span
	Check   string
	Warning bool // else an error
	Message string
	Related []Related
	// Ignore is a line that silences the finding when it is put before Line. It is empty where there is none.
	Ignore string
}

// Related is another end of a race.
type Related struct {
	Span
	Message string
}

// Diagnose analyses the saved files. In an edited buffer a finding follows its line, and is left out if that is in doubt.
func (w Workspace) Diagnose(ctx context.Context) []Diagnostic {
	var diagnostics []Diagnostic
	analysed := map[string]bool{}
	for _, file := range w.OpenFiles {
		root := host.ModuleRoot(filepath.Dir(file))
		if analysed[root] {
			continue
		}
		analysed[root] = true
		module := host.Analyse(ctx, run.Config{Dir: root, Tags: host.BuildTags(w.BuildFlags), Groups: analyzers.Groups})
		if module.Failure != "" {
			span := Span{File: filepath.Join(root, "go.mod")}
			diagnostics = append(diagnostics, Diagnostic{Span: span, Check: host.NotAnalysed, Warning: true, Message: module.Failure})
		}
		for _, finding := range module.Findings {
			if diagnostic, ok := w.diagnostic(finding, root); ok {
				diagnostics = append(diagnostics, diagnostic)
			}
		}
	}
	return diagnostics
}

func (w Workspace) diagnostic(finding result.Finding, root string) (Diagnostic, bool) {
	span, text, ok := w.locate(finding.Position)
	if !ok {
		return Diagnostic{}, false
	}
	diagnostic := Diagnostic{
		Span:    span,
		Check:   finding.Check,
		Warning: finding.Severity == result.Warning,
		Message: report.Sentence(finding, root),
	}
	for _, note := range finding.Related {
		if span, _, ok := w.locate(note.Position); ok {
			diagnostic.Related = append(diagnostic.Related, Related{Span: span, Message: note.Message})
		}
	}
	// A stale comment or entry is mended by removing it, not by ignoring it.
	if finding.InGoFile() && finding.Check != ignore.StaleCheck {
		indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
		diagnostic.Ignore = indent + ignore.Comment(finding.Check, "TODO: say why this is safe") + "\n"
	}
	return diagnostic, true
}

// locate returns the rest of a position's line, where the editor now has it, and the line's text.
func (w Workspace) locate(at result.Position) (span Span, text string, ok bool) {
	content, err := os.ReadFile(at.File)
	if err != nil {
		return Span{}, "", false
	}
	saved, line := textpos.Split(content), max(at.Line, 1)
	start, end := saved.Span(line, at.Column)
	text, ok = saved.Text(line), true
	if buffer, edited := w.Unsaved[at.File]; edited {
		line, ok = saved.Follow(line, textpos.Split(buffer))
	}
	return Span{File: at.File, Line: uint32(line - 1), Start: uint32(start), End: uint32(end)}, text, ok
}
