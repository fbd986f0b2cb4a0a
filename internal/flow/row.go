package flow

import (
	"go/types"
	"slices"
)

// Layout tells which column fills each field of a struct.
type Layout interface {
	// Column returns the column of the field that the indices lead to. With no column, nested says that fields
	// further in have some.
	Column(path []int) (name string, nested bool)
}

type rowShape struct {
	Inert
	layout Layout
	path   []int
}

// NewRow returns the row that e read, as a struct with this layout, or a pointer to one.
func (m *Machine) NewRow(e *Event, layout Layout) *Value {
	return &Value{Kind: Row, Event: e, Object: &rowShape{layout: layout}, Origin: FromRow | fromPath, ID: m.newID()}
}

// NewRows returns the slice of all that e read, for each of which element stands.
func (m *Machine) NewRows(e *Event, element *Value) *Value {
	rows := Term(Rows, "", element)
	rows.Event, rows.Origin = e, FromRow|fromPath
	return rows
}

// ColumnOf returns a column of the row that e read.
func (m *Machine) ColumnOf(e *Event, name string, t types.Type) *Value {
	origin := FromRow | fromPath
	if e.Verb == Insert && e.Conflict != Overwrite {
		if set := e.Assigned(name); set != nil {
			return set.Value
		}
		origin |= FromSerial
	}
	test := e.Tested(name)
	return &Value{
		Kind: Column, Event: e, Name: name, Type: t, Origin: origin,
		ID:      mix(mix(m.seed, uint64(e.Seq)), hashText(name)),
		NonZero: IsIdentity(e, name) || test != nil && test.Op == "=" && test.Value != nil && !test.Value.IsConstant(),
	}
}

// IsIdentity reports whether the column is the whole primary key of the table that e goes to.
func IsIdentity(e *Event, column string) bool {
	if e.Schema != nil {
		for _, index := range e.Schema.Indexes {
			if index.Primary && len(index.Parts) == 1 && index.Parts[0].Column == column {
				return true
			}
		}
	}
	return column == "id" || column == "_id"
}

// The names of the columns that stand for the number of rows read, and for a sum over them.
const (
	CountColumn = "count(*)"
	SumColumn   = "sum(*)"
)

// Count returns the number of rows that e read.
func (m *Machine) Count(e *Event) *Value {
	count := m.ColumnOf(e, CountColumn, nil)
	count.NonZero = true
	return m.Choose(m.Hit(e), count, zeroInt)
}

// Affected returns the number of rows that e changed.
func (m *Machine) Affected(e *Event) *Value { return m.Choose(m.Hit(e), Int(1), zeroInt) }

func (m *Machine) columnOf(row *Value, t types.Type, i int) *Value {
	shape := row.Object.(*rowShape)
	path := append(slices.Clip(shape.path), i)
	switch name, nested := shape.layout.Column(path); {
	case name != "":
		return m.ColumnOf(row.Event, name, partType(t, i))
	case nested:
		inner := *row
		inner.Object, inner.ID = &rowShape{layout: shape.layout, path: path}, mix(row.ID, uint64(i))
		return &inner
	}
	return nil
}
