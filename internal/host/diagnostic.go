package host

import (
	"go/token"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/idemlint/idemlint/internal/result"
)

// NotAnalysed stands in for the name of a check in the diagnostic of a failure.
const NotAnalysed = "not-analysed"

// Report gives the driver one diagnostic. It has no related positions, which golangci-lint would count as further
// issues, and no suggested fix, since -fix would then silence every race.
func Report(pass *analysis.Pass, at result.Position, check, message string) {
	pass.Report(analysis.Diagnostic{Pos: position(pass, at), Category: check, Message: message})
}

// ReportFailure tells, at the top of one of the package's files, that the module's findings are not all there.
// Every package does so: whichever the user lints must not look clean.
func (m *Module) ReportFailure(pass *analysis.Pass, file string) {
	failure := m.Failure
	if failure == "" && !slices.Contains(m.packages, filepath.Dir(file)) {
		failure = "idemlint could not analyse this package: with the build tags that it was given, ./... does not match it"
	}
	if failure != "" {
		Report(pass, result.Position{File: file}, NotAnalysed, failure)
	}
}

// position adds the saved file to the pass's file set, as the driver's own copy may be cgo's output, or not Go at all.
func position(pass *analysis.Pass, at result.Position) token.Pos {
	content, err := os.ReadFile(at.File)
	if err != nil || len(content) == 0 {
		return pass.Files[0].Package
	}
	file := pass.Fset.AddFile(at.File, -1, len(content))
	file.SetLinesForContent(content)
	start := file.LineStart(min(max(at.Line, 1), file.LineCount()))
	return file.Pos(file.Offset(start) + max(at.Column-1, 0))
}
