package libs

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

var mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (b binding) tests(conjuncts []*sqltext.Expr) {
	for _, e := range conjuncts {
		b.test(e)
	}
}

func (b binding) test(e *sqltext.Expr) {
	if e.Kind == sqltext.Operator && e.Name == "and" {
		b.tests(e.Args)
		return
	}
	if b.switched(e, b.test) || b.waived(e) {
		return
	}
	if name, _ := b.column(e); name != "" {
		b.where(name, "=", flow.Truth(cond.True))
		return
	}
	if e.Kind == sqltext.Operator && len(e.Args) > 0 && (b.comparison(e) || b.logic(e)) {
		return
	}
	// Whatever else it says, it is about these columns.
	var operand *flow.Value
	e.Walk(func(e *sqltext.Expr) {
		b.Partial = b.Partial || e.Kind == sqltext.Unknown && len(e.Args) == 0
		if e.Kind == sqltext.Param && operand == nil {
			operand = b.parameter(e)
		}
	})
	e.Walk(func(e *sqltext.Expr) {
		if name, folded := b.column(e); name != "" && !folded {
			b.where(name, "?", operand)
		}
	})
}

// logic adds the tests of an OR or a NOT, and reports whether e is one.
func (b binding) logic(e *sqltext.Expr) bool {
	if e.Name != "or" && e.Name != "not" {
		return false
	}
	if e.Name == "or" && slices.ContainsFunc(e.Args, isAlwaysTrue) {
		return true
	}
	var branches [][]flow.Test
	for _, arg := range e.Args {
		branches = append(branches, b.testsOf(func() { b.test(arg) }))
	}
	if e.Name == "not" {
		b.not(branches[0])
	} else {
		b.anyOf(branches)
	}
	return true
}

// isAlwaysTrue reports whether e is TRUE, or 1 = 1.
func isAlwaysTrue(e *sqltext.Expr) bool {
	if e.Kind == sqltext.Operator && e.Name == "=" && len(e.Args) == 2 {
		return e.Args[0].Kind == sqltext.Number && e.Args[1].Kind == sqltext.Number && e.Args[0].Name == e.Args[1].Name
	}
	return e.Kind == sqltext.Boolean && e.Name == "true"
}

var unaryTests = map[string]struct {
	op    string
	value *flow.Value
}{
	"is null": {"null", nil}, "is not null": {"notnull", nil},
	"not": {"=", flow.Truth(cond.False)}, "is false": {"=", flow.Truth(cond.False)}, "is not true": {"=", flow.Truth(cond.False)},
	"is true": {"=", flow.Truth(cond.True)},
}

func (b binding) comparison(e *sqltext.Expr) bool {
	op, operands := e.Name, e.Args[1:]
	name, folded := b.column(e.Args[0])
	if name == "" && len(operands) == 1 && mirrored[op] != "" {
		name, folded = b.column(operands[0])
		op, operands = mirrored[op], e.Args[:1]
	}
	unary, isUnary := unaryTests[op]
	switch {
	case name == "":
		return false
	case isUnary:
		b.where(name, unary.op, unary.value)
	case len(operands) == 0:
		return false
	case operands[0].Kind == sqltext.Subquery && b.pickedBy(operands[0].Query):
	case operands[0].Kind == sqltext.Column && operands[0].Table != e.Args[0].Table:
		// The two tables are joined here.
	case op == "in":
		b.where(name, "in", b.computed(&sqltext.Expr{Name: listName, Args: operands}))
	case op == "not in":
		b.where(name, "<>", b.computed(&sqltext.Expr{Name: listName, Args: operands}))
	case op == "ilike":
		b.where(name, "=", b.value(operands[0]))
		b.fold()
	case op == "is not distinct from":
		b.where(name, "=", b.value(operands[0]))
	case mirrored[op] != "":
		b.where(name, op, b.value(operands[0]))
		if folded {
			b.fold()
		}
	default:
		return false
	}
	return true
}

// pickedBy takes over the tests of a query on the same table, by which a write chooses its rows.
func (b binding) pickedBy(inner *sqltext.Statement) bool {
	if inner == nil || inner.Verb != sqltext.Select || inner.Table != b.Table {
		return false
	}
	before := len(b.Tests)
	b.tests(inner.Where)
	b.Limited = b.Limited || inner.Limited
	if inner.Lock != sqltext.ForUpdate && b.Verb != flow.Read {
		for i := range b.Tests[before:] {
			b.Tests[before+i].Stale = true
		}
	}
	return true
}
