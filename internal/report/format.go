// Package report prints findings, audits, schemas and manuals. Every function takes absolute paths, and prints them
// relative to a folder that the caller names.
package report

import (
	"encoding/json"
	"fmt"
	"io"
)

// Format is a way to print a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	SARIF    Format = "sarif"
	GitHub   Format = "github"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// The formats of each kind of report, the default first.
var (
	FindingFormats = []Format{Text, JSON, SARIF, GitHub}
	AuditFormats   = []Format{Text, JSON, Markdown, HTML}
)

// jsonVersion rises when a field of the JSON formats is removed or changes its meaning.
const jsonVersion = 1

func writeJSON[Document any](w io.Writer, document Document) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

func unknownFormat(format Format) error {
	return fmt.Errorf("this report has no format %q", format)
}

// mapped never returns nil, which JSON would print as null.
func mapped[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
