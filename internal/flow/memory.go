package flow

import (
	"go/types"
	"slices"
	"strconv"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// cell is a variable, or a field or element of one. There is one memory for all paths: a store changes a cell only
// where the current path holds.
type cell struct {
	id      uint64
	typ     types.Type
	value   *Value
	parts   []*cell // made when first addressed
	parent  *cell
	pointer *Value
	owner   *heap
	index   int32
	born    cond.Cond
	// shared says that other requests can reach it.
	shared bool
	// written says that it or a part of it was stored to.
	written bool
}

// heap is a machine's memory. It outlives the machine where later ones start from its values.
type heap struct {
	unknown map[uint64]*cell // what unknown pointers and maps point to
	twins   map[*cell]*cell  // private copies of other heaps' cells
}

func (m *Machine) newCell(t types.Type, v *Value) *cell {
	return &cell{id: m.newID(), typ: t, value: v, owner: m.heap, born: m.Path}
}

func (c *cell) address() *Value {
	if c.pointer == nil {
		c.pointer = &Value{Kind: Pointer, ID: c.id, cell: c, NonZero: true}
	}
	return c.pointer
}

func (c *cell) root() *cell {
	for c.parent != nil {
		c = c.parent
	}
	return c
}

// New returns a pointer to a new variable of type t that holds v.
func (m *Machine) New(t types.Type, v *Value) *Value { return m.newCell(t, v).address() }

// Slot returns a pointer to the one variable of this name for subject, in which a library keeps what changes.
func (m *Machine) Slot(name string, subject, first *Value) *Value {
	c := m.unknownCell(mix(hashText(name), subject.ID), nil, first)
	c.shared = false
	return c.address()
}

func (m *Machine) unknownCell(id uint64, t types.Type, content *Value) *cell {
	c := m.heap.unknown[id]
	if c == nil {
		c = &cell{id: id, typ: t, value: content, owner: m.heap, born: cond.True, shared: content.Has(FromState)}
		m.heap.unknown[id] = c
	}
	return c
}

// cellOf returns what the pointer p, which is no choice, points to. An unknown pointer points to itself.
func (m *Machine) cellOf(p *Value, t types.Type) *cell {
	if p = p.Unboxed(); p.cell != nil {
		return m.own(p.cell)
	}
	return m.unknownCell(p.ID, t, p)
}

func (m *Machine) part(c *cell, t types.Type, i int) *cell {
	if i >= len(c.parts) {
		size := i + 1
		if s, ok := t.Underlying().(*types.Struct); ok {
			size = s.NumFields()
		}
		c.parts = append(c.parts, make([]*cell, size-len(c.parts))...)
	}
	if c.parts[i] == nil {
		c.typ = t
		c.parts[i] = &cell{
			id: mix(c.id, uint64(i)), typ: partType(t, i), value: m.FieldOf(c.value, t, i),
			parent: c, index: int32(i), owner: m.heap, born: c.born,
		}
	}
	return c.parts[i]
}

func partType(t types.Type, i int) types.Type {
	if field := fieldAt(t, i); field != nil {
		return field.Type()
	}
	return Elem(t)
}

// fieldAt returns field i of t, or nil. After an unsafe conversion, a cell can have more parts than its type.
func fieldAt(t types.Type, i int) *types.Var {
	if s, ok := t.Underlying().(*types.Struct); ok && i < s.NumFields() {
		return s.Field(i)
	}
	return nil
}

func (m *Machine) read(c *cell) *Value {
	if c.parts == nil || !c.written {
		return m.Narrow(c.value)
	}
	args := make([]*Value, len(c.parts)+1)
	args[0] = m.Narrow(c.value)
	for i, part := range c.parts {
		if part != nil && part.written {
			args[i+1] = m.read(part)
		}
	}
	m.steps += len(args) / 4
	v := Term(Struct, "", args...)
	v.Type = c.typ
	return v
}

// write stores v in c on the current path, where each of the choices that lead to c holds.
func (m *Machine) write(c *cell, v *Value, choices ...cond.Cond) {
	stored := v
	for _, when := range slices.Backward(choices) {
		stored = m.Choose(when, stored, c.value)
	}
	if m.Path != c.born {
		stored = m.Choose(m.Path, stored, c.value)
	}
	c.value = stored
	for whole := c; whole != nil && !whole.written; whole = whole.parent {
		whole.written = true
	}
	for i, part := range c.parts {
		if part != nil {
			m.write(part, m.FieldOf(v, c.typ, i), choices...)
		}
	}
}

// targets returns what p may be, but for nil.
func (m *Machine) targets(p *Value) []Alternative {
	return slices.DeleteFunc(m.Alternatives(p), func(alt Alternative) bool { return alt.Kind == Nil })
}

// through applies f to each pointer that p may be. A path on which it is nil would have panicked.
func (m *Machine) through(p *Value, f func(*Value) *Value) *Value {
	var done map[*Value]*Value
	var apply func(*Value) *Value
	apply = func(p *Value) *Value {
		switch p = m.Narrow(p); p.Kind {
		case Nil:
			return nil
		case Choice:
		default:
			return f(p)
		}
		if result, ok := done[p]; ok {
			return result
		}
		if m.steps++; done == nil {
			done = map[*Value]*Value{}
		}
		a, b := apply(p.Args[0]), apply(p.Args[1])
		result := b
		if a != nil {
			result = m.like(p, a, b)
		}
		done[p] = result
		return result
	}
	if result := apply(p); result != nil {
		return result
	}
	return m.Unknown(nil, 0)
}

// maxStoreTargets is the most cells that one store changes.
const maxStoreTargets = 24

// change stores what update makes of each cell that p may point to.
func (m *Machine) change(p, stored *Value, update func(*cell) *Value) {
	left := maxStoreTargets
	var visit func(p *Value, choices []cond.Cond)
	visit = func(p *Value, choices []cond.Cond) {
		switch p = m.Narrow(p.Unboxed()); {
		case p.Kind == Nil || left == 0:
		case p.Kind == Choice:
			visit(p.Args[0], append(choices, p.When))
			visit(p.Args[1], append(choices, p.When.Not()))
		default:
			c := m.cellOf(p, nil)
			if left--; c.root().shared {
				m.Share(stored)
			}
			m.write(c, update(c), choices...)
		}
	}
	visit(p, nil)
}

// Load returns what p points to.
func (m *Machine) Load(p *Value) *Value {
	return m.through(p.Unboxed(), func(p *Value) *Value {
		if p = p.Unboxed(); p.Kind == Pointer {
			return m.read(m.own(p.cell))
		}
		if c := m.heap.unknown[p.ID]; c != nil {
			return m.read(c)
		}
		return p
	})
}

// Store makes p point to v.
func (m *Machine) Store(p, v *Value) {
	m.change(p, v, func(*cell) *Value { return v })
}

// Share notes that other requests can now reach what v points to.
func (m *Machine) Share(v *Value) {
	if v = v.Unboxed(); v.cell != nil && v.cell.owner == m.heap {
		v.cell.root().shared = true
	}
}

// IsPrivate reports whether p points to a variable that this run made and kept to itself.
func (m *Machine) IsPrivate(p *Value) bool {
	if p = p.Unboxed(); p.Kind != Pointer || p.cell.owner != m.heap {
		return false
	}
	root := p.cell.root()
	return !root.shared && m.heap.unknown[root.id] == nil
}

// fieldAddress returns the address of field i of the struct of type t that p points to.
func (m *Machine) fieldAddress(p *Value, t types.Type, i int) *Value {
	return m.through(p, func(p *Value) *Value {
		if p.Kind != Pointer && m.isLibraryPart(t, i) {
			return p
		}
		return m.part(m.cellOf(p, t), t, i).address()
	})
}

// isLibraryPart reports whether field i of t is a library's embedded field, which stands for the same object as t.
func (m *Machine) isLibraryPart(t types.Type, i int) bool {
	field := fieldAt(t, i)
	return field != nil && field.Embedded() && !m.Graph.Owns(field.Pkg())
}

// FieldOf returns field or element i of v, a struct or array of type t.
func (m *Machine) FieldOf(v *Value, t types.Type, i int) *Value {
	switch v.Kind {
	case Choice:
		return m.Each(m.Narrow(v), func(v *Value) *Value { return m.FieldOf(v, t, i) })
	case Zero, Nil:
		return ZeroOf(partType(t, i))
	case Struct:
		if i+1 < len(v.Args) && v.Args[i+1] != nil {
			return v.Args[i+1]
		}
		return m.FieldOf(v.Args[0], t, i)
	case Row:
		if column := m.columnOf(v, t, i); column != nil {
			return column
		}
	}
	field := fieldAt(t, i)
	if field == nil {
		return Part(v, strconv.Itoa(i), Elem(t))
	}
	if v.Object != nil {
		if known := v.Object.Field(field.Name()); known != nil {
			return known
		}
	}
	if m.isLibraryPart(t, i) {
		return v
	}
	if m.library.IsUnset(field) {
		return NilValue
	}
	if text := m.Graph.TextIn(field.Origin()); text != nil && v.Has(FromState) {
		return constantOf(text)
	}
	part := Part(v, field.Name(), field.Type())
	part.holder = field.Origin()
	return part
}

// Part returns the unknown part of v that has this name and type.
func Part(v *Value, name string, t types.Type) *Value {
	part := Term(Field, name, v)
	part.Type = t
	return part
}

// Member returns the field of this name in v, a struct or a pointer to one, of type t. It is nil if t has none.
func (m *Machine) Member(v *Value, t types.Type, name string) *Value {
	path := fieldPath(t, name)
	if path == nil {
		return nil
	}
	return m.At(v, t, path)
}

// At returns the field of v, a struct or a pointer to one, of type t, that the indices lead to.
func (m *Machine) At(v *Value, t types.Type, path []int) *Value {
	for _, i := range path {
		if p, ok := t.Underlying().(*types.Pointer); ok {
			v, t = m.Load(m.fieldAddress(v.Unboxed(), p.Elem(), i)), partType(p.Elem(), i)
		} else {
			v, t = m.Narrow(m.FieldOf(v.Unboxed(), t, i)), partType(t, i)
		}
	}
	return v
}

// SetMember stores v in the field of this name, if the struct that p, of type t, points to has one.
func (m *Machine) SetMember(p *Value, t types.Type, name string, v *Value) {
	if path := fieldPath(t, name); path != nil {
		m.SetAt(p, t, path, v)
	}
}

// SetAt stores v in the field that the indices lead to, in the struct that p, of type t, points to.
func (m *Machine) SetAt(p *Value, t types.Type, path []int, v *Value) {
	p, t = p.Unboxed(), Elem(t)
	for _, i := range path {
		if inner, ok := t.Underlying().(*types.Pointer); ok {
			p, t = m.Load(p), inner.Elem()
		}
		p, t = m.fieldAddress(p, t, i), partType(t, i)
	}
	m.Store(p, v)
}

func fieldPath(t types.Type, name string) []int {
	if callgraph.StructOf(t) == nil {
		return nil
	}
	obj, path, _ := types.LookupFieldOrMethod(t, true, nil, name)
	if _, ok := obj.(*types.Var); !ok {
		return nil
	}
	return path
}

const contentDepth = 3

// Content returns v with its pointers, slices and maps replaced by what they hold now, so that its origins are whole.
func (m *Machine) Content(v *Value) *Value { return m.content(v, contentDepth) }

func (m *Machine) content(v *Value, depth int) *Value {
	v = m.Narrow(v)
	if depth == 0 {
		return v
	}
	m.steps++
	switch v.Kind {
	case Boxed:
		if inner := m.content(v.Args[0], depth); inner != v.Args[0] {
			return Box(v.Type, inner)
		}
	case Choice:
		if v.height <= maxContentChoices {
			return m.Each(v, func(v *Value) *Value { return m.content(v, depth) })
		}
	case Pointer:
		// Long-lived objects are known by their address; their content is no part of the request.
		if c := m.own(v.cell); !c.root().shared {
			return m.content(m.read(c), depth-1)
		}
	case List:
		return m.gather(m.Elements(v), depth)
	case Link:
		if isAppend(v) {
			return m.gather(m.Elements(v), depth)
		}
	case Map:
		var pairs []Element
		for _, entry := range m.Entries(v) {
			pairs = append(pairs, Element{Value: Term(Tuple, pairName, entry.Key, m.content(entry.Value, depth-1))})
		}
		return m.gather(pairs, 1)
	case Struct:
		args := slices.Clone(v.Args)
		for i, arg := range args {
			if arg != nil {
				args[i] = m.content(arg, depth-1)
			}
		}
		whole := Term(Struct, "", args...)
		whole.Type = v.Type
		return whole
	case Symbol, Field, Column, Result, Row:
		if c := m.heap.unknown[v.ID]; c != nil && c.written && !c.shared {
			return m.read(c)
		}
	}
	return v
}

const (
	maxContentChoices = 4
	pairName          = "pair"
)

func (m *Machine) gather(elements []Element, depth int) *Value {
	values := make([]*Value, len(elements))
	for i, e := range elements {
		values[i] = m.content(e.Value, depth-1)
	}
	return Term(Result, "elements", values...)
}
