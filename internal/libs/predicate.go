package libs

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// The builders of squirrel, goqu, dbr, xorm and ent spell their conditions much alike: as text, as a map whose type
// names the operator, as a list that is joined, or as a call that names it.

var operators = map[string]string{
	"Eq": "=", "EQ": "=", "Ex": "=", "Is": "=", "EqualFold": "=", "ILike": "=",
	"NotEq": "<>", "Neq": "<>", "NEQ": "<>", "IsNot": "<>", "NotIn": "<>",
	"Lt": "<", "LT": "<", "LtOrEq": "<=", "Lte": "<=", "LTE": "<=",
	"Gt": ">", "GT": ">", "GtOrEq": ">=", "Gte": ">=", "GTE": ">=",
	"In": "in", "IsNull": "null", "IsNotNull": "notnull", "NotNull": "notnull",
}

// compare adds the test that the operator of this name makes.
func (q *query) compare(column, operator string, operands []*flow.Value) {
	switch op := operators[operator]; {
	case column == "":
		q.Partial = true
	case operator == "IsTrue" || operator == "IsFalse":
		q.where(column, "=", flow.Truth(cond.Of(operator == "IsTrue")))
	case op == "null" || op == "notnull":
		q.where(column, op, nil)
	case op == "":
		q.where(column, "?", first(operands))
	case len(operands) > 1:
		q.where(column, op, q.NewList(operands...))
	default:
		q.where(column, op, first(operands))
		if operator == "EqualFold" || operator == "ILike" {
			q.fold()
		}
	}
}

// predicate adds a builder's condition.
func (q *query) predicate(v *flow.Value, args []*flow.Value) {
	if v = q.Narrow(v); v.Kind == flow.Choice {
		maybe := q.maybe
		for _, alt := range q.Alternatives(v) {
			q.maybe = true
			q.predicate(alt.Value, args)
		}
		q.maybe = maybe
		return
	}
	kind, inner := typeNameOf(v), q.Narrow(v.Unboxed())
	switch {
	case inner.Kind == flow.Nil:
	case kind == "Or" && isSlice(v):
		q.anyPredicate(q.flatten([]*flow.Value{v}))
	case kind == "ExOr":
		q.anyOf(slices.Collect(slices.Chunk(q.testsOf(func() { q.predicate(inner, nil) }), 1)))
	case isMap(v):
		q.entries(v, func(column string, value *flow.Value) { q.entry(kind, column, value) })
	case isSlice(v):
		q.predicates(q.flatten([]*flow.Value{v}))
	case inner.Kind == flow.Link:
		q.called(inner)
	case inner.Kind == flow.Const || inner.Kind == flow.Concat || inner.Kind == flow.Choice:
		q.whereText(inner, args)
	default:
		q.Partial = true
	}
}

func (q *query) predicates(all []*flow.Value) {
	for _, v := range all {
		q.predicate(v, nil)
	}
}

func (q *query) anyPredicate(all []*flow.Value) {
	q.anyOf(q.branches(all, func(v *flow.Value) { q.predicate(v, nil) }))
}

var goquOperators = map[string]string{
	"eq": "Eq", "is": "Eq", "neq": "Neq", "isNot": "Neq", "lt": "Lt", "lte": "Lte", "gt": "Gt", "gte": "Gte", "in": "In", "notIn": "NotIn",
}

func (q *query) entry(kind, column string, value *flow.Value) {
	if kind == "" {
		kind = "Eq"
	}
	if typeNameOf(value) != "Op" {
		q.compare(column, kind, []*flow.Value{value})
		return
	}
	q.entries(value, func(op string, operand *flow.Value) {
		q.compare(column, goquOperators[op], []*flow.Value{operand})
	})
}

// called adds a condition that a call made: Expr("a = ?", x), And(a, b), Eq("a", x) or C("a").Eq(x).
func (q *query) called(call *flow.Value) {
	recv, args := q.Narrow(call.Args[0]).Unboxed(), call.Args[1:]
	switch {
	case q.ownPredicate != nil && q.ownPredicate(call):
	case Set("Expr L Literal").Has(call.Name):
		q.whereText(first(args), rest(args))
	case call.Name == "And" || call.Name == "AndPredicates":
		q.predicates(append([]*flow.Value{recv}, args...))
	case call.Name == "Or" || call.Name == "OrPredicates":
		if recv.Kind != flow.Nil && recv.Name != "NewCond" {
			args = call.Args
		}
		q.anyPredicate(args)
	case call.Name == "Not" || call.Name == "NotPredicates":
		q.not(q.testsOf(func() { q.predicates(args) }))
	case recv.Kind == flow.Link && Set("C I Col").Has(recv.Name):
		q.compare(textOf(nth(recv.Args, 1)), call.Name, args)
	case recv.Kind == flow.Nil && len(args) > 0:
		q.compare(textOf(args[0]), strings.TrimPrefix(call.Name, "Field"), args[1:])
	case call.Name != "NewCond":
		q.Partial = true
	}
}
