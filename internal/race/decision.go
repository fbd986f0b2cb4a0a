package race

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// Demand is what a path demands of the row that a read found.
type Demand struct {
	study *Study
	read  *flow.Event
	tests *rowTests
	path  cond.Cond
	need  cond.Cond // over the tests in the code
	// filtered says that the path needs a row, so that the read's own conditions count too.
	filtered bool
}

// Demand returns what path demands of read's row.
func (s *Study) Demand(read *flow.Event, path cond.Cond) Demand {
	d := Demand{study: s, read: read, path: path, tests: s.testsOf(read), need: cond.True, filtered: s.OnlyIfFound(path, read)}
	if found := s.And(path, read.Missed.Not()); d.tests != nil && found != cond.False {
		if d.tests.projector == nil {
			d.tests.projector = s.Projector(d.tests.first, func(v cond.Var) bool { return d.tests.columns[v] != nil })
		}
		d.need = d.tests.projector.Apply(found)
	}
	return d
}

// LooksAt reports whether the code makes any test of that column of read's row.
func (s *Study) LooksAt(read *flow.Event, column string) bool {
	tests := s.testsOf(read)
	return tests != nil && tests.tested[column]
}

// MaySpend reports whether write deletes the row, or changes a column that the read or the code tests. It takes no logic.
func (s *Study) MaySpend(read, write *flow.Event) bool {
	return write.Verb == flow.Delete || slices.ContainsFunc(write.Changes(), func(set flow.Assignment) bool {
		return (read.Tested(set.Column) != nil || s.LooksAt(read, set.Column)) && !set.IsCarried()
	})
}

// rewrite returns the need with the tests of one column given a fate.
func (d Demand) rewrite(column string, fate func(*flow.Atom) cond.Fate) cond.Cond {
	if d.need == cond.True {
		return d.need
	}
	atoms := d.study.Atoms()
	return d.study.Rewriter(d.tests.first, func(v cond.Var) cond.Fate {
		if slices.Contains(d.tests.columns[v], column) {
			return fate(&atoms[v])
		}
		return cond.Keep
	}).Apply(d.need)
}

// Tests reports whether the code's tests of the column decide the path.
func (d Demand) Tests(column string) bool {
	return d.Bounds(column, func(*flow.Atom) bool { return true })
}

// Bounds reports whether those of the code's tests of the column that pick accepts decide the path.
func (d Demand) Bounds(column string, pick func(*flow.Atom) bool) bool {
	return d.need != d.rewrite(column, func(a *flow.Atom) cond.Fate {
		if pick(a) {
			return cond.Forget
		}
		return cond.Keep
	})
}

// Spent returns a column that the path tests and that write changes, so that the path would not be taken again.
// For a deletion, it is the column by which the row was found. It returns "" if there is none.
func (d Demand) Spent(write *flow.Event) string {
	if write.Verb == flow.Delete {
		if keys := slices.Concat(OwnKeys(d.read), d.read.Tests); d.filtered && len(keys) > 0 {
			return keys[0].Column
		}
		return ""
	}
	spent := ""
	for _, set := range write.Changes() {
		if set.Sign != 0 || set.Base(write) != nil || !d.spentBy(write, set) {
			continue
		}
		// Of several, the one that closes the path by itself is the one to repeat.
		if set.Value = set.Value.Unboxed(); d.isStoppedBy(set) {
			return set.Column
		}
		spent = cmp.Or(spent, set.Column)
	}
	return spent
}

func (d Demand) spentBy(write *flow.Event, set flow.Assignment) bool {
	s := d.study
	filters := d.filtered && d.read.Tested(set.Column) != nil
	if set.IsCarried() || !filters && !d.Tests(set.Column) {
		return false
	}
	// A key is cleared on purpose only if nothing else can be written in its place.
	if filters && isKeyTest(*d.read.Tested(set.Column)) && s.Under(s.Reached(write), set.Value).Kind == flow.Choice {
		filters = false
	}
	unfixed := d.rewrite(set.Column, func(*flow.Atom) cond.Fate { return cond.Forget })
	return slices.ContainsFunc(s.AlternativesUnder(s.Reached(write), set.Value), func(alt flow.Alternative) bool {
		v := d.settled(alt)
		if v.Kind == flow.Column && v.Name == set.Column {
			return false
		}
		if filters && slices.ContainsFunc(d.read.Tests, func(t flow.Test) bool { return t.Column == set.Column && !t.Maybe && Fails(t, v) }) {
			return true
		}
		return d.rewrite(set.Column, func(a *flow.Atom) cond.Fate { return fateAfter(a, v) }) != unfixed && !d.survives(write)
	})
}

