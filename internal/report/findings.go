package report

import (
	"io"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

// Findings is the report of the main command.
type Findings struct {
	Dir string // the working directory, which text and JSON paths are relative to
	// Repository is the root of the checkout, which GitHub resolves SARIF and annotation paths from. Empty means Dir.
	Repository string
	Version    string         // of the tool
	Checks     []result.Check // every check, for SARIF's rules
	Findings   []result.Finding
	Unanalysed []result.Unanalysed // text leaves these out: the command tells of them on standard error
	Incomplete bool                // a package or the policy could not be loaded
}

// Write prints the report in one of FindingFormats.
func (r Findings) Write(w io.Writer, format Format) error {
	switch format {
	case Text:
		return r.writeText(w)
	case JSON:
		return writeJSON(w, struct {
			Version    int                 `json:"version"`
			Findings   []result.Finding    `json:"findings"`
			Unanalysed []result.Unanalysed `json:"unanalysed"`
		}{jsonVersion, mapped(r.Findings, base(r.Dir).finding), mapped(r.Unanalysed, base(r.Dir).unanalysed)})
	case SARIF:
		return r.writeSARIF(w)
	case GitHub:
		return r.writeAnnotations(w)
	default:
		return unknownFormat(format)
	}
}

func (r Findings) repository() base {
	if r.Repository == "" {
		return base(r.Dir)
	}
	return base(r.Repository)
}

func (r Findings) writeText(w io.Writer) error {
	var out strings.Builder
	for _, finding := range mapped(r.Findings, base(r.Dir).finding) {
		out.WriteString(oneLine(place(finding.Position)+": "+headline(finding)) + "\n")
		for _, detail := range details(finding) {
			out.WriteString("\t" + detail + "\n")
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Sentence tells the whole finding in one line, for hosts that show nothing else. Paths are relative to dir.
func Sentence(finding result.Finding, dir string) string {
	finding = base(dir).finding(finding)
	parts := []string{headline(finding)}
	for _, note := range finding.Related {
		parts = append(parts, line(note.Position)+": "+note.Message)
	}
	if finding.Fix != "" {
		parts = append(parts, "fix: "+finding.Fix)
	}
	return oneLine(strings.Join(parts, "; "))
}

func headline(finding result.Finding) string {
	return finding.Message + " (" + finding.Check + ")"
}

// details returns the lines under a headline: the other ends of the race, then the fix.
func details(finding result.Finding) []string {
	lines := mapped(finding.Related, func(note result.Note) string {
		return oneLine(place(note.Position) + ": " + note.Message)
	})
	label := "fix: "
	for fixLine := range strings.Lines(finding.Fix) {
		lines = append(lines, label+oneLine(fixLine))
		label = "     "
	}
	return lines
}
