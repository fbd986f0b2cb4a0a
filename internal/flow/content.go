package flow

import "slices"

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
