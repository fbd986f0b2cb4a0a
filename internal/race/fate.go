package race

import (
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// What becomes of a test of a column, once a write has given that a value.

// Fails reports whether a row whose column is given the value v surely fails the test.
func Fails(t flow.Test, v *flow.Value) bool {
	if v.Kind != flow.Choice {
		return fails(t, v)
	}
	all := true
	v.Walk(func(v *flow.Value) bool {
		all = all && (v.Kind == flow.Choice || fails(t, v))
		return all && v.Kind == flow.Choice
	})
	return all || fails(t, v)
}

func fails(t flow.Test, v *flow.Value) bool {
	switch t.Op {
	case "null":
		return isFilled(v) || isPlain(v)
	case "notnull":
		return v.Kind == flow.Nil
	case "=":
		return t.Value.IsConstant() && (v.IsConstant() && !equalConstants(t.Value, v) || t.Value.IsZero() && isFilled(v)) || isCleared(t, v)
	case "<>":
		return t.Value.IsConstant() && v.IsConstant() && equalConstants(t.Value, v)
	case "<", "<=", ">", ">=":
		n, known := v.Int()
		bound, isFixed := t.Value.Unboxed().Int()
		return known && isFixed && !map[string]bool{"<": n < bound, "<=": n <= bound, ">": n > bound, ">=": n >= bound}[t.Op]
	case "in":
		members := t.Value.Args
		return v.IsConstant() && len(members) > 0 && !slices.ContainsFunc(members, func(m *flow.Value) bool { return !m.IsConstant() || equalConstants(m, v) })
	}
	return false
}

// isCleared reports whether the write empties or renews the very value by which the row was found.
func isCleared(t flow.Test, v *flow.Value) bool {
	return !t.Value.IsConstant() && (v.IsZero() || IsRenewal(v) && !t.Value.Has(flow.FromRandom))
}

// IsRenewal reports whether v is made up afresh on every path.
func IsRenewal(v *flow.Value) bool { return v.Kind != flow.Choice && v.Has(flow.FromRandom) }

// equalConstants lets true be 1 and false be 0, as they are in some databases.
func equalConstants(a, b *flow.Value) bool {
	a, b = a.Unboxed(), b.Unboxed()
	if (a.Kind == flow.Bool) != (b.Kind == flow.Bool) {
		return a.IsZero() == b.IsZero()
	}
	return a.ID == b.ID || a.IsZero() && b.IsZero()
}

// isFilled reports whether v is surely something: a constant, a time, or what a provider has just made.
func isFilled(v *flow.Value) bool {
	if v.IsConstant() {
		return !v.IsZero()
	}
	return v.Has(flow.FromClock|flow.FromRandom|flow.FromResponse|flow.FromSerial) || v.NonZero
}

// isPlain reports whether v is a text or a number that is not known, which is never NULL.
func isPlain(v *flow.Value) bool {
	if v.Type == nil || v.IsConstant() {
		return false
	}
	_, basic := v.Type.Underlying().(*types.Basic)
	return basic
}

// fateAfter returns what becomes of a test of a column once that holds v.
func fateAfter(a *flow.Atom, v *flow.Value) cond.Fate {
	fate := map[bool]cond.Fate{true: cond.Set, false: cond.Clear}
	switch {
	case a.Relation == flow.IsTrue && a.Left.Kind == flow.Column && v.Kind == flow.Bool && v.IsConstant():
		return fate[!v.IsZero()]
	case a.Relation == flow.IsTrue && (a.Left.Name == "Valid" || a.Left.Name == "has") && a.Origin()&flow.FromRequest == 0 && isFilled(v):
		return cond.Set
	case a.Relation == flow.Equals && !v.IsConstant() && (a.Left.Kind == flow.Column && a.Right.ID == v.ID || a.Right.Kind == flow.Column && a.Left.ID == v.ID):
		return cond.Set
	case (v.IsZero() || IsRenewal(v)) && isMatch(a):
		return cond.Clear
	case a.Relation == flow.Below:
		if less, known := isBelow(a, v); known {
			return fate[less]
		}
	case v.IsZero() && a.Relation == flow.IsTrue && signTests[a.Left.Name] != cond.Keep && len(a.Left.Args) == 1 && a.Left.Args[0].Kind == flow.Column:
		return signTests[a.Left.Name]
	case a.Relation != flow.Equals || !a.Right.IsConstant():
	case a.Left.Kind == flow.Column && v.IsConstant():
		return fate[equalConstants(a.Right, v)]
	case a.Right.IsZero() && (isFilled(v) || a.Left.Kind == flow.Column && isReference(a.Left.Name) && !v.IsConstant()):
		return cond.Clear
	case a.Left.Kind == flow.Result && v.IsConstant() && len(a.Left.Args) == 1 && a.Left.Args[0].Kind == flow.Column:
		// The column is converted or folded before it is compared.
		return fate[equalConstants(a.Right, v)]
	}
	return cond.Forget
}

// isReference reports whether the column names another row, which is not given as nothing.
func isReference(column string) bool {
	return strings.HasSuffix(column, "_id") || strings.HasSuffix(column, "_by")
}

// signTests are the methods by which a decimal is asked for its sign, with their answers for zero.
var signTests = map[string]cond.Fate{"IsZero": cond.Set, "IsPositive": cond.Clear, "IsNegative": cond.Clear}

// isBelow answers a comparison of a column with a number, once the column holds v.
func isBelow(a *flow.Atom, v *flow.Value) (less, known bool) {
	number := func(operand *flow.Value) (int, bool) {
		if operand.Kind == flow.Column {
			operand = v
		}
		return operand.Int()
	}
	left, knownLeft := number(a.Left)
	right, knownRight := number(a.Right)
	return left < right, knownLeft && knownRight && a.Left.Kind != a.Right.Kind
}

// isMatch reports whether the test holds when what a row has is what the request brings.
func isMatch(a *flow.Atom) bool {
	if a.Origin()&flow.FromRequest == 0 {
		return false
	}
	if a.Relation == flow.IsTrue {
		return strings.HasPrefix(a.Left.Name, "Equal")
	}
	return a.Relation == flow.Equals && (!a.Right.IsConstant() || a.Left.Name == "ConstantTimeCompare" && !a.Right.IsZero())
}
