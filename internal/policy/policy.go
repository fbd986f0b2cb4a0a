// Package policy reads .idemlint.yml.
package policy

import (
	"time"

	"github.com/idemlint/idemlint/internal/result"
)

// Policy is what a team has declared. The zero value is a module with no policy file.
type Policy struct {
	File     string
	Digest   string
	Schema   []SchemaSource
	Effects  []Entry
	Harmless []Entry
	Require  []Entry
	Exempt   []Entry
	Guards   []Entry
	Locks    []Entry
	Disable  []string

	disabledAt []result.Position
}

// SchemaSource is a file or folder of migrations.
type SchemaSource struct {
	Position result.Position
	Path     string   // absolute
	Packages []string // absolute folders, each perhaps ending in "/..."; none means every other package
}

// Entry is one item of a section. Exactly one of Route, RPC, Func and Table is set.
type Entry struct {
	Position                result.Position
	Route, RPC, Func, Table string
	Reason                  string
	Until                   time.Time // the last day of an exemption; zero for none
	Replay                  bool
	RuntimeOnly             bool // guard: runtime
}
