package flow

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
)

// Choose returns the value that is a where test holds, and b elsewhere.
func (m *Machine) Choose(test cond.Cond, a, b *Value) *Value {
	switch {
	case b == nil || test == cond.True || a.ID == b.ID:
		return a
	case test == cond.False:
		return b
	case a.Kind == Bool && b.Kind == Bool && (a.IsConstant() || b.IsConstant()):
		return m.dated(Truth(m.If(test, a.When, b.When)))
	case a.Kind == Tuple && b.Kind == Tuple && len(a.Args) == len(b.Args):
		parts := make([]*Value, len(a.Args))
		for i := range parts {
			parts[i] = m.Choose(test, a.Args[i], b.Args[i])
		}
		return Term(Tuple, "", parts...)
	}
	v := newValue(Choice, a, b)
	v.When, v.Origin, v.height = test, a.Origin|b.Origin|fromPath, max(a.height, b.height)+1
	v.ID, v.born = mix(mix(uint64(test), a.ID), b.ID), cond.Var(len(m.atoms))
	return v
}

// dated notes when a new Bool was made.
func (m *Machine) dated(v *Value) *Value {
	if !v.IsConstant() {
		v.born = cond.Var(len(m.atoms))
	}
	return v
}

// like returns a or b, chosen as and when the choice was.
func (m *Machine) like(choice, a, b *Value) *Value {
	result := m.Choose(choice.When, a, b)
	if result != a && result != b && result.born != 0 {
		result.born = choice.born
	}
	return result
}

// Either returns a value that is a or b, for a reason that is not known.
func (m *Machine) Either(a, b *Value) *Value {
	if b == nil || a.ID == b.ID {
		return a
	}
	return m.Choose(m.Toss(), a, b)
}

// Toss returns a new variable that stands for nothing known.
func (m *Machine) Toss() cond.Cond { return m.newVar(Atom{}) }

// Narrow strips the choices that the current path has already made.
func (m *Machine) Narrow(v *Value) *Value { return m.Under(m.Path, v) }

// Under strips the choices that path makes.
func (m *Machine) Under(path cond.Cond, v *Value) *Value {
	for v.Kind == Choice {
		switch {
		case m.Implies(path, v.When):
			v = v.Args[0]
		case !m.Meets(path, v.When):
			v = v.Args[1]
		default:
			return v
		}
	}
	return v
}

// Alternative is one of the things that a value may be, on the part of the path where Path holds.
type Alternative struct {
	*Value
	Path cond.Cond
}

// Alternatives returns what v may be on the current path.
func (m *Machine) Alternatives(v *Value) []Alternative {
	leaves, _ := m.spread(m.Path, v, false)
	return leaves
}

// AlternativesUnder returns what v may be on path. Each one's Path lies within that.
func (m *Machine) AlternativesUnder(path cond.Cond, v *Value) []Alternative {
	leaves, _ := m.spread(path, v, false)
	for i := range leaves {
		leaves[i].Path = m.And(path, leaves[i].Path)
	}
	return leaves
}

// Step is one link of a chain.
type Step struct {
	Name   string
	Args   []*Value
	Link   *Value
	Path   cond.Cond
	Always bool // it is in the chain on every path to here
}

// Chain returns the links that lead to v, oldest first, and the values that they may start from.
func (m *Machine) Chain(v *Value) (roots []Alternative, steps []Step) {
	roots, steps = m.spread(m.Path, v, true)
	slices.Reverse(steps)
	return roots, steps
}

// Then returns the chain prev with one more link.
func Then(prev *Value, name string, args ...*Value) *Value {
	link := Term(Link, name, append([]*Value{prev}, args...)...)
	link.height, link.NonZero = prev.height+1, true
	return link
}

// spread goes down v, highest first, so that each shared part is visited once, with all the paths that lead to it.
func (m *Machine) spread(path cond.Cond, v *Value, throughLinks bool) (leaves []Alternative, steps []Step) {
	if v.Kind != Choice && !throughLinks {
		return []Alternative{{v, cond.True}}, nil
	}
	pending := []Alternative{{v, cond.True}}
	push := func(v *Value, when cond.Cond) {
		at := len(pending)
		for ; at > 0 && pending[at-1].height >= v.height; at-- {
			if known := &pending[at-1]; known.ID == v.ID {
				known.Path = m.Or(known.Path, when)
				return
			}
		}
		pending = slices.Insert(pending, at, Alternative{v, when})
	}
	for len(pending) > 0 {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		m.steps++
		if next.Path != cond.True && m.Implies(path, next.Path) {
			next.Path = cond.True
		}
		switch v := m.Under(path, next.Value); {
		case v != next.Value:
			push(v, next.Path)
		case v.Kind == Choice:
			for i, when := range []cond.Cond{v.When, v.When.Not()} {
				if when = m.And(next.Path, when); next.Path == cond.True || m.Meets(path, when) {
					push(v.Args[i], when)
				}
			}
		case throughLinks && v.Kind == Boxed:
			push(v.Args[0], next.Path)
		case throughLinks && v.Kind == Link:
			steps = append(steps, Step{Name: v.Name, Args: v.Args[1:], Link: v, Path: next.Path, Always: next.Path == cond.True})
			push(v.Args[0], next.Path)
		default:
			leaves = append(leaves, next)
		}
	}
	return leaves, steps
}

