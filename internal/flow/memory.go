package flow

import (
	"go/types"
	"slices"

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
		// The new cell serves every path, so its value must not be narrowed to this one.
		path := m.Path
		m.Path = cond.True
		c.parts[i] = &cell{
			id: mix(c.id, uint64(i)), typ: partType(t, i), value: m.FieldOf(c.value, t, i),
			parent: c, index: int32(i), owner: m.heap, born: c.born,
		}
		m.Path = path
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
			left--
			m.shareThrough(c, stored)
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

// shareThrough notes that whoever can reach c can now reach what is stored in it.
func (m *Machine) shareThrough(c *cell, stored *Value) {
	if c.root().shared {
		m.Share(stored)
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
