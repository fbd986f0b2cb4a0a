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
		out.WriteString(annotation(finding))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func annotation(finding result.Finding) string {
	at := finding.Position
	message := strings.Join(append([]string{oneLine(headline(finding))}, details(finding)...), "\n")
	properties := "file=" + annotationProperty.Replace(at.File)
	if at.Line > 0 {
		properties += fmt.Sprintf(",line=%d", at.Line)
	}
	if at.Column > 0 {
		properties += fmt.Sprintf(",col=%d", at.Column)
	}
	return fmt.Sprintf("::%s %s,title=%s::%s\n",
		finding.Severity, properties, annotationProperty.Replace("idemlint "+finding.Check), annotationData.Replace(message))
}
