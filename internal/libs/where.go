package libs

import (
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
)

// listName is the name of the content of a slice.
const listName = "elements"

func isListed(v *flow.Value) bool { return v.Kind == flow.Result && v.Name == listName }

// members returns the members of the list v and of the lists in it, or v itself.
func members(v *flow.Value) []*flow.Value {
	if v = v.Unboxed(); !isListed(v) {
		return []*flow.Value{v}
	}
	var all []*flow.Value
	for _, member := range v.Args {
		all = append(all, members(member)...)
	}
	return all
}

func (q *query) where(column, op string, v *flow.Value) {
	add := func(op string, v *flow.Value) {
		q.Tests = append(q.Tests, flow.Test{Column: columnName(column), Op: op, Value: v, Maybe: q.maybe})
	}
	if v == nil {
		add(op, nil)
		return
	}
	switch v = q.stored(v); {
	case v.Kind == flow.Nil && op == "=":
		add("null", nil)
	case v.Kind == flow.Nil && op == "<>":
		add("notnull", nil)
	case isListed(v) && op == "<>" && len(v.Args) > 0:
		for _, member := range members(v) {
			add(op, member)
		}
	case isListed(v) && (op == "=" || op == "in"):
		add("in", flow.Term(flow.Result, listName, members(v)...))
	default:
		add(op, v)
	}
}

// fold makes the last test one that ignores letter case.
func (q *query) fold() { q.Tests[len(q.Tests)-1].Folded = true }

// testsOf returns the tests that add makes, and leaves the query without them.
func (q *query) testsOf(add func()) []flow.Test {
	outer := q.Tests
	q.Tests = nil
	add()
	inner := q.Tests
	q.Tests = outer
	return inner
}

// branches returns the tests that add makes of each of the conditions.
func (q *query) branches(conditions []*flow.Value, add func(*flow.Value)) [][]flow.Test {
	all := make([][]flow.Test, len(conditions))
	for i, condition := range conditions {
		all[i] = q.testsOf(func() { add(condition) })
	}
	return all
}

// or makes the tests that add makes an alternative to those so far.
func (q *query) or(add func()) {
	branches := [][]flow.Test{q.Tests}
	if len(q.Tests) == 0 {
		branches, q.either = q.either, nil
	}
	q.Tests = nil
	q.anyOf(append(branches, q.testsOf(add)))
}

// anyOf adds conditions that are joined by OR.
func (q *query) anyOf(branches [][]flow.Test) {
	all := slices.Concat(branches...)
	isChoice := func(t flow.Test) bool { return t.Column == all[0].Column && (t.Op == "=" || t.Op == "in") }
	switch {
	case len(branches) == 0:
	case slices.ContainsFunc(branches, func(tests []flow.Test) bool { return len(tests) == 0 }):
		q.Partial = true
		q.mention(all)
	case len(branches) == 1:
		q.Tests = append(q.Tests, all...)
	case len(all) == len(branches) && every(all, isChoice):
		var values []*flow.Value
		for _, test := range all {
			values = append(values, test.Value)
		}
		q.where(all[0].Column, "in", flow.Term(flow.Result, listName, values...))
	case q.either == nil && every(branches, namesRow):
		q.either = branches
	default:
		q.mention(all)
	}
}

func every[T any](all []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(all, func(one T) bool { return !holds(one) })
}

func namesRow(tests []flow.Test) bool {
	return slices.ContainsFunc(tests, func(t flow.Test) bool { return t.Op == "=" && !t.Value.IsConstant() })
}

// mention adds the tests as ones of which only the columns are known.
func (q *query) mention(tests []flow.Test) {
	for _, test := range tests {
		test.Op = "?"
		q.Tests = append(q.Tests, test)
	}
}

var opposites = map[string]string{"=": "<>", "in": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "null": "notnull", "notnull": "null"}

// not adds the opposite of the tests.
func (q *query) not(tests []flow.Test) {
	if len(tests) == 1 && opposites[tests[0].Op] != "" {
		q.where(tests[0].Column, opposites[tests[0].Op], tests[0].Value)
		return
	}
	q.mention(tests)
}
