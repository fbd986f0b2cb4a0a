package race

import (
	"cmp"
	"go/types"
	"slices"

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

// IsMade reports whether the path demands anything of what the row holds.
func (d Demand) IsMade() bool { return d.need != cond.True }