// settled returns the alternative's value, or the constant that the path has tested it to be.
func (d Demand) settled(alt flow.Alternative) *flow.Value {
	s, v := d.study, alt.Unboxed()
	if !v.IsConstant() && v.Has(flow.FromRequest|flow.FromResponse) {
		for _, a := range s.Atoms() {
			if a.Relation == flow.Equals && a.Left.ID == v.ID && a.Right.Kind == flow.Const && s.Implies(d.path, a.Cond) {
				return a.Right
			}
		}
	}
	isAnswer := v.Kind == flow.Bool || v.Kind == flow.Result && v.Type == types.Typ[types.Bool]
	if isAnswer && s.Implies(alt.Path, s.Holds(v)) {
		return flow.Truth(cond.True)
	}
	return v
}

// survives reports whether the path is as open as ever once the row holds all that write gives it. Of two columns that
// are cleared together, either may seem to close it.
func (d Demand) survives(write *flow.Event) bool {
	atoms, fixed := d.study.Atoms(), map[string]*flow.Value{}
	for _, set := range write.Changes() {
		if v := set.Value.Unboxed(); v.IsConstant() && set.Sign == 0 {
			fixed[set.Column] = v
		}
	}
	after := d.study.Rewriter(d.tests.first, func(v cond.Var) cond.Fate {
		if columns := d.tests.columns[v]; len(columns) == 1 && fixed[columns[0]] != nil {
			if fate := fateAfter(&atoms[v], fixed[columns[0]]); fate != cond.Forget {
				return fate
			}
		}
		return cond.Keep
	}).Apply(d.need)
	return len(fixed) > 1 && after != d.need && d.study.Implies(d.need, after)
}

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

// Stoppers returns those of insert's constants that would have ruled the path out, had the read found them in its row;
// of a list that the code searches, those of its other values too.
func (d Demand) Stoppers(insert *flow.Event) []flow.Assignment {
	if !d.IsMade() {
		return nil
	}
	var stoppers []flow.Assignment
	for _, set := range insert.Sets {
		set.Value = d.study.Under(d.study.Reached(insert), set.Value).Unboxed()
		if (set.Value.IsConstant() || d.read.Many && !set.Value.Has(flow.FromClock|flow.FromRandom)) && d.Tests(set.Column) {
			stoppers = append(stoppers, set)
		}
	}
	// Some may rule it out only together, as a kind and a state do.
	for i := len(stoppers) - 1; i >= 0 && d.read.Many; i-- {
		if fewer := slices.Delete(slices.Clone(stoppers), i, i+1); d.isStoppedBy(fewer...) {
			stoppers = fewer
		}
	}
	if d.read.Many && d.isStoppedBy(stoppers...) {
		return stoppers
	}
	return slices.DeleteFunc(stoppers, func(set flow.Assignment) bool { return !d.isStoppedBy(set) })
}

func (d Demand) isStoppedBy(sets ...flow.Assignment) bool {
	for _, set := range sets {
		d.need = d.rewrite(set.Column, func(a *flow.Atom) cond.Fate { return fateAfter(a, set.Value) })
	}
	return d.need == cond.False
}

// Places returns where the code makes the tests of the column that decide the path.
func (d Demand) Places(column string) []flow.Place {
	var places []flow.Place
	d.rewrite(column, func(a *flow.Atom) cond.Fate {
		if !slices.Contains(places, a.Place) {
			places = append(places, a.Place)
		}
		return cond.Keep
	})
	return places
}

// NeedsMatch reports whether the path is taken only if a column that pick accepts equals something of the request's.
func (d Demand) NeedsMatch(pick func(column string) bool) bool {
	if !d.IsMade() {
		return false
	}
	atoms := d.study.Atoms()
	return d.study.Rewriter(d.tests.first, func(v cond.Var) cond.Fate {
		if isMatch(&atoms[v]) && slices.ContainsFunc(d.tests.columns[v], pick) {
			return cond.Clear
		}
		return cond.Keep
	}).Apply(d.need) == cond.False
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

// IsMade reports whether the path demands anything of what the row holds.
func (d Demand) IsMade() bool { return d.need != cond.True }
