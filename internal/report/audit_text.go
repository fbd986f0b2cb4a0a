package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

func (d auditDocument) writeText(w io.Writer) error {
	var out strings.Builder
	for _, section := range d.Sections() {
		out.WriteString(section.Title + "\n")
		for _, operation := range section.Operations {
			fmt.Fprintf(&out, "  %-10s  %s\n", operation.Status, oneLine(operation.Name))
			if !section.Brief {
				for _, detail := range operationDetails(operation) {
					fmt.Fprintf(&out, "%14s%s\n", "", oneLine(detail))
				}
			}
		}
		out.WriteString("\n")
	}
	writeList(&out, "Silenced findings", mapped(d.Silenced, func(silenced result.Silenced) string {
		return strings.TrimSuffix(fmt.Sprintf("%s: %s, by %s: %s", line(silenced.Position), silenced.Check, silenced.By, silenced.Reason), ": ")
	}))
	writeList(&out, "Not analysed", mapped(d.Unanalysed, func(gap result.Unanalysed) string {
		return gapLine(gap) + ": " + gap.Reason
	}))
	writeList(&out, "Audited", mapped(d.Facts(), fact.text))
	out.WriteString(d.Verdict() + "\n")
	_, err := io.WriteString(w, out.String())
	return err
}

func operationDetails(operation result.Operation) []string {
	lines := []string{fmt.Sprintf("%s: %s, %s", line(operation.Position), operation.Function, standing(operation))}
	if operation.Reason != "" {
		lines = append(lines, operation.Reason)
	}
	for _, guard := range operation.Guards {
		lines = append(lines, line(guard.Position)+": guard: "+guard.Description)
		lines = append(lines, strings.Join(mapped(guardFacts(guard), fact.text), "; "))
	}
	for _, effect := range operation.Effects {
		label := "effect"
		if effect.Guarded {
			label = "guarded effect"
		}
		lines = append(lines, line(effect.Position)+": "+label+": "+effect.Description)
	}
	for _, remark := range operation.Remarks {
		lines = append(lines, line(remark.Position)+": remark: "+remark.Message)
	}
	return lines
}

func (f fact) text() string {
	return strings.ToLower(f.Label) + ": " + f.Value
}

func writeList(out *strings.Builder, title string, items []string) {
	if len(items) == 0 {
		return
	}
	out.WriteString(title + "\n")
	for _, item := range items {
		out.WriteString("  " + oneLine(item) + "\n")
	}
	out.WriteString("\n")
}
