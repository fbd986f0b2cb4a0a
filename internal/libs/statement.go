package libs

import (
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

var verbs = map[sqltext.Verb]flow.Verb{sqltext.Select: flow.Read, sqltext.Insert: flow.Insert, sqltext.Update: flow.Update, sqltext.Delete: flow.Delete}

// take makes the query what a whole statement says.
func (b binding) take(s *sqltext.Statement) {
	if inner, exists := onlySubquery(s); inner != nil {
		b.take(inner)
		if exists {
			b.outputs = []output{{kind: existsOutput}}
		}
		return
	}
	b.Verb, b.Table, b.joined = verbs[s.Verb], s.Table, s.Joined
	b.tests(s.Where)
	b.assignments(s.Sets)
	b.selects(s.Outputs)
	b.clauses(s)
	if s.Verb != sqltext.Select {
		for _, with := range s.With {
			b.pickedBy(with)
		}
	}
	if s.Source != nil {
		b.guardedBy(s.Source.Where)
	}
}

// clauses takes over what follows a statement's conditions.
func (b binding) clauses(s *sqltext.Statement) {
	b.Limited, b.Partial = b.Limited || s.Limited, b.Partial || s.Incomplete
	b.Exclusive = b.Exclusive || s.Lock == sqltext.ForUpdate
	if s.Conflict == nil {
		return
	}
	b.Conflict, b.Target = flow.Overwrite, s.Conflict.Columns
	// An upsert whose update has a condition tells a loser by its row count, as one that does nothing does.
	if s.Conflict.DoNothing || len(s.Conflict.Where) > 0 {
		b.Conflict = flow.Ignore
	}
	b.merging(func() { b.assignments(s.Conflict.Sets) })
}

// guardedBy notes INSERT … SELECT … WHERE NOT EXISTS.
func (b binding) guardedBy(conjuncts []*sqltext.Expr) {
	for _, e := range conjuncts {
		if e.Kind != sqltext.Operator || e.Name != "not" || len(e.Args) != 1 {
			continue
		}
		if exists := e.Args[0]; exists.Kind == sqltext.Exists && exists.Query.Table == b.Table {
			b.tests(exists.Query.Where)
			b.IfAbsent = true
		}
	}
}

// onlySubquery returns the query behind SELECT EXISTS (…) and SELECT (…).
func onlySubquery(s *sqltext.Statement) (inner *sqltext.Statement, exists bool) {
	if s.Verb != sqltext.Select || s.Table != "" || len(s.Outputs) == 0 {
		return nil, false
	}
	s.Outputs[0].Expr.Walk(func(e *sqltext.Expr) {
		if e.Query != nil && inner == nil {
			inner, exists = e.Query, e.Kind == sqltext.Exists
		}
	})
	return inner, exists
}
