// Package sqltext turns SQL text into statements. It is the only importer of the parser.
package sqltext

import "strings"

// Hole stands in SQL text for a part that is known only at run time.
const Hole = "\x1a"

// HasHole reports whether a part of text is known only at run time.
func HasHole(text string) bool { return strings.Contains(text, Hole) }

// Verb is what a statement does.
type Verb uint8

// The verbs.
const (
	Other Verb = iota
	Select
	Insert
	Update
	Delete // TRUNCATE too
	LockTable
	Begin
	Commit
	Rollback
	SetTransaction
	Savepoint
	RollbackToSavepoint
)

// RowLock is the lock that a SELECT takes on its rows.
type RowLock uint8

// The row locks.
const (
	NoLock    RowLock = iota
	ForShare          // FOR KEY SHARE and LOCK IN SHARE MODE too
	ForUpdate         // FOR NO KEY UPDATE too
)

// Statement is a query or a write. Names are in lower case, without quotes. It is shared, and so never changed.
type Statement struct {
	Verb Verb
	// Table is the table written, or the first that is read: "payments" or "billing.payments". A SELECT from a
	// subquery or a WITH query has the table behind it. It is empty when there is none, or when it is a hole.
	Table  string
	Joined []string // the other tables of FROM, JOIN and USING
	// Outputs is the select list, or RETURNING.
	Outputs []Output
	// Where holds the conjuncts of WHERE. Those of a subquery or WITH query that a SELECT reads from are included.
	Where []*Expr
	// Sets is an UPDATE's SET, or an INSERT's columns with the first row of VALUES or the select list.
	// Column is empty where an INSERT names no columns.
	Sets       []Assignment
	Source     *Statement   // the SELECT of INSERT … SELECT
	With       []*Statement // WITH queries, writes included, and subqueries in FROM
	Conflict   *Conflict
	Lock       RowLock
	SkipLocked bool
	Limited    bool   // LIMIT or FETCH FIRST
	Isolation  string // of BEGIN and SET TRANSACTION: "serializable", "repeatable read", …
	Incomplete bool   // a hole may hide more conditions, columns or clauses
}

// Output is one column of a result.
type Output struct {
	Name string // the alias, else the column's name, else empty
	Expr *Expr
}

// Assignment gives a column its value.
type Assignment struct {
	Column string
	Expr   *Expr
}

// Conflict is ON CONFLICT, or another dialect's form of it: INSERT IGNORE, OR IGNORE, ON DUPLICATE KEY UPDATE, REPLACE.
type Conflict struct {
	Columns    []string // the target; with no Constraint either, any unique key
	Constraint string
	DoNothing  bool
	Sets       []Assignment
	Where      []*Expr // conjuncts of DO UPDATE … WHERE
}

// ExprKind is the form of an expression.
type ExprKind uint8

// The forms. Casts, collations and parentheses are dropped.
const (
	Unknown  ExprKind = iota // a hole, or a form that is not modelled; Args holds what it contains
	Column                   // Name, and Table when qualified: the table behind the alias, or "excluded"
	Star                     // *
	Param                    // Index counts from 0 for $1 and for the first ?; Name is set instead for :name and @name
	String                   // Name is the text
	Number                   // Name is the digits
	Boolean                  // Name is "true" or "false"
	Null                     // NULL
	Default                  // DEFAULT
	Func                     // Name in lower case, and Args; CURRENT_TIMESTAMP is "now"
	Operator                 // Name is = <> < <= > >= + - * / and or not in like "not in" "is null" "is not null" …; x = ANY(y) is "in"
	Exists                   // Query
	Subquery                 // Query
	Case                     // CASE WHEN Args[0] THEN Args[1] ELSE Args[2] END; a second WHEN is a Case in Args[2]
)

// Expr is an expression.
type Expr struct {
	Kind  ExprKind
	Name  string
	Table string
	Index int
	Args  []*Expr
	Query *Statement
}

// Walk visits e and then everything in its Args. It does not descend into Query.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}
