package flow

import (
	"go/token"

	"golang.org/x/tools/go/ssa"
)

// Loads and stores. Most addresses of fields and elements serve just one, and then lead straight to their cell.

// isFleeting reports whether v is an address that serves one load or store, in its own block.
func isFleeting(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.FieldAddr:
	case *ssa.IndexAddr:
		if _, constant := v.Index.(*ssa.Const); !constant {
			return false
		}
	default:
		return false
	}
	uses := *v.Referrers()
	if len(uses) != 1 || uses[0].Block() != v.(ssa.Instruction).Block() {
		return false
	}
	switch use := uses[0].(type) {
	case *ssa.UnOp:
		return use.Op == token.MUL
	case *ssa.Store:
		return use.Addr == v
	}
	return false
}

// locate returns the one cell that a fleeting address surely leads to, or else the address as a value.
func (m *Machine) locate(address ssa.Value) (*cell, *Value) {
	switch at := address.(type) {
	case *ssa.FieldAddr:
		if m.frame.code.operands.of(at).register != noRegister {
			break
		}
		p, t := m.Narrow(m.get(at.X)), Elem(at.X.Type())
		if p.Kind == Choice || p.Kind == Nil || p.Kind != Pointer && m.isLibraryPart(t, at.Field) {
			return nil, m.fieldAddress(p, t, at.Field)
		}
		return m.part(m.cellOf(p, t), t, at.Field), nil
	case *ssa.IndexAddr:
		if m.frame.code.operands.of(at).register != noRegister {
			break
		}
		if array, i := m.listedElement(at); array != nil {
			return m.part(array, array.typ, i), nil
		}
		return nil, m.evaluate(at)
	}
	return nil, m.get(address)
}

// listedElement returns the array and the index, if the address is of an element of an array whose elements are told apart.
func (m *Machine) listedElement(at *ssa.IndexAddr) (array *cell, index int) {
	array, length := m.arrayAt(m.get(at.X), at.X.Type())
	if i, known := m.get(at.Index).Int(); known && i >= 0 && i < length {
		return array, i
	}
	return nil, 0
}

func (m *Machine) load(address ssa.Value) *Value {
	c, p := m.locate(address)
	if c == nil {
		return m.Load(p)
	}
	return m.read(c)
}

func (m *Machine) store(instr *ssa.Store) {
	c, p := m.locate(instr.Addr)
	v := m.get(instr.Val)
	if c == nil {
		m.Store(p, v)
		m.storeSomewhere(instr)
		return
	}
	m.shareThrough(c, v)
	m.write(c, v)
}

// storeSomewhere follows a store at an unknown index among elements that are told apart: each may be the one.
// A loop's one turn stands for all, so a store at its counter fills those that are still blank.
func (m *Machine) storeSomewhere(store *ssa.Store) {
	at, ok := store.Addr.(*ssa.IndexAddr)
	if !ok {
		return
	}
	index := m.Narrow(m.get(at.Index))
	if index.IsConstant() {
		return
	}
	slice, v := m.Narrow(m.sliceOf(m.get(at.X), at.X.Type())), m.get(store.Val)
	length, _ := slice.length()
	for i := range min(length, maxJoined) {
		element := m.elementAddress(slice, smallInts[i])
		if old := m.Load(element); index.Has(FromLoop) && old.IsZero() {
			m.Store(element, v)
		} else {
			m.Store(element, m.Either(v, old))
		}
	}
}
