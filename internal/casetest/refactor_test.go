package casetest_test

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/token"
	"hash/crc32"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/idemlint/idemlint/internal/casetest"
	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/result"
)

var (
	oneIn = flag.Uint("sample", 6, "the property tests take about one case in this many")
	seed  = flag.Uint64("seed", 1, "chooses those cases, and their new names")
)

// refactoring changes how a module is written, and not what it does. It moves no line.
type refactoring func(module, *rand.Rand) []edit

// edit replaces the text between two positions.
type edit struct {
	from, to token.Pos
	text     string
}

var refactorings = map[string]refactoring{
	"renamed":   renaming,
	"extracted": extracting(directly),
	"interface": extracting(throughAnInterface),
}

func TestRefactoringChangesNoVerdict(t *testing.T) {
	for _, c := range sampleOfCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			original := loadModule(t, c)
			want := verdicts(analyse(t, original.Root))
			for name, refactor := range refactorings {
				t.Run(name, func(t *testing.T) {
					edits := refactor(original, rand.New(rand.NewPCG(*seed, 0)))
					got := verdicts(analyse(t, unpack(t, original.edited(edits))))
					if !slices.Equal(got, want) {
						t.Errorf("\nlost   %q\ngained %q", without(want, got), without(got, want))
					}
				})
			}
		})
	}
}

// sampleOfCases goes by names, so that a new case does not change the rest of the sample.
func sampleOfCases(t *testing.T) []*casetest.Case {
	cases, err := casetest.ReadAll(*casesDir)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(cases, func(c *casetest.Case) bool {
		return uint(crc32.ChecksumIEEE(fmt.Append(nil, *seed, c.Name)))%*oneIn != 0
	})
}

// verdicts lists each finding and each status by its line, since names change.
func verdicts(report *result.Report) []string {
	var all []string
	add := func(at result.Position, verdict string) {
		all = append(all, fmt.Sprintf("%s:%d %s", strings.TrimPrefix(at.File, report.Root), at.Line, verdict))
	}
	for _, finding := range report.Findings {
		add(finding.Position, finding.Check)
	}
	for _, operation := range report.Operations {
		add(operation.Position, string(operation.Status))
	}
	slices.Sort(all)
	return all
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
}

func meaningless(random *rand.Rand) string { return fmt.Sprintf("x%d", random.Uint32()) }

// module is a case with its syntax and types.
type module struct {
	*load.Program
	source *casetest.Case
}

func loadModule(t *testing.T, c *casetest.Case) module {
	root := t.TempDir()
	if err := c.Unpack(root); err != nil {
		t.Fatal(err)
	}
	prog, err := load.Load(t.Context(), load.Config{Dir: root})
	if err != nil {
		t.Fatal(err)
	}
	return module{prog, c}
}

// handwritten returns the files that no tool generated.
func (m module) handwritten() (files []*ast.File) {
	for _, pkg := range m.Packages {
		files = append(files, pkg.Files...)
	}
	return slices.DeleteFunc(files, ast.IsGenerated)
}

// locate returns the index of the case's file that holds pos, and the offset there.
func (m module) locate(pos token.Pos) (file, offset int) {
	at := m.Fset.PositionFor(pos, false)
	return slices.IndexFunc(m.source.Files, func(f txtar.File) bool { return filepath.Join(m.Root, f.Name) == at.Filename }), at.Offset
}

func (m module) text(from, to token.Pos) string {
	file, offset := m.locate(from)
	return string(m.source.Files[file].Data[offset:][:to-from])
}

func (m module) edited(edits []edit) *casetest.Case {
	files := slices.Clone(m.source.Files)
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(b.from, a.from) })
	for _, e := range edits {
		file, offset := m.locate(e.from)
		data := files[file].Data
		files[file].Data = slices.Concat(data[:offset], []byte(e.text), data[offset+int(e.to-e.from):])
	}
	return &casetest.Case{Files: files}
}
