package flow

import (
	"go/types"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// Fault is the Object of an error that a store or a provider returns.
type Fault interface {
	Object
	// Matches reports whether it is the library's sentinel of this name, such as "database/sql.ErrNoRows".
	Matches(sentinel string) bool
	// As returns the error as a value of type t, or nil if it is none.
	As(m *Machine, t types.Type) *Value
}

// NewError returns a new error with this text, which wraps the others.
func (m *Machine) NewError(text *Value, wrapped ...*Value) *Value {
	err := Term(Error, "", append([]*Value{text}, wrapped...)...)
	err.ID, err.NonZero, err.Distinct = m.newID(), true, m.declaring
	return err
}

// ErrorText returns err.Error().
func ErrorText(err *Value) *Value { return Term(Text, "", err) }

// NewFault returns the error with which an access fails.
func (m *Machine) NewFault(e *Event, text string, fault Fault) *Value {
	err := m.NewError(String(text))
	err.Event, err.Object, err.Origin = e, fault, FromFault|fromPath
	return err
}

// Sentinel returns the library's error variable of this name.
func Sentinel(name string) *Value {
	err := Term(Error, name, String(name))
	err.NonZero = true
	return err
}

func (m *Machine) sameError(a, b *Value) cond.Cond {
	if a.Kind != Error {
		a, b = b, a
	}
	switch b.Kind {
	case Error:
		return cond.Of(a.matches(b) || b.matches(a))
	case Boxed:
		// A sentinel that is a constant, as redis.Nil is, goes by its text.
		return cond.Of(b.Args[0].Kind == Const && a.matches(b.Args[0]))
	case Symbol, Field, Result:
		if b.Name == libraryError && a.Name == "" {
			return cond.False
		}
		if a.Object == nil || !b.Has(FromState) {
			return m.And(m.IsNil(b).Not(), m.atom(Equals, b, a))
		}
	}
	return cond.False
}

func (v *Value) matches(sentinel *Value) bool {
	fault, ok := v.Object.(Fault)
	return ok && sentinel.Name != "" && fault.Matches(sentinel.Name)
}

const maxUnwraps = 200

// anyWrapped returns where test holds for err or something that it wraps.
func (m *Machine) anyWrapped(err *Value, test func(*Value) cond.Cond) cond.Cond {
	unwraps := 0
	return m.Where(m.Narrow(err), func(v *Value, ask func(*Value) cond.Cond) cond.Cond {
		if v.Kind == Nil {
			return cond.False
		}
		found := test(v)
		if unwraps++; found == cond.True || unwraps > maxUnwraps {
			return found
		}
		for _, inner := range m.Unwrapped(v) {
			found = m.Or(found, ask(inner))
		}
		return found
	})
}

// Unwrapped returns the errors that err, which is no choice, wraps.
func (m *Machine) Unwrapped(err *Value) []*Value {
	switch err.Kind {
	case Error:
		return err.Args[1:]
	case Boxed:
		if inner := m.askError(err, "Unwrap"); inner != nil {
			return []*Value{inner}
		}
	}
	return nil
}

// askError calls a method of one of the module's error types. It returns nil if there is none.
func (m *Machine) askError(err *Value, method string, args ...*Value) *Value {
	target := m.Graph.MethodNamed(err.Type, nil, method)
	if target.Func == nil || len(target.Func.Params) != len(args)+1 {
		return nil
	}
	path := m.Path
	answer := m.callFunction(target.Func, nil, append([]*Value{err.Args[0]}, args...))
	m.Path = path
	return answer
}

// ErrorIs returns where errors.Is(err, target) holds.
func (m *Machine) ErrorIs(err, target *Value) cond.Cond {
	target = m.Narrow(target)
	return m.anyWrapped(err, func(v *Value) cond.Cond {
		same := m.Equal(v, target)
		if v.Kind == Boxed && same != cond.True {
			if answer := m.askError(v, "Is", target); answer != nil {
				return m.Or(same, m.Holds(answer))
			}
		}
		return same
	})
}

// ErrorAs returns what errors.As finds in err for the type t, and where it finds anything.
func (m *Machine) ErrorAs(err *Value, t types.Type) (*Value, cond.Cond) {
	done := map[*Value]*Value{}
	var find func(*Value) *Value
	find = func(v *Value) *Value {
		if known, ok := done[v]; ok {
			return known
		}
		found := Term(Tuple, "", ZeroOf(t), untruth)
		done[v] = found
		switch {
		case v.Kind == Choice:
			defer m.fanOut()()
			found = m.Choose(v.When, find(v.Args[0]), find(v.Args[1]))
		case len(done) <= maxUnwraps*4:
			found = m.assert(v, t)
			if found.Args[1] != truth {
				for _, inner := range m.Unwrapped(v) {
					found = m.Choose(m.Holds(found.Args[1]), found, find(inner))
				}
			}
		}
		done[v] = found
		return found
	}
	err = m.Narrow(err)
	var found *Value
	if !m.untangle(err, maxTestWork, func() { found = find(err) }) {
		return m.Unknown(t, err.Origin&FromFault), m.Toss()
	}
	return found.Args[0], m.Holds(found.Args[1])
}

// ErrorWhere returns where err is or wraps a fault that test accepts. Of an unknown error, it cannot tell.
func (m *Machine) ErrorWhere(err *Value, question string, test func(Fault) bool) cond.Cond {
	return m.anyWrapped(err, func(v *Value) cond.Cond {
		if fault, ok := v.Object.(Fault); ok {
			return cond.Of(test(fault))
		}
		if v.Kind == Error || v.Kind == Boxed {
			return cond.False
		}
		return m.And(m.IsNil(v).Not(), m.atom(IsTrue, Term(Result, question, v), nil))
	})
}

// assert returns the tuple (v.(t), ok) for a v that is no choice.
func (m *Machine) assert(v *Value, t types.Type) *Value {
	answer := func(ok cond.Cond, as *Value) *Value { return Term(Tuple, "", m.Choose(ok, as, ZeroOf(t)), Truth(ok)) }
	iface, toInterface := t.Underlying().(*types.Interface)
	switch {
	case v.Kind == Nil:
		return answer(cond.False, v)
	case v.Kind == Boxed && toInterface:
		return answer(cond.Of(types.Implements(v.Type, iface)), v)
	case v.Kind == Boxed:
		return answer(cond.Of(types.Identical(v.Type, t)), v.Args[0])
	case v.Kind == Error:
		if fault, ok := v.Object.(Fault); ok {
			if as := fault.As(m, t); as != nil {
				return answer(cond.True, as)
			}
		}
		return answer(cond.Of(toInterface && types.Implements(errorType, iface)), v)
	case v.Kind == Native || v.Kind == Link || v.Kind == Column || v.Kind == Row:
		return answer(cond.True, v)
	case v.Name == libraryError && !toInterface && callgraph.Named(t) != nil && m.Graph.Owns(callgraph.Named(t).Obj().Pkg()):
		return answer(cond.False, v)
	case v.Has(FromContext) && m.library.IsHandle(t):
		// Whoever starts a transaction puts it in the context, and is followed from there.
		return answer(cond.False, v)
	}
	return Term(Tuple, "", v, Truth(m.And(m.IsNil(v).Not(), m.isOfType(v, t))))
}

func (m *Machine) isOfType(v *Value, t types.Type) cond.Cond {
	test := Term(Result, "type", v, Box(t, NilValue))
	test.Origin = 0 // a value's type says nothing about its content
	return m.atom(IsTrue, test, nil)
}
