package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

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

// writeColumns aligns the tab-separated cells of neighbouring rows.
func writeColumns(w io.Writer, rows string) error {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(columns, rows); err != nil {
		return err
	}
	return columns.Flush()
}
