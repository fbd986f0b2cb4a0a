package flow

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// A map that requests share is a store, and its look-ups and updates are events.

func (m *Machine) lookup(instr *ssa.Lookup) *Value {
	x, key := m.get(instr.X), m.get(instr.Index)
	if isBasic(instr.X.Type(), types.IsString) {
		return Term(Result, "index", x, key)
	}
	t := Elem(instr.X.Type())
	var value *Value
	var present cond.Cond
	if name := m.sharedMap(instr.X, t); name != "" {
		e := m.MapAccess(Read, name, key, nil)
		value, present = m.Choose(e.Missed, ZeroOf(t), m.Stored(e, t)), e.Missed.Not()
	} else {
		value, present = m.Get(x, key, t)
	}
	if instr.CommaOk {
		return Term(Tuple, "", value, Truth(present))
	}
	return value
}

func (m *Machine) updateMap(instr *ssa.MapUpdate) {
	key, value := m.Narrow(m.get(instr.Key)), m.get(instr.Value)
	if name := m.sharedMap(instr.Map, instr.Value.Type()); name != "" {
		m.MapAccess(Insert, name, key, value).Conflict = Overwrite
		return
	}
	m.Put(m.get(instr.Map), key, value)
}

// sharedMap returns the name of a map that requests share as a store. A registry of handlers is none.
func (m *Machine) sharedMap(v ssa.Value, element types.Type) string {
	if _, handlers := element.Underlying().(*types.Signature); handlers || m.declaring {
		return ""
	}
	if holder := callgraph.SharedMap(v); holder != nil && !m.isInPrivateStruct(v) {
		return holder.Pkg().Name() + "." + holder.Name()
	}
	return ""
}

func (m *Machine) isInPrivateStruct(loaded ssa.Value) bool {
	field, ok := loaded.(*ssa.UnOp).X.(*ssa.FieldAddr)
	return ok && !m.MayShare(m.Narrow(m.get(field.X)))
}

// MayShare reports whether another request or goroutine can have v too. What this request made for itself, none can.
func (m *Machine) MayShare(v *Value) bool {
	return !m.IsPrivate(v) || m.frame.Thread != nil || m.Here().Poller() != nil
}

// KeyColumn and ValueColumn are the columns of a store that has only keys and values.
const (
	KeyColumn   = "key"
	ValueColumn = "value"
)

// MapAccess emits an access to a map that requests share. Only an insert has a value.
func (m *Machine) MapAccess(verb Verb, name string, key, value *Value) *Event {
	e := &Event{Verb: verb, Store: Memory, Table: name}
	e.SetKey(m.Content(key))
	if value != nil {
		e.Payload = m.Content(value)
		e.Sets = append(e.Sets, Assignment{Column: ValueColumn, Value: e.Payload})
		m.Share(value)
	}
	e.Missed = m.Maybe(e)
	return m.Emit(e)
}

// SetKey makes key the one thing that picks the event's entry.
func (e *Event) SetKey(key *Value) {
	e.Key = key.Unboxed()
	if e.Verb == Insert {
		e.Sets = []Assignment{{Column: KeyColumn, Value: e.Key}}
	} else {
		e.Tests = []Test{{Column: KeyColumn, Op: "=", Value: e.Key}}
	}
}

// Stored returns the value that e read from a store of keys and values.
func (m *Machine) Stored(e *Event, t types.Type) *Value {
	// It is what the key held before, even if e also writes it.
	before := *e
	before.Verb = Read
	v := m.ColumnOf(&before, ValueColumn, t)
	v.Event = e
	v.NonZero = t == nil || !isBasic(t, types.IsNumeric)
	if t != nil && isBasic(t, types.IsBoolean) {
		return truth
	}
	return v
}