// Cases runs each for every alternative, on that alternative's path, and joins the results.
func (m *Machine) Cases(alternatives []Alternative, each func(*Value) *Value) *Value {
	var result *Value
	path, after := m.Path, cond.False
	for _, alt := range alternatives {
		if m.Path = m.And(path, alt.Path); m.Path == cond.False {
			continue
		}
		if v := each(alt.Value); m.Path != cond.False {
			result = m.Choose(alt.Path, v, result)
			after = m.Or(after, m.Path)
		}
	}
	m.Path = after
	if result == nil {
		return m.Unknown(nil, 0)
	}
	return result
}

// Only runs do on the part of the current path where test holds, and then goes on along the whole of it.
func (m *Machine) Only(test cond.Cond, do func()) {
	rest := m.And(m.Path, test.Not())
	if m.Path = m.And(m.Path, test); m.Path != cond.False {
		do()
	}
	m.Path = m.Or(m.Path, rest)
}

// Each applies f to whatever v may be, on any path.
func (m *Machine) Each(v *Value, f func(*Value) *Value) *Value {
	if v.Kind != Choice {
		return f(v)
	}
	return m.mapChoices(v, map[*Value]*Value{}, f)
}

// Throughout is like Each. Its f may go on into a value's parts by its second argument, and then shares the work.
func (m *Machine) Throughout(v *Value, f func(v *Value, again func(*Value) *Value) *Value) *Value {
	done := map[*Value]*Value{}
	var again func(*Value) *Value
	again = func(v *Value) *Value {
		return m.mapChoices(v, done, func(v *Value) *Value { return f(v, again) })
	}
	return again(v)
}

// mapChoices returns v with each thing that it may be replaced by what f makes of it.
func (m *Machine) mapChoices(v *Value, done map[*Value]*Value, f func(*Value) *Value) *Value {
	result, ok := done[v]
	if !ok {
		m.steps++
		if v.Kind == Choice {
			result = m.like(v, m.mapChoices(v.Args[0], done, f), m.mapChoices(v.Args[1], done, f))
		} else {
			result = f(v)
		}
		done[v] = result
	}
	return result
}

// Where returns the condition under which test holds for v. The test may ask about other values through its second
// argument, and then shares the work.
func (m *Machine) Where(v *Value, test func(v *Value, ask func(*Value) cond.Cond) cond.Cond) cond.Cond {
	var done map[*Value]cond.Cond
	stale := m.isStale(v)
	var ask func(*Value) cond.Cond
	ask = func(v *Value) cond.Cond {
		if v.Kind != Choice {
			return test(v, ask)
		}
		result, ok := done[v]
		if !ok {
			if done == nil {
				done = map[*Value]cond.Cond{}
			}
			defer m.fanOut()()
			m.steps++
			done[v] = cond.False // an error may wrap itself
			switch when := m.recallIf(stale, v.When); when {
			case cond.True:
				result = ask(v.Args[0])
			case cond.False:
				result = ask(v.Args[1])
			default:
				result = m.If(when, ask(v.Args[0]), ask(v.Args[1]))
			}
			done[v] = result
		}
		return result
	}
	answer := cond.False
	if !m.untangle(v, maxTestWork, func() { answer = ask(v) }) {
		return m.Toss()
	}
	return answer
}

// Latest returns what find makes of the last link of the chain for which it returns anything, or else of its start.
func (m *Machine) Latest(chain *Value, find func(link *Value) *Value, start func(*Value) *Value) *Value {
	var done map[*Value]*Value
	var search func(*Value) *Value
	search = func(v *Value) *Value {
		for ; v.Kind == Link || v.Kind == Boxed; v = v.Args[0] {
			if v.Kind == Link {
				if found := find(v); found != nil {
					return found
				}
			}
		}
		if v.Kind != Choice {
			return start(v)
		}
		if m.steps++; done == nil {
			done = map[*Value]*Value{}
		}
		if done[v] == nil {
			done[v] = m.like(v, search(v.Args[0]), search(v.Args[1]))
		}
		return done[v]
	}
	return m.Narrow(search(chain))
}
