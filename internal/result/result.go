// Package result holds what an analysis yields, as plain data that can be cached, printed or handed to a host.
package result

import (
	"cmp"
	"path/filepath"
)

// Result is everything known about one module.
type Result struct {
	Findings   []Finding
	Operations []Operation
	Unanalysed []Unanalysed
}

// Position is a place in a file. File is absolute until a format prints it.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// InGoFile reports whether the place belongs to a package, as one in the policy or a migration does not.
func (p Position) InGoFile() bool { return filepath.Ext(p.File) == ".go" }

// Severity is how sure and how grave a finding is.
type Severity string

// The severities, gravest first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Check describes one kind of finding.
type Check struct {
	Name     string
	Severity Severity
	Summary  string // one line
	Manual   string // Markdown, shared by explain, SARIF and the docs
}

// Finding is one fault.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Position
	Function    string `json:"function"`
	Message     string `json:"message"`
	Fix         string `json:"fix"`
	Fingerprint string `json:"fingerprint"`
	Related     []Note `json:"related"`
	// Subject tells faults of one check in one function apart, such as "payments(external_id)". It holds no position.
	Subject string `json:"-"`
}

// Note is a remark about a place.
type Note struct {
	Position
	Message string `json:"message"`
}

// Unanalysed is something that the analysis saw and could not read.
type Unanalysed struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Position returns the place, which has no column.
func (u Unanalysed) Position() Position { return Position{File: u.File, Line: u.Line} }

// Compare orders by file, line and reason.
func (u Unanalysed) Compare(other Unanalysed) int {
	return cmp.Or(cmp.Compare(u.File, other.File), u.Line-other.Line, cmp.Compare(u.Reason, other.Reason))
}
