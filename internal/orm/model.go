// Package orm maps Go structs to tables and columns, by each library's own rules.
package orm

import "go/types"

// Style is a library's way of naming tables and columns.
type Style uint8

// The styles.
const (
	GORM Style = iota // v1 and v2
	Bun               // go-pg too
	Xorm
	Beego
	DB   // `db` tags: sqlx, pgx, scany, goqu, dbr, pop; `boil` tags too
	BSON // the MongoDB driver
)

// Model is a struct as one library stores it. Names are in lower case.
type Model struct {
	Table  string // empty where the style or the struct does not tell
	Fields []Field
	// Indexes holds the indexes and unique keys that its tags declare, without the primary key.
	Indexes []Index
	Checks  []string // the SQL of the CHECK constraints that its tags declare
}

// Index is an index that tags declare.
type Index struct {
	Name   string // empty when the database chooses it
	Unique bool
	Parts  []string   // the SQL of each column or expression
	Where  string     // the SQL of a partial index's predicate
	Var    *types.Var // the first field that declares it
}

// Field is a struct field that is stored in a column. Associations are left out.
type Field struct {
	Path       []int // field indices from the outer struct, through embedded ones
	Column     string
	Primary    bool
	Auto       bool // the store makes the value when it is left zero
	Version    bool // the library compares and raises it on every update
	SoftDelete bool
	OmitZero   bool // a zero value is stored as NULL or the default, or left out

	Var     *types.Var
	Type    string // the SQL type that a tag gives
	Default string // the SQL of the default that a tag gives
	NotNull bool
}
