package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

// Explain prints a check's manual. Manuals are Markdown that reads well as it is.
func Explain(w io.Writer, check result.Check) error {
	_, err := io.WriteString(w, check.Manual)
	return err
}

// ListChecks prints each check with its severity and summary.
func ListChecks(w io.Writer, checks []result.Check) error {
	var rows strings.Builder
	for _, check := range checks {
		fmt.Fprintf(&rows, "%s\t%s\t%s\n", check.Name, check.Severity, check.Summary)
	}
	return writeColumns(w, rows.String())
}
