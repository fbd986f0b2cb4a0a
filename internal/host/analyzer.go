// Package host fits the whole-module analysis into drivers that work one package at a time. Each pass asks for the
// findings of its module, which is analysed once, and reports those in its own files.
package host

import (
	"context"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
)

// linked is shared by all the analysers of this program.
var linked = suite{latest: map[string]*analysed{}}

// NewAnalyzer returns an analyser that reports the group's findings. The groups alongside it are analysed too, as are
// those of every other analyser in the program. It needs no facts, which would make drivers analyse all dependencies.
func NewAnalyzer(group *model.Group, alongside ...*model.Group) *analysis.Analyzer {
	linked.add(append(alongside, group))
	doc := group.Doc + "\n"
	for _, check := range group.Checks {
		doc += "\n" + check.Name + ": " + check.Summary
	}
	return &analysis.Analyzer{
		Name: group.Name,
		Doc:  doc,
		Run: func(pass *analysis.Pass) (any, error) {
			linked.report(pass, group)
			return nil, nil
		},
	}
}

type suite struct {
	mu     sync.Mutex
	groups []*model.Group
	tags   []string
	latest map[string]*analysed // by the module's folder
}

// analysed is a module as one run of a driver sees it. A new file set means a new run, and perhaps edited files.
type analysed struct {
	*Module
	fset    *token.FileSet
	visited map[*ast.File]bool // packages, by their first file
}

func (s *suite) add(groups []*model.Group) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.groups = append(s.groups, groups...)
	slices.SortFunc(s.groups, func(a, b *model.Group) int { return strings.Compare(a.Name, b.Name) })
	s.groups = slices.Compact(s.groups)
}

func (s *suite) report(pass *analysis.Pass, group *model.Group) {
	files := Files(pass)
	if len(files) == 0 {
		return
	}
	module, firstVisit := s.visit(pass, ModuleRoot(filepath.Dir(files[0])))
	if firstVisit {
		module.ReportFailure(pass, files[0])
	}
	for _, finding := range module.Share(files) {
		if slices.ContainsFunc(group.Checks, func(check result.Check) bool { return check.Name == finding.Check }) {
			Report(pass, finding.Position, finding.Check, report.Sentence(finding, module.Root))
		}
	}
}

// visit returns the module's findings, and whether this is the first analyser to come to the pass's package.
func (s *suite) visit(pass *analysis.Pass, root string) (module *Module, first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	latest := s.latest[root]
	if latest == nil || latest.fset != pass.Fset {
		module := Analyse(context.Background(), run.Config{Dir: root, Tags: s.tags, Groups: s.groups})
		latest = &analysed{Module: module, fset: pass.Fset, visited: map[*ast.File]bool{}}
		s.latest[root] = latest
	}
	first = !latest.visited[pass.Files[0]]
	latest.visited[pass.Files[0]] = true
	return latest.Module, first
}
