package flow

import (
	"go/types"
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
)

const (
	appendName = "append"
	spreadName = "append..."
	entryName  = "entry"
	// maxElements is the longest array whose elements are told apart.
	maxElements = 512
)

func isAppend(v *Value) bool { return v.Kind == Link && (v.Name == appendName || v.Name == spreadName) }

// Element is a member of a slice.
type Element struct {
	Value  *Value
	Path   cond.Cond
	Always bool // it is there on every path to here
	Many   bool // it stands for any number of members
}

// Elements returns the members of the slice v, in order.
func (m *Machine) Elements(v *Value) []Element {
	roots, steps := m.Chain(v)
	var elements []Element
	for _, root := range roots {
		always := root.Path == cond.True
		if n, known := root.length(); known {
			for i := range n {
				c := m.own(root.cell)
				elements = append(elements, Element{Value: m.read(m.part(c, c.typ, i)), Path: root.Path, Always: always})
			}
		} else {
			elements = append(elements, Element{Value: m.anyElement(root.Value), Path: root.Path, Always: always, Many: true})
		}
	}
	for _, step := range steps {
		for _, arg := range step.Args {
			elements = append(elements, Element{Value: arg, Path: step.Path, Always: step.Always, Many: step.Name == spreadName || arg.Has(FromLoop)})
		}
	}
	return elements
}

// length returns the length of a slice whose elements are told apart.
func (v *Value) length() (int, bool) {
	switch v.Kind {
	case Nil:
		return 0, true
	case List:
		return v.Args[0].Int()
	}
	return 0, false
}

// anyElement returns the one element that stands for all of a slice of unknown length.
func (m *Machine) anyElement(v *Value) *Value { return m.read(m.elementCell(v)) }

func (m *Machine) elementCell(v *Value) *cell {
	switch v.Kind {
	case List:
		c := m.own(v.cell)
		return m.part(c, c.typ, 0)
	case Rows:
		return m.unknownCell(mix(v.ID, 1), nil, v.Args[0])
	}
	return m.unknownCell(mix(v.ID, 1), nil, Part(v, "[]", Elem(v.Type)))
}

// NewList returns a slice of the values.
func (m *Machine) NewList(values ...*Value) *Value {
	array := m.newCell(types.NewArray(types.NewInterfaceType(nil, nil), int64(len(values))), NilValue)
	for i, v := range values {
		m.write(m.part(array, array.typ, i), v)
	}
	return list(array, Int(len(values)))
}

// ListOf returns a slice of the given length, for all of whose elements one stands.
func (m *Machine) ListOf(element, length *Value) *Value {
	return list(m.NewList(element).cell, length)
}

// makeSlice forgets a length that is too great to tell the elements apart.
func (m *Machine) makeSlice(t types.Type, length *Value) *Value {
	if n, known := length.Int(); known && n > maxElements {
		length = Term(Result, "len", length)
		length.NonZero = true
	}
	return list(m.newCell(t, NilValue), length)
}

func list(array *cell, length *Value) *Value {
	v := newValue(List, length)
	v.cell, v.Origin, v.ID = array, length.Origin, mix(array.id, length.ID)
	return v
}

func (m *Machine) appendTo(slice, more *Value) *Value {
	for _, e := range m.Elements(more) {
		name := appendName
		if e.Many {
			name = spreadName
		}
		longer := Then(slice, name, e.Value)
		if !e.Always {
			longer = m.Choose(e.Path, longer, slice)
		}
		slice = longer
	}
	return slice
}

// Len returns the length of a slice, map or string.
func (m *Machine) Len(v *Value) *Value {
	return m.Each(m.Narrow(v), func(v *Value) *Value {
		if text, ok := v.Text(); ok {
			return Int(len(text))
		}
		length := Term(Result, "len", v)
		switch v.Kind {
		case Nil:
			return zeroInt
		case List:
			return v.Args[0]
		case Rows:
			return m.Count(v.Event)
		case Map:
			return m.Len(m.read(m.own(v.cell)))
		case Row:
			length.NonZero = true
		case Link:
			length.NonZero = v.Name != spreadName
			if n, exact := exactLength(v); exact {
				return Int(n)
			}
		}
		return length
	})
}

