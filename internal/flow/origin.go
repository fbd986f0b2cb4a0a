package flow

import (
	"go/types"
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
)

// Sources returns the unknowns that the values are made of: parameters and their fields, columns, and what libraries
// read from a request. Formatting, hashing and conversion are seen through.
func Sources(values ...*Value) []*Value { return findSources(maxSearched, values...) }

// HasSource reports whether v is made of any unknown.
func HasSource(v *Value) bool { return len(findSources(1, v)) > 0 }

// maxSearched bounds a search for sources. A value that is built up in a long loop can have millions of parts.
const maxSearched = 1_000

type sourceSearch struct {
	found  []*Value
	seen   *valueSet
	wanted int
}

func findSources(wanted int, values ...*Value) []*Value {
	search := sourceSearch{seen: newValueSet(), wanted: wanted}
	for _, v := range values {
		search.visit(v)
	}
	search.seen.release()
	return search.found
}

func (s *sourceSearch) visit(v *Value) {
	if v == nil || v.IsConstant() || s.seen.size() >= maxSearched || len(s.found) >= s.wanted || !s.seen.add(v) {
		return
	}
	var parts []*Value
	switch v.Kind {
	case Bool, Func:
		return
	case Choice, Concat, Binary, Boxed, Struct, Tuple, Link, Text:
		parts = v.Args
	case Result:
		if v.Name != decodedName {
			parts = slices.DeleteFunc(slices.Clone(v.Args), isNoData)
		}
		if len(parts) == 0 {
			s.found = append(s.found, v)
		}
	case Column:
		// A column by which a row was found holds what it was looked for with.
		if test := v.Event.Tested(v.Name); test != nil && test.Op == "=" && !test.Maybe {
			parts = []*Value{test.Value}
		}
		s.found = append(s.found, v)
	default:
		s.found = append(s.found, v)
	}
	for _, part := range parts {
		s.visit(part)
	}
}

// isNoData reports whether a call's argument is a constant, or a handle such as a request or a client.
func isNoData(v *Value) bool { return !holdsData(v, maxHandleDepth) }

// maxHandleDepth is through how many calls a pointer is followed, to tell a record of data from a handle.
const maxHandleDepth = 4

func holdsData(v *Value, depth int) bool {
	if v = v.Unboxed(); v.IsConstant() || v.Kind == Pointer || v.Kind == Native || v.Kind == Link {
		return false
	}
	if v.Type == nil || v.Kind == Column || v.Kind == Fresh || v.Kind == Struct {
		return v.Kind != Symbol
	}
	switch t := v.Type.Underlying().(type) {
	case *types.Pointer:
		_, record := t.Elem().Underlying().(*types.Struct)
		return !record || v.Kind == Result && depth > 0 && slices.ContainsFunc(v.Args, func(arg *Value) bool { return holdsData(arg, depth-1) })
	case *types.Map, *types.Interface:
		return v.Kind == Field && !v.Has(FromState)
	}
	return true
}

// Overlap reports whether a source of one list is, or is a part of, a source of the other.
func Overlap(a, b []*Value) bool {
	for _, x := range a {
		for _, y := range b {
			if x.isPartOf(y) || y.isPartOf(x) {
				return true
			}
		}
	}
	return false
}

func (v *Value) isPartOf(whole *Value) bool {
	for ; v.ID != whole.ID; v = v.Args[0] {
		if v.Kind != Field || len(v.Args) == 0 {
			return false
		}
	}
	return true
}

// Shares reports whether a and b are equal, or are made from a common unknown.
func Shares(a, b *Value) bool {
	return a != nil && b != nil && (a.ID == b.ID || Overlap(Sources(a), Sources(b)))
}

const unstable = FromRandom | FromClock | FromSerial

// Stable returns where v is the same each time that the same request comes.
func (m *Machine) Stable(v *Value) cond.Cond {
	if !v.Has(unstable) {
		return cond.True
	}
	done := map[*Value]cond.Cond{}
	return m.Where(v, func(v *Value, ask func(*Value) cond.Cond) cond.Cond {
		if !v.Has(unstable) || v.Kind == Fresh || len(v.Args) == 0 {
			return cond.Of(!v.Has(unstable))
		}
		if stable, known := done[v]; known {
			return stable
		}
		stable := cond.True
		for _, arg := range v.Args {
			if arg != nil {
				stable = m.And(stable, ask(arg))
			}
		}
		done[v] = stable
		return stable
	})
}

// Identifies returns where v is stable and comes from the request, or from what the request names.
func (m *Machine) Identifies(v *Value) cond.Cond {
	named := m.Where(v, func(v *Value, _ func(*Value) cond.Cond) cond.Cond {
		return cond.Of(v.Has(FromRequest | FromContext | FromRow | FromResponse))
	})
	return m.And(named, m.Stable(v))
}

// SharesKey reports whether two accesses to a store of keys may go to one entry.
func (e *Event) SharesKey(other *Event) bool {
	return e.Key.ID == other.Key.ID || covers(e.keySources(), other.keySources()) || covers(other.keySources(), e.keySources())
}

// covers reports whether there are parts, and each is among the sources. Two keys that share only a tenant are not one.
func covers(sources, parts []*Value) bool {
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part *Value) bool { return !Overlap([]*Value{part}, sources) })
}

func (e *Event) keySources() []*Value {
	if e.sources == nil {
		e.sources = append(Sources(e.Key), nil)
	}
	return e.sources[:len(e.sources)-1]
}
