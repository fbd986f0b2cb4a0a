package cli

import (
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

const everything = "./..."

// pattern names packages as it would for the go command, by folder or by import path.
type pattern struct {
	text    string
	folder  string // the deepest folder that holds all it names; empty for an import path
	matches *regexp.Regexp
}

func (o *options) patterns() []pattern {
	if len(o.args) == 0 {
		return []pattern{o.pattern(everything)}
	}
	var patterns []pattern
	for _, text := range o.args {
		patterns = append(patterns, o.pattern(text))
	}
	return patterns
}

// pattern also takes a folder without its "./", and a file for its package, as shells and commit hooks give them.
func (o *options) pattern(text string) pattern {
	p, glob := pattern{text: text}, filepath.ToSlash(text)
	if text == "all" {
		glob = "..."
	}
	fixed, _, wild := strings.Cut(glob, "...")
	if wild {
		fixed = fixed[:strings.LastIndex(fixed, "/")+1]
	}
	info, err := os.Stat(o.absolute(fixed))
	switch {
	case err == nil && !info.IsDir():
		p.folder = filepath.Dir(o.absolute(text))
		glob = filepath.ToSlash(p.folder)
	case err == nil && fixed != "", build.IsLocalImport(glob), filepath.IsAbs(text):
		glob = filepath.ToSlash(o.absolute(text))
		if err == nil {
			p.folder = o.absolute(fixed)
		}
	}
	expression := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(glob, "")), `\.\.\.`, `.*`)
	if parent, ok := strings.CutSuffix(expression, `/.*`); ok {
		expression = parent + `(/.*)?`
	}
	p.matches = regexp.MustCompile(`^` + expression + `$`)
	return p
}

// commonFolder returns the deepest folder that holds all the patterns, so that they can name a module other than the
// one in dir.
func commonFolder(patterns []pattern, dir string) string {
	common := patterns[0].folder
	for _, p := range patterns {
		if p.folder == "" {
			return dir
		}
		for !within(p.folder, common) && common != filepath.Dir(common) {
			common = filepath.Dir(common)
		}
	}
	return common
}

func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// selection is the packages to report on.
type selection struct {
	root    string
	folders map[string]bool
	whole   bool // every package under the root is chosen, so the policy and the migrations are too
}

func selectPackages(patterns []pattern, root string, packages map[string]string) (selection, error) {
	s := selection{root: root, folders: map[string]bool{}, whole: true}
	for _, p := range patterns {
		matched := false
		for path, dir := range packages {
			if p.matches.MatchString(path) || p.matches.MatchString(filepath.ToSlash(dir)) {
				s.folders[dir], matched = true, true
			}
		}
		if !matched {
			return s, fmt.Errorf("%s matches no package of the module in %s", p.text, root)
		}
	}
	for _, dir := range packages {
		s.whole = s.whole && (s.folders[dir] || !within(dir, root))
	}
	return s, nil
}

func (s selection) holds(at result.Position) bool {
	if !at.InGoFile() {
		return s.whole
	}
	return s.folders[filepath.Dir(at.File)] || s.whole && within(at.File, s.root)
}

// holdsFinding also takes a race that lies in another module of the workspace but runs through a chosen package: that
// module's own run may not see it.
func (s selection) holdsFinding(finding result.Finding) bool {
	return s.holds(finding.Position) || !within(finding.File, s.root) &&
		slices.ContainsFunc(finding.Related, func(note result.Note) bool { return s.holds(note.Position) })
}

// narrow drops what lies elsewhere. What did not load and gaps in the schema stay, since they bear on every package.
func (s selection) narrow(r *result.Report) {
	r.Findings = slices.DeleteFunc(r.Findings, func(finding result.Finding) bool { return !s.holdsFinding(finding) })
	r.Silenced = slices.DeleteFunc(r.Silenced, func(silenced result.Silenced) bool { return !s.holdsFinding(silenced.Finding) })
	r.Operations = slices.DeleteFunc(r.Operations, func(operation result.Operation) bool { return !s.whole && !s.holds(operation.Position) })
	r.Unanalysed = slices.DeleteFunc(r.Unanalysed, func(gap result.Unanalysed) bool {
		return !s.whole && gap.Position().InGoFile() && !s.holds(gap.Position()) && !slices.Contains(r.Broken, gap)
	})
}