func exactLength(v *Value) (int, bool) {
	added := 0
	for ; v.Kind == Link && v.Name == appendName; v = v.Args[0] {
		added++
	}
	n, known := v.length()
	return n + added, known
}

// elementAddress returns the address of slice[index].
func (m *Machine) elementAddress(slice, index *Value) *Value {
	i, constant := m.Narrow(index).Int()
	slice = m.Narrow(slice)
	n, known := slice.length()
	if known && constant && i >= 0 && i < n {
		c := m.own(slice.cell)
		return m.part(c, c.typ, i).address()
	}
	if !known && slice.Kind != Choice && slice.Kind != Link {
		return m.elementCell(slice).address()
	}
	elements := m.Elements(slice)
	if n, exact := exactLength(slice); exact && constant && i >= 0 && i < n {
		elements = elements[i : i+1]
	}
	id := mix(slice.ID, index.ID)
	if c := m.heap.unknown[id]; c != nil {
		return c.address()
	}
	return m.unknownCell(id, nil, m.oneOf(elements, slice)).address()
}

const maxJoined = 24

// oneOf returns a value that may be any of the elements.
func (m *Machine) oneOf(elements []Element, whole *Value) *Value {
	if len(elements) == 0 || len(elements) > maxJoined {
		return Part(whole, "[]", nil)
	}
	joined, present := elements[0].Value, elements[0].Path
	for _, e := range elements[1:] {
		chosen := e.Path
		if m.Meets(present, e.Path) {
			chosen = m.Toss()
		}
		joined, present = m.Choose(chosen, e.Value, joined), m.Or(present, e.Path)
	}
	return joined
}

// Entry is a key of a map, with its value.
type Entry struct {
	Key, Value *Value
	Path       cond.Cond
	Always     bool
}

// NewMap returns an empty map.
func (m *Machine) NewMap() *Value {
	c := m.newCell(nil, NilValue)
	return &Value{Kind: Map, cell: c, ID: c.id, NonZero: true}
}

// Entries returns what was put in the map v, oldest first.
func (m *Machine) Entries(v *Value) []Entry {
	entries, _ := m.entries(v)
	return entries
}

// entries also returns the unknown map that v started as, if any.
func (m *Machine) entries(v *Value) (entries []Entry, unknown *Value) {
	roots, steps := m.Chain(m.through(v.Unboxed(), func(v *Value) *Value { return m.read(m.cellOf(v, nil)) }))
	for _, step := range steps {
		if step.Name == entryName {
			entries = append(entries, Entry{step.Args[0], step.Args[1], step.Path, step.Always})
		}
	}
	for _, root := range roots {
		if root.Kind != Nil {
			unknown = root.Value
		}
	}
	return entries, unknown
}

// Put sets a key of the map v.
func (m *Machine) Put(v, key, value *Value) {
	m.change(v, value, func(c *cell) *Value { return Then(m.read(c), entryName, key, value) })
}

