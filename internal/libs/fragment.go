package libs

import (
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// fragment parses a piece of SQL that a builder was given, and hands it to use.
func fragment[T any](q *query, text *flow.Value, args []*flow.Value, parse func(string) (T, error), use func(binding, T)) {
	text, formatted := liftNumbers(q.Machine, text)
	b := binding{q, slices.Concat(args, formatted), len(args)}
	spellings, exact := q.Spellings(text, sqltext.Hole)
	maybe := q.maybe
	for _, spelling := range spellings {
		q.maybe = maybe || !exact || len(spellings) > 1
		if parsed, err := parse(spelling.Text); err == nil {
			use(b, parsed)
		} else {
			q.Partial = true
		}
	}
	q.maybe = maybe
}

// whereText adds a condition such as "a = ? AND b > ?".
func (q *query) whereText(text *flow.Value, args []*flow.Value) {
	fragment(q, text, args, sqltext.ParseCondition, binding.tests)
}

// setText adds assignments such as "a = a + ?".
func (q *query) setText(text *flow.Value, args []*flow.Value) {
	fragment(q, text, args, sqltext.ParseAssignments, binding.assignments)
}

// selectText adds to the select list.
func (q *query) selectText(text *flow.Value, args []*flow.Value) {
	partial := q.Partial
	q.Partial = false
	fragment(q, text, args, sqltext.ParseOutputs, binding.selects)
	q.Partial, q.narrowed = partial, q.narrowed && !q.Partial
}

// setValue assigns v, which may be a builder's raw expression, such as Expr("a + ?", n).
func (q *query) setValue(column string, v *flow.Value) {
	if raw := q.Narrow(v).Unboxed(); raw.Kind == flow.Link && Set("Expr L Literal Raw Safe SafeQuery").Has(raw.Name) && len(raw.Args) > 1 {
		fragment(q, raw.Args[1], raw.Args[2:], sqltext.ParseExpr, func(b binding, e *sqltext.Expr) { b.assign(column, e) })
		return
	}
	q.set(column, v, 0)
}

// suffix adds what a builder puts after a statement: a lock, a limit, a conflict clause or RETURNING.
func (q *query) suffix(text *flow.Value, args []*flow.Value) {
	start := "DELETE FROM t "
	switch q.Verb {
	case flow.Read:
		start = "SELECT * FROM t "
	case flow.Insert:
		start = "INSERT INTO t (c) VALUES (1) "
	}
	partial := q.Partial
	fragment(q, q.Join(flow.String(start), text), args, sqltext.Parse, func(b binding, statements []*sqltext.Statement) {
		for _, s := range statements {
			b.clauses(s)
			if s.Verb != sqltext.Select {
				b.selects(s.Outputs)
			}
		}
	})
	q.Partial = partial
}
