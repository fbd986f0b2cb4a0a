package host

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/idemlint/idemlint/internal/result"
)

// Files returns the paths of a pass's files, without tests. A driver makes passes for tests too, and those have none.
func Files(pass *analysis.Pass) []string {
	var files []string
	for _, file := range pass.Files {
		name := pass.Fset.File(file.Package).Name()
		// cgo's output lies in the build cache, and a //line comment names its source.
		if filepath.Ext(name) != ".go" || strings.HasSuffix(name, ".cgo1.go") {
			name = pass.Fset.Position(file.Package).Filename
		}
		if filepath.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") && !strings.HasPrefix(filepath.Base(name), "_") {
			files = append(files, name)
		}
	}
	return files
}

// Share returns the findings that the package made of these files must report. Findings outside Go files, such as those
// in the policy, go to the module's first package, so that they are shown once.
func (m *Module) Share(files, tags []string) []result.Finding {
	var share []result.Finding
	for _, finding := range m.Findings {
		if slices.Contains(files, finding.File) || !InGoFile(finding) && firstPackage(m.Root, tags) == filepath.Dir(files[0]) {
			share = append(share, finding)
		}
	}
	return share
}

// InGoFile says whether a finding belongs to a package.
func InGoFile(finding result.Finding) bool {
	return filepath.Ext(finding.File) == ".go"
}

// firstPackage returns the first folder, in lexical order, that ./... matches and that has more than tests.
func firstPackage(root string, tags []string) string {
	target := build.Default
	target.BuildTags = tags
	first := root
	// The callback returns no error of its own, and skips what cannot be read.
	_ = filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil // the go command cannot list an unreadable folder either
		}
		if dir != root && outsideModule(dir) {
			return fs.SkipDir
		}
		if pkg, err := target.ImportDir(dir, 0); err == nil && len(pkg.GoFiles)+len(pkg.CgoFiles) > 0 {
			first = dir
			return fs.SkipAll
		}
		return nil
	})
	return first
}

func outsideModule(dir string) bool {
	name := filepath.Base(dir)
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil || name == "testdata" || name == "vendor" || name[0] == '.' || name[0] == '_'
}