// Get returns the value of a key in the map v, whose values are of type t, and where it is present.
func (m *Machine) Get(v, key *Value, t types.Type) (*Value, cond.Cond) {
	if v = m.Narrow(v); v.Kind == Nil {
		return ZeroOf(t), cond.False
	}
	// It is one of the maps in a table, such as that of the states that each state may go to.
	if v.Kind == Choice && v.height <= maxJoined && v.Args[0].Kind == Map && !key.IsConstant() {
		first, inFirst := m.Get(v.Args[0], key, t)
		other, inOther := m.Get(v.Args[1], key, t)
		return m.Choose(v.When, first, other), m.If(v.When, inFirst, inOther)
	}
	key = m.Narrow(key)
	if name, constant := key.Text(); constant {
		if row, found := rowOrNil(v); row != nil {
			column := m.ColumnOf(row.Event, name, t)
			return m.Choose(found, column, ZeroOf(t)), m.And(found, m.Holds(Term(Result, "has", column)))
		}
	}
	if found := m.lookUpConstant(v, key); found != nil {
		return found, cond.True
	}
	var entries []Entry
	unknown := v
	m.untangle(v, maxNilWork, func() { entries, unknown = m.entries(v) })
	if !key.IsConstant() && len(entries) > maxJoined {
		entries, unknown = nil, v
	}
	value, present := ZeroOf(t), cond.False
	if unknown != nil {
		value = Term(Field, "[]", unknown, key)
		value.Type = t
		present = m.Holds(Term(Result, "has", value))
	}
	if key.Kind == Choice {
		defer m.fanOut()()
	}
	for i, e := range entries {
		hit := cond.False
		switch {
		case key.IsConstant() || e.Key.IsConstant() || key.ID == e.Key.ID:
			hit = m.Equal(key, e.Key)
		case i >= len(entries)-maxFan:
			hit = m.Toss()
		}
		if !e.Always {
			hit = m.And(hit, e.Path)
		}
		value, present = m.Choose(hit, e.Value, value), m.Or(present, hit)
	}
	return value, present
}

// rowOrNil returns the row that v is wherever it is not nil, and where that is; or nil.
func rowOrNil(v *Value) (*Value, cond.Cond) {
	switch {
	case v.Kind == Row:
		return v, cond.True
	case v.Kind == Choice && v.Args[0].Kind == Row && v.Args[1].Kind == Nil:
		return v.Args[0], v.When
	case v.Kind == Choice && v.Args[1].Kind == Row && v.Args[0].Kind == Nil:
		return v.Args[1], v.When.Not()
	}
	return nil, cond.False
}

// lookUpConstant is the quick way into a table that is the same on every path. It returns nil for any other.
func (m *Machine) lookUpConstant(v, key *Value) *Value {
	if v.Kind != Map || key.Kind != Const {
		return nil
	}
	for link := m.own(v.cell).value; link.Kind == Link && link.Args[1].Kind == Const; link = link.Args[0] {
		if link.Args[1].ID == key.ID {
			return link.Args[2]
		}
	}
	return nil
}

// cursor is the state of a range over a map or string.
type cursor struct {
	Inert
	over    *Value
	entries []Entry
	exact   bool // entries is the whole map, and each turn takes the next
}

func (m *Machine) newCursor(over *Value) *Value {
	c := &cursor{over: m.Narrow(over)}
	if c.over.Kind != Nil {
		var unknown *Value
		if c.entries, unknown = m.entries(c.over); unknown != nil {
			c.entries = append(c.entries, Entry{Key: Part(unknown, "key", nil), Value: Part(unknown, "[]", nil), Path: cond.True})
		}
	}
	c.exact = len(c.entries) <= maxTurns && !slices.ContainsFunc(c.entries, func(e Entry) bool { return !e.Always || !e.Key.IsConstant() })
	return m.Wrap(c, nil)
}

// next returns the tuple (ok, key, value).
func (c *cursor) next(m *Machine) *Value {
	if len(c.entries) == 0 {
		return Term(Tuple, "", untruth, NilValue, NilValue)
	}
	if c.exact {
		e := c.entries[0]
		c.entries = c.entries[1:]
		return Term(Tuple, "", truth, e.Key, e.Value)
	}
	pairs := make([]Element, len(c.entries))
	for i, e := range c.entries {
		pairs[i] = Element{Value: Term(Tuple, "", e.Key, e.Value), Path: e.Path}
	}
	pair := m.oneOf(pairs[:min(len(pairs), maxJoined)], c.over)
	return Term(Tuple, "", Truth(m.Equal(m.Len(c.over), zeroInt).Not()), pair.Args[0], pair.Args[1])
}
