package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

// The escapes of GitHub's workflow commands.
var (
	annotationData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func (r Findings) writeAnnotations(w io.Writer) error {
	var out strings.Builder
	for _, finding := range mapped(r.Findings, r.repository().finding) {
		message := strings.Join(append([]string{oneLine(headline(finding))}, details(finding)...), "\n")
		out.WriteString(annotation(string(finding.Severity), finding.Position, finding.Check, message))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func annotation(level string, at result.Position, title, message string) string {
	properties := "file=" + annotationProperty.Replace(at.File)
	if at.Line > 0 {
		properties += fmt.Sprintf(",line=%d", at.Line)
	}
	if at.Column > 0 {
		properties += fmt.Sprintf(",col=%d", at.Column)
	}
	return fmt.Sprintf("::%s %s,title=%s::%s\n",
		level, properties, annotationProperty.Replace("idemlint "+title), annotationData.Replace(message))
}
