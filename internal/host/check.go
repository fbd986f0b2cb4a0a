package host

import (
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

// NewCheck describes a check by its manual, whose title is the check's name and whose next line is its summary.
func NewCheck(severity result.Severity, manual string) result.Check {
	manual = strings.ReplaceAll(manual, "\r\n", "\n") // git may check the manuals out with CRLF
	title, body, _ := strings.Cut(manual, "\n\n")
	summary, _, _ := strings.Cut(body, "\n")
	return result.Check{Name: strings.TrimPrefix(title, "# "), Severity: severity, Summary: summary, Manual: manual}
}
