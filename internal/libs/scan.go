package libs

import (
	"go/types"
	"slices"
	"strings"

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
	if t == nil || q.unread || !isRecord(t) {
		return q.output(0, t)
	}
	if model := q.library.mapper.Of(q.style, t); model != nil {
		return q.NewRow(&q.Event, &layout{model: model, aliases: q.outputs})
	}
	return q.Unknown(t, flow.FromRow)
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

// intoColumns fills one destination for each column.
func (q *query) intoColumns(dests []*flow.Value) {
	q.Only(q.yields(), func() {
		for i, dest := range dests {
			// pq.Array and its like wrap the destination.
			if dest.Unboxed().Kind == flow.Pointer {
				q.Machine.Store(dest, q.output(i, pointee(dest)))
			}
		}
	})
}

// result is what a statement hands back: a row, a cursor, or a count of the rows that it changed.
type result struct {
	flow.Inert
	*query
	cursor bool
}

func (q *query) result(t types.Type, cursor bool) *flow.Value {
	return q.Wrap(&result{query: q, cursor: cursor}, t)
}

// Field implements flow.Object, for the results of GORM and MongoDB.
func (r *result) Field(name string) *flow.Value {
	switch name {
	case "RowsAffected", "MatchedCount", "ModifiedCount", "DeletedCount":
		return r.affected()
	case "UpsertedCount":
		return r.Affected(&r.Event)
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
	case "RowsAffected":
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

// record is a struct of the module's, as an ORM sees it.
type record struct {
	*orm.Model
	value *flow.Value
	typ   types.Type
	many  bool
}

// recordOf returns the record in v, an interface's value, or nil. Of a slice it takes one element.
func (q *query) recordOf(v *flow.Value) *record {
	if v == nil {
		return nil
	}
	if v = q.Narrow(v); v.Kind == flow.Choice {
		v = q.Alternatives(v)[0].Value
	}
	if v.Kind != flow.Boxed {
		return nil
	}
	r := &record{Model: q.library.mapper.Of(q.style, v.Type), value: v.Args[0], typ: v.Type}
	if r.Model == nil {
		return nil
	}
	for callgraph.StructOf(r.typ) == nil && flow.Elem(r.typ) != nil {
		if isList(r.typ) {
			elements := q.Elements(r.value)
			r.value, r.many = flow.NilValue, true
			if len(elements) > 0 {
				r.value = elements[len(elements)-1].Value
			}
		} else {
			r.value = q.Load(r.value)
		}
		r.typ = flow.Elem(r.typ)
	}
	if !isRecord(r.typ) {
		return nil
	}
	return r
}

func (q *query) isBlank(r *record) bool { return r == nil || q.Narrow(r.value).Kind == flow.Nil }

// fields calls visit for each stored field of r.
func (q *query) fields(r *record, visit func(orm.Field, *flow.Value)) {
	if q.isBlank(r) {
		return
	}
	for _, field := range r.Fields {
		visit(field, q.At(r.value, r.typ, field.Path))
	}
}

// isImplicit reports whether v is a field of a struct that is not known, and so may well be unset.
func isImplicit(r *record, v *flow.Value) bool {
	return v.Kind == flow.Field && r.value.Unboxed().Kind != flow.Pointer && r.value.Unboxed().Kind != flow.Struct
}

// whereLike tests each field of r that is set.
func (q *query) whereLike(r *record) {
	maybe := q.maybe
	q.fields(r, func(field orm.Field, v *flow.Value) {
		if !v.IsZero() {
			q.maybe = maybe || isImplicit(r, v) && !field.Primary
			q.where(field.Column, "=", v)
		}
	})
	q.maybe = maybe
}

// wherePrimary tests the primary key of r, where that is set.
func (q *query) wherePrimary(r *record) {
	q.fields(r, func(field orm.Field, v *flow.Value) {
		if field.Primary && !v.IsZero() && !r.many && q.Tested(field.Column) == nil {
			q.where(field.Column, "=", v)
		}
	})
}

func (r *record) primaryColumn() string {
	if r != nil {
		for _, field := range r.Fields {
			if field.Primary {
				return field.Column
			}
		}
	}
	return "id"
}

// columnChoice says which fields of a record a write takes.
type columnChoice struct {
	only, except []string
	skipZero     bool
}

// setFrom writes the chosen fields of r.
func (q *query) setFrom(r *record, choice columnChoice) {
	everything := slices.Contains(choice.only, "*")
	q.WholeRow = q.Verb == flow.Update && (len(choice.only) == 0 || everything)
	q.fields(r, func(field orm.Field, v *flow.Value) {
		// A column may be named as its field is.
		named := func(name string) bool { return name == field.Column || name == unspaced(field.Column) }
		chosen := everything || slices.ContainsFunc(choice.only, named)
		switch {
		case slices.ContainsFunc(choice.except, named), len(choice.only) > 0 && !chosen:
		case q.Verb == flow.Update && field.Version:
			q.where(field.Column, "=", v)
			q.set(field.Column, flow.Int(1), +1)
		case q.Verb == flow.Update && field.Primary:
		case v.IsZero() && (choice.skipZero && !chosen || q.Verb == flow.Insert && (field.Auto || field.OmitZero || field.Primary || field.SoftDelete)):
		default:
			q.set(field.Column, v, 0)
			if q.Verb == flow.Insert && field.Primary && mayBeMadeUp(r, field, v) {
				q.Sets[len(q.Sets)-1].Maybe = true
			}
		}
	})
}

// mayBeMadeUp reports whether a key that the code did not set, in a struct that came from elsewhere, may be left for
// the store or a hook to make.
func mayBeMadeUp(r *record, field orm.Field, v *flow.Value) bool {
	if v.Kind != flow.Field || v.Args[0].Type != nil && callgraph.Named(v.Args[0].Type) != callgraph.Named(r.typ) {
		return false
	}
	for _, hook := range []string{"BeforeCreate", "BeforeSave", "BeforeInsert", "BeforeAppendModel"} {
		if method, _, _ := types.LookupFieldOrMethod(r.typ, true, nil, hook); method != nil {
			return true
		}
	}
	return field.Auto || field.OmitZero || strings.Contains(callgraph.StructOf(r.typ).Tag(field.Path[0]), `json:"-"`)
}

func unspaced(column string) string {
	return string(slices.DeleteFunc([]byte(column), func(b byte) bool { return b == '_' }))
}

// fillKey gives a record that was inserted the key that the store made for it.
func (q *query) fillKey(r *record) {
	if q.isBlank(r) || r.many || q.unread || flow.Elem(r.typ) == nil {
		return
	}
	for _, field := range r.Fields {
		if field.Primary && q.Assigned(field.Column) == nil {
			q.Only(q.Hit(&q.Event), func() { q.SetAt(r.value, r.typ, field.Path, q.ColumnOf(&q.Event, field.Column, nil)) })
		}
	}
}
