package libs

import (
	"go/types"
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// One statement often serves many callers, whose arguments switch its filters and assignments on and off.

// isSwitch reports whether the arguments alone decide e.
func isSwitch(e *sqltext.Expr) bool {
	hasParam, hasMore := false, false
	e.Walk(func(e *sqltext.Expr) {
		hasParam = hasParam || e.Kind == sqltext.Param
		hasMore = hasMore || e.Kind == sqltext.Column || e.Query != nil || e.Kind == sqltext.Unknown && len(e.Args) == 0
	})
	return hasParam && !hasMore
}

// isOn returns where the switch e is true.
func (b binding) isOn(e *sqltext.Expr) cond.Cond {
	operand := func(i int) *flow.Value { return b.stored(b.value(e.Args[i])) }
	isPlain := func(e *sqltext.Expr) bool { return len(e.Args) == 0 }
	switch {
	case e.Kind == sqltext.Param:
		return b.Holds(b.stored(b.parameter(e)))
	case e.Kind != sqltext.Operator:
	case e.Name == "not":
		return b.isOn(e.Args[0]).Not()
	case !every(e.Args, isPlain):
	case e.Name == "is null":
		return b.isNull(b.value(e.Args[0]))
	case e.Name == "is not null":
		return b.isNull(b.value(e.Args[0])).Not()
	case e.Name == "=":
		return b.Equal(operand(0), operand(1))
	case e.Name == "<>":
		return b.Equal(operand(0), operand(1)).Not()
	}
	return b.Toss()
}

// isNull returns where the store gets NULL for the argument v.
func (b binding) isNull(v *flow.Value) cond.Cond {
	if v = b.Narrow(v); v.Kind != flow.Boxed {
		return b.IsNil(v)
	}
	if isNullable(v.Type) {
		return b.Holds(b.Member(v, v.Type, "Valid")).Not()
	}
	switch v.Type.Underlying().(type) {
	case *types.Basic, *types.Array:
		return cond.False
	case *types.Struct:
		return b.Toss()
	}
	return b.IsNil(b.Narrow(v.Unboxed()))
}

// when calls add if on can hold. What it adds is marked as only possible, unless on must hold.
func (b binding) when(on cond.Cond, add func()) {
	if !b.Meets(b.Machine.Path, on) {
		return
	}
	maybe := b.maybe
	b.maybe = maybe || !b.Implies(b.Machine.Path, on)
	add()
	b.maybe = maybe
}

// switched calls add for the branches that a CASE on a switch may take, and reports whether e is one.
func (b binding) switched(e *sqltext.Expr, add func(branch *sqltext.Expr)) bool {
	if e.Kind != sqltext.Case || !isSwitch(e.Args[0]) {
		return false
	}
	on := b.isOn(e.Args[0])
	b.when(on, func() { add(e.Args[1]) })
	b.when(on.Not(), func() { add(e.Args[2]) })
	return true
}

// waived adds the tests of an OR that a switch can satisfy, as in ($1 IS NULL OR owner = $1), and reports whether e is one.
func (b binding) waived(e *sqltext.Expr) bool {
	if e.Kind != sqltext.Operator || e.Name != "or" || !slices.ContainsFunc(e.Args, isSwitch) {
		return false
	}
	applies, filter := cond.True, sqltext.Apply("or")
	for _, arg := range e.Args {
		if isSwitch(arg) {
			applies = b.And(applies, b.isOn(arg).Not())
		} else {
			filter.Args = append(filter.Args, arg)
		}
	}
	b.when(applies, func() { b.logic(filter) })
	return true
}
