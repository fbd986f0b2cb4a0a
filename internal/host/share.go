package host

import (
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

// Share returns the findings that the package made of these files must report.
func (m *Module) Share(files []string) []result.Finding {
	var share []result.Finding
	for _, finding := range m.Findings {
		if slices.Contains(files, finding.File) || !finding.InGoFile() && m.FirstPackage == filepath.Dir(files[0]) {
			share = append(share, finding)
		}
	}
	return share
}
