package libs

import (
	"go/types"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// stored returns what the store gets for v: what it points to, and NULL for a nullable value that is not valid.
func (q *query) stored(v *flow.Value) *flow.Value {
	v = q.Content(v).Unboxed()
	if v.Kind != flow.Struct && v.Kind != flow.Zero || !isNullable(v.Type) {
		return v
	}
	content := q.Content(q.FieldOf(v, v.Type, 0)).Unboxed()
	return q.Narrow(q.Choose(q.Holds(q.Member(v, v.Type, "Valid")), content, flow.NilValue))
}

// isNullable reports whether t is a value and a flag, as sql.NullString and pgtype.Text are.
func isNullable(t types.Type) bool {
	if t == nil {
		return false
	}
	s, ok := t.Underlying().(*types.Struct)
	return ok && s.NumFields() > 1 && s.Field(s.NumFields()-1).Name() == "Valid" && !isRecord(t)
}

// valid returns v as a value of type t, which may be nullable.
func (q *query) valid(v *flow.Value, t types.Type) *flow.Value {
	if !isNullable(t) {
		return v
	}
	p, pointer := q.New(t, flow.ZeroOf(t)), types.NewPointer(t)
	q.SetAt(p, pointer, []int{0}, v)
	q.SetMember(p, pointer, "Valid", flow.Truth(cond.True))
	return q.Load(p)
}
