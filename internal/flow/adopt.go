package flow

import (
	"go/types"

	"github.com/idemlint/idemlint/internal/cond"
)

// A handler starts from what the program's set-up built: its closures, services and clients. That memory belongs to
// a finished machine and is shared by many, so each takes private copies of the cells that it touches.

// Outcome is embedded, in place of Inert, by objects that hold how a call went. Their conditions mean nothing to
// another machine, which is given an unknown value for them.
type Outcome struct{ Inert }

func (Outcome) endsWithRun() {}

// own returns this machine's copy of c.
func (m *Machine) own(c *cell) *cell {
	if c.owner == m.heap {
		return c
	}
	if m.heap.twins[c] == nil {
		m.copyCell(c.root(), nil)
	}
	return m.heap.twins[c]
}

func (m *Machine) copyCell(c, parent *cell) *cell {
	settled := c.owner == m.program.globals
	twin := &cell{id: c.id, typ: c.typ, parent: parent, index: c.index, owner: m.heap, born: cond.True, shared: true, written: c.written}
	m.heap.twins[c] = twin
	twin.value = m.adopt(c.value, c.id, c.typ, settled)
	if c.parts != nil {
		twin.parts = make([]*cell, len(c.parts))
		for i, part := range c.parts {
			if part != nil {
				twin.parts[i] = m.copyCell(part, twin)
			}
		}
	}
	m.steps++
	return twin
}

// adopt returns what can still be relied on of a value from another machine. Numbers, flags and whatever is empty
// may have been set since, unless they are settled: given to a package's variables by their declarations.
func (m *Machine) adopt(v *Value, id uint64, t types.Type, settled bool) *Value {
	state := func() *Value { return &Value{Kind: Symbol, ID: mix(id, 7), Type: t, Origin: FromState} }
	if known := m.adopted[v]; known != nil {
		return known
	}
	if _, ended := v.Object.(interface{ endsWithRun() }); ended {
		return state()
	}
	var adopted *Value
	switch v.Kind {
	case Const:
		if _, text := v.Text(); settled || text && v.NonZero {
			return v
		}
		return state()
	case Nil, Zero, Bool:
		if settled && !v.Has(fromPath) {
			return v
		}
		return state()
	case Pointer, Map, Native:
		return v
	case Link:
		if v.Name == entryName && settled && v.Origin == 0 {
			return v
		}
		fallthrough
	case Struct, Boxed, Func, List, Concat, Tuple, Error, Result:
		if v.Event != nil {
			return state()
		}
		whole := *v
		whole.Args, whole.Origin = make([]*Value, len(v.Args)), v.Origin&FromDeadline
		for i, arg := range v.Args {
			if arg != nil {
				whole.Args[i] = m.adopt(arg, mix(v.ID, uint64(i)), arg.Type, settled || v.Kind != Struct && v.Kind != Func && arg.IsConstant())
				whole.Origin |= whole.Args[i].Origin
			}
		}
		if v.Kind == Result {
			whole.Origin = whole.Origin&^fromPath | FromState
		}
		adopted = &whole
	case Choice:
		adopted = m.adoptChoice(v, id, t, settled)
	default:
		adopted = state()
		adopted.ID, adopted.Name, adopted.holder = v.ID, v.Name, v.holder
		if v.Type != nil {
			adopted.Type = v.Type
		}
	}
	m.adopted[v] = adopted
	return adopted
}

// adoptChoice drops the empty side of a choice: a set-up that failed serves no requests.
func (m *Machine) adoptChoice(v *Value, id uint64, t types.Type, settled bool) *Value {
	a, b := v.Args[0], v.Args[1]
	switch {
	case a.Kind == Nil || a.Kind == Zero:
		return m.adopt(b, id, t, settled)
	case b.Kind == Nil || b.Kind == Zero:
		return m.adopt(a, id, t, settled)
	}
	return m.Either(m.adopt(a, id, t, settled), m.adopt(b, id, t, settled))
}

// Adopt returns this machine's form of a value that a finished one made.
func (m *Machine) Adopt(v *Value) *Value { return m.adopt(v, v.ID, v.Type, v.IsConstant()) }

// Keep is for an object that may outlive this run. It returns what gives v to any machine, in that machine's form.
func (m *Machine) Keep(v *Value) func(*Machine) *Value {
	owner := m.heap
	return func(user *Machine) *Value {
		if v == nil || user.heap == owner {
			return v
		}
		return user.Adopt(v)
	}
}
