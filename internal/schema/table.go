// Package schema replays a module's migrations and model definitions into tables and unique keys.
package schema

import (
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// Dialect is a kind of database.
type Dialect string

// The dialects. The zero value says that it could not be told.
const (
	PostgreSQL Dialect = "postgresql"
	MySQL      Dialect = "mysql"
	SQLite     Dialect = "sqlite"
	MongoDB    Dialect = "mongodb"
)

// Table is a table or collection as the last migration left it. Names are in lower case.
type Table struct {
	Name     string
	Position result.Position
	Dialect  Dialect
	// Uncertain says that a statement about it was not understood, so it may have keys beyond Indexes.
	Uncertain bool
	Columns   []Column
	Indexes   []Index         // the primary key, unique keys and plain indexes
	Checks    []*sqltext.Expr // conjuncts of its CHECK constraints; UNSIGNED counts as column >= 0
	// Pruned says that a function, trigger, event, scheduled job or TTL in the migrations deletes its rows.
	Pruned bool
}

// Column is one column of a table.
type Column struct {
	Name      string
	Type      string // in lower case, without size
	NotNull   bool
	Default   *sqltext.Expr
	Generated bool // serial, identity, auto-increment, or a default that differs for each row
}

// Index is an index or a key.
type Index struct {
	Name             string
	Position         result.Position
	Unique, Primary  bool
	Parts            []Part
	Where            []*sqltext.Expr // conjuncts of a partial index's predicate
	NullsNotDistinct bool
}

// Part is one column of an index.
type Part struct {
	Column string // for an expression, the first column in it
	// Folded says that letter case is ignored: lower(), upper(), citext, NOCASE, or MySQL's usual collations.
	Folded bool
	// Computed says that it is another expression over the column, such as COALESCE.
	Computed bool
}

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column {
	for i := range t.Columns {
		if t.Columns[i].Name == name {
			return &t.Columns[i]
		}
	}
	return nil
}
