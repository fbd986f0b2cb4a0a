package libs

import (
	"go/types"
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
)

// relation is an association that a read loads along with its rows. It is a read of its own, of another table.
type relation struct {
	// fields names the way from the row to where the related rows are put.
	fields []string
	// read makes the access for a row, a pointer of type t. It returns nil if the relation is not understood.
	read func(row *flow.Value, t types.Type) *query
}

// maxRelationDepth bounds the relations of relations. A table may refer to itself, and its options may ask for that again.
const maxRelationDepth = 3

type loadingRelations struct {
	flow.Inert
	depth int
}

// withRelations returns a row of type t with its associations filled.
func (q *query) withRelations(row *flow.Value, t types.Type) *flow.Value {
	if len(q.relations) > 0 && !flow.IsPointer(t) {
		return q.Load(q.withRelations(q.New(t, row), types.NewPointer(t)))
	}
	loading := flow.State[loadingRelations](q.Machine)
	if loading.depth >= maxRelationDepth {
		return row
	}
	loading.depth++
	defer func() { loading.depth-- }()
	for i, r := range q.relations {
		// Branches of the code may each ask for the same relation.
		if slices.ContainsFunc(q.relations[:i], func(earlier relation) bool { return slices.Equal(earlier.fields, r.fields) }) {
			continue
		}
		path, held := fieldNamed(t, r.fields)
		var related *query
		if held != nil {
			q.Only(q.yields(), func() { related = r.read(row, t) })
		}
		if related == nil {
			continue
		}
		value := related.all(held)
		if !isList(held) {
			value = q.Choose(related.Missed, flow.ZeroOf(held), value)
		}
		q.SetAt(row, t, path, value)
	}
	return row
}

// fieldNamed returns the indices and the type of the field that the names lead to, or nothing.
func fieldNamed(t types.Type, names []string) (path []int, held types.Type) {
	for _, name := range names {
		obj, indices, _ := types.LookupFieldOrMethod(t, true, nil, name)
		field, ok := obj.(*types.Var)
		if !ok {
			return nil, nil
		}
		path, t = append(path, indices...), field.Type()
	}
	return path, t
}

// foreignColumn names a column of another table, which goes by the name of a join or an association.
func foreignColumn(table, column string) string { return table + "/" + column }
