package report

import (
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// What all the plain-text reports share.

// oneLine keeps text from the analysed code from starting a line of its own or driving the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return r == ' ' || unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}), " ")
}

// writeColumns aligns the tab-separated cells of neighbouring rows.
func writeColumns(w io.Writer, rows string) error {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(columns, rows); err != nil {
		return err
	}
	return columns.Flush()
}
