package libs

import (
	"go/types"
	"slices"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// layout implements flow.Layout for a model.
type layout struct {
	model *orm.Model
	// byPosition names the fields in order, where a scan goes by position.
	byPosition []output
	aliases    []output
	narrowed   bool // no column is read but the aliases
}

func (l *layout) Column(path []int) (name string, nested bool) {
	if l.byPosition != nil {
		if len(path) == 1 && path[0] < len(l.byPosition) {
			return l.byPosition[path[0]].column, false
		}
		return "", false
	}
	for _, field := range l.model.Fields {
		if slices.Equal(field.Path, path) {
			for _, o := range l.aliases {
				if o.alias == field.Column {
					return o.column, false
				}
			}
			if l.narrowed && !slices.ContainsFunc(l.aliases, func(o output) bool { return o.column == field.Column || o.column == unspaced(field.Column) }) {
				return "", false
			}
			return field.Column, false
		}
		nested = nested || len(field.Path) > len(path) && slices.Equal(field.Path[:len(path)], path)
	}
	return "", nested
}

// isRecord reports whether t is a struct that holds a row, and not one value such as a time or a decimal.
func isRecord(t types.Type) bool {
	s := callgraph.StructOf(t)
	if s == nil || callgraph.IsType(t, "time", "Time") {
		return false
	}
	scanner, _, _ := types.LookupFieldOrMethod(t, true, nil, "Scan")
	return scanner == nil && s.NumFields() > 0 && slices.ContainsFunc(slices.Collect(s.Fields()), (*types.Var).Exported)
}

// one returns one row of the result as a value of type t.
func (q *query) one(t types.Type) *flow.Value {
	if t != nil && !q.unread && isMapType(t) {
		if isRecord(flow.Elem(t)) {
			q.Many = true
			return q.NewRows(&q.Event, q.one(flow.Elem(t)))
		}
		if len(q.outputs) != 1 {
			return q.NewRow(&q.Event, &layout{byPosition: []output{}})
		}
	}
	if t == nil || q.unread || !isRecord(t) {
		return q.output(0, t)
	}
	var columns flow.Layout
	switch model := q.library.mapper.Of(q.style, t); {
	case q.ownLayout != nil:
		columns = q.ownLayout(callgraph.StructOf(t))
	case model != nil:
		columns = &layout{model: model, aliases: q.outputs, narrowed: q.narrowed && len(q.outputs) > 0}
	default:
		return q.Unknown(t, flow.FromRow)
	}
	return q.withRelations(q.NewRow(&q.Event, columns), t)
}

func isList(t types.Type) bool {
	slice, ok := t.Underlying().(*types.Slice)
	return ok && !types.Identical(slice.Elem(), types.Typ[types.Byte])
}

// all returns the result as a value of type t: a slice of rows, or one row.
func (q *query) all(t types.Type) *flow.Value {
	if t == nil || !isList(t) {
		return q.one(t)
	}
	q.Many = true
	if q.unread {
		return q.Unknown(t, flow.FromState)
	}
	return q.NewRows(&q.Event, q.one(flow.Elem(t)))
}

// pointee returns the type that dest, a pointer in an interface, points to; or nil.
func pointee(dest *flow.Value) types.Type {
	if dest.Kind == flow.Boxed {
		if p, ok := dest.Type.Underlying().(*types.Pointer); ok {
			return p.Elem()
		}
	}
	return nil
}

// into fills dest with the result, and reports whether it takes a list.
func (q *query) into(dest *flow.Value) (list bool) {
	dest = q.Narrow(dest)
	t := pointee(dest)
	if t == nil {
		return false
	}
	filled := q.yields()
	if list = isList(t); list {
		filled = cond.True
	}
	q.Only(filled, func() { q.Machine.Store(dest, q.all(t)) })
	return list
}

// intoAny fills one destination with the result, or several with its columns. It reports whether they take a list.
func (q *query) intoAny(dests []*flow.Value) (list bool) {
	if len(dests) > 1 {
		q.intoColumns(dests)
		return false
	}
	return q.into(first(dests))
}

// intoColumns fills one destination for each column.
func (q *query) intoColumns(dests []*flow.Value) {
	q.Only(q.yields(), func() {
		for i, dest := range dests {
			if dest.Unboxed().Kind == flow.Pointer {
				q.Machine.Store(dest, q.output(i, pointee(dest)))
			}
		}
	})
}

// result is what a statement hands back: a row, a cursor, or a count of the rows that it changed.
type result struct {
	flow.Outcome
	*query
	cursor bool
}

func (q *query) result(t types.Type, cursor bool) *flow.Value {
	return q.Wrap(&result{query: q, cursor: cursor}, t)
}

// Field implements flow.Object.
func (r *result) Field(name string) *flow.Value {
	if r.driver == viaMongo {
		return r.mongoCount(name)
	}
	return nil
}

// Method implements flow.Object.
func (r *result) Method(c *flow.Call) *flow.Value {
	err := r.rowErr
	if r.cursor {
		err = func() *flow.Value { return flow.NilValue }
	}
	switch c.Name() {
	case "Scan", "ScanVal":
		r.intoColumns(c.Spread())
		return c.Return(err())
	case "StructScan", "ScanStruct", "Decode", "All", "MapScan":
		r.into(first(c.Spread()))
		return c.Return(err())
	case "Next":
		r.Many = r.Many || c.Here().Loop != r.Loop
		return flow.Truth(r.yields())
	case "RowsAffected", "RowsReturned":
		return c.Return(flow.NilValue, r.affected())
	case "LastInsertId":
		return c.Return(flow.NilValue, r.ColumnOf(&r.Event, "id", c.ResultType(0)))
	case "Err":
		if r.driver == viaMongo && !r.cursor {
			return r.rowErr()
		}
		return r.err()
	case "Close":
		return c.Return(flow.NilValue)
	}
	return nil
}

// resultOf returns the result behind v, or nil.
func resultOf(m *flow.Machine, v *flow.Value) *result {
	for _, alt := range m.Alternatives(v) {
		if r, ok := alt.Unboxed().Object.(*result); ok {
			return r
		}
	}
	return nil
}
