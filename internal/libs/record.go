package libs

import (
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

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
		visit(field, q.fieldOf(r, field))
	}
}

// fieldOf returns a field of r. One in an embedded struct that is nil counts as zero.
func (q *query) fieldOf(r *record, field orm.Field) *flow.Value {
	for depth := 1; depth < len(field.Path); depth++ {
		if q.At(r.value, r.typ, field.Path[:depth]).Kind == flow.Nil {
			return flow.ZeroOf(field.Var.Type())
		}
	}
	return q.At(r.value, r.typ, field.Path)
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
		case v.IsZero() && choice.skipZero && !chosen:
		case v.IsZero() && q.Verb == flow.Insert && (field.Auto || field.OmitZero || field.Primary || field.SoftDelete):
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

func unspaced(column string) string { return strings.ReplaceAll(column, "_", "") }

// fillKey gives a record that was inserted the key that the store made for it.
func (q *query) fillKey(r *record) { q.fill(r, func(field orm.Field) bool { return field.Primary }) }

// fill gives a record that was inserted what the store made for those of the chosen fields that it was not given.
func (q *query) fill(r *record, chosen func(orm.Field) bool) {
	if q.isBlank(r) || r.many || q.unread || flow.Elem(r.typ) == nil {
		return
	}
	for _, field := range r.Fields {
		if chosen(field) && q.Assigned(field.Column) == nil {
			q.Only(q.Hit(&q.Event), func() { q.setField(r, field, q.ColumnOf(&q.Event, field.Column, nil)) })
		}
	}
}

// setField stores v in a field of r, and first makes the embedded struct that it is in, if that is nil.
func (q *query) setField(r *record, field orm.Field, v *flow.Value) {
	if outer := field.Path[:1]; len(field.Path) > 1 && q.At(r.value, r.typ, outer).Kind == flow.Nil {
		embedded := flow.Elem(callgraph.StructOf(r.typ).Field(outer[0]).Type())
		q.SetAt(r.value, r.typ, outer, q.New(embedded, flow.ZeroOf(embedded)))
	}
	q.SetAt(r.value, r.typ, field.Path, v)
}

// whereColumns tests the named columns of r.
func (q *query) whereColumns(r *record, columns ...string) {
	q.fields(r, func(field orm.Field, v *flow.Value) {
		if slices.Contains(columns, field.Column) {
			q.where(field.Column, "=", v)
		}
	})
}
