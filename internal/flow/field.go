package flow

import (
	"go/types"
	"strconv"

	"github.com/idemlint/idemlint/internal/callgraph"
)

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
		if v = m.Narrow(v); v.Kind != Choice {
			return m.FieldOf(v, t, i)
		}
		return m.Throughout(v, func(v *Value, again func(*Value) *Value) *Value {
			if v.Kind == Struct && (i+1 >= len(v.Args) || v.Args[i+1] == nil) {
				return again(m.Narrow(v.Args[0]))
			}
			return m.FieldOf(v, t, i)
		})
	case Zero, Nil:
		if part := partType(t, i); part != nil {
			return ZeroOf(part)
		}
		return v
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
