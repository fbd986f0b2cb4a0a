package race

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/schema"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// KeysKnown reports whether all the unique keys of e's table are known.
func KeysKnown(e *flow.Event) bool {
	return e.Store != flow.Database || e.Schema != nil && !e.Schema.Uncertain
}

// collides reports whether two runs of insert both fall under the index, given which of its columns they agree on.
func collides(insert *flow.Event, index *schema.Index, agree func(schema.Part, *flow.Value) bool) bool {
	if !index.Unique && !index.Primary || slices.ContainsFunc(index.Where, func(e *sqltext.Expr) bool { return violates(insert, e) }) {
		return false
	}
	return !slices.ContainsFunc(index.Parts, func(part schema.Part) bool {
		v := valueOf(insert, part.Column)
		switch {
		case v == nil:
			return true
		case v.Kind == flow.Nil:
			return !index.NullsNotDistinct && !part.Computed && insert.Schema.Dialect != schema.MongoDB
		}
		return !v.IsConstant() && !agree(part, v)
	})
}

// valueOf returns what insert leaves in the column, or nil if that differs from row to row.
func valueOf(insert *flow.Event, column string) *flow.Value {
	if set := insert.Assigned(column); set != nil {
		return set.Value
	}
	c := insert.Schema.Column(column)
	switch {
	case column == "_id" || c != nil && c.Generated || flow.IsIdentity(insert, column):
		return nil
	case c == nil || c.Default == nil && !c.NotNull && !insert.Partial:
		return flow.NilValue
	case c.Default != nil && (c.Default.Kind == sqltext.String || c.Default.Kind == sqltext.Number || c.Default.Kind == sqltext.Boolean):
		return literal(c.Default)
	case c.Default != nil && c.Default.Kind == sqltext.Null:
		return flow.NilValue
	case c.Default != nil && c.Default.Kind == sqltext.Func:
		return nil
	}
	// A hook or a trigger must fill it, and most likely alike for both.
	return flow.Term(flow.Zero, "")
}

func literal(e *sqltext.Expr) *flow.Value {
	if e.Kind == sqltext.Boolean {
		return flow.Truth(cond.Of(e.Name == "true"))
	}
	return flow.String(e.Name)
}

// violates reports whether the row that insert writes surely fails one conjunct of a partial index's predicate.
func violates(insert *flow.Event, e *sqltext.Expr) bool {
	op, operands := e.Name, e.Args
	if e.Kind == sqltext.Column {
		op, operands = "is true", []*sqltext.Expr{e}
	}
	if len(operands) == 0 || operands[0].Kind != sqltext.Column {
		return false
	}
	v := valueOf(insert, operands[0].Name)
	if v == nil || !v.IsConstant() || v.Kind == flow.Zero {
		return false
	}
	equals := func(e *sqltext.Expr) bool { return literal(e).Name == v.Name && literal(e).When == v.When }
	known := !slices.ContainsFunc(operands[1:], func(e *sqltext.Expr) bool {
		return e.Kind != sqltext.String && e.Kind != sqltext.Number && e.Kind != sqltext.Boolean
	})
	switch op {
	case "is null":
		return v.Kind != flow.Nil && !v.IsZero()
	case "is not null":
		return v.Kind == flow.Nil
	case "is true":
		return v.IsZero()
	case "not", "is false":
		return !v.IsZero()
	case "=", "in":
		return known && !slices.ContainsFunc(operands[1:], equals) && (v.Kind == flow.Bool) == (operands[1].Kind == sqltext.Boolean)
	case "<>", "not in":
		return known && slices.ContainsFunc(operands[1:], equals)
	}
	return false
}

// Refuser returns the unique key that refuses a second row from insert when two runs have looked up the same thing, or nil.
func Refuser(read, insert *flow.Event) *schema.Index {
	if insert.Schema == nil {
		return nil
	}
	keys := slices.Concat(Keys(read), LookedUp(read, insert))
	agree := func(part schema.Part, v *flow.Value) bool {
		if at := slices.IndexFunc(keys, func(t flow.Test) bool { return t.Column == part.Column }); at >= 0 {
			return part.Folded || !keys[at].Folded || isFolded(v)
		}
		return scopeColumn.MatchString(part.Column) || !v.Has(flow.FromRandom|flow.FromClock|flow.FromSerial) && !slices.ContainsFunc(flow.Sources(v), func(source *flow.Value) bool {
			return source.Has(varying) && !slices.ContainsFunc(keys, func(key flow.Test) bool { return followsFrom(source, key.Value) })
		})
	}
	for i := range insert.Schema.Indexes {
		if index := &insert.Schema.Indexes[i]; collides(insert, index, agree) {
			return index
		}
	}
	return nil
}

func isFolded(v *flow.Value) bool {
	return v.Kind == flow.Result && (v.Name == "ToLower" || v.Name == "ToUpper")
}

// followsFrom reports whether the source is the key, or a column of the stored record that the key is from or names.
func followsFrom(source, key *flow.Value) bool {
	if flow.Overlap([]*flow.Value{source}, flow.Sources(key)) {
		return true
	}
	picks := func(values []*flow.Value, row *flow.Event) bool {
		return row != nil && flow.Overlap(flow.Sources(KeyValues(row)...), values)
	}
	if row := rowOf(source); row != nil {
		ofRecord := func(part *flow.Value) bool { return rowOf(part) != nil && ReadsFrom(key, rowOf(part)) }
		return ReadsFrom(key, row) || picks(flow.Sources(key), row) || slices.ContainsFunc(flow.Sources(KeyValues(row)...), ofRecord)
	}
	// The record was picked by it, and so holds it too.
	return slices.ContainsFunc(flow.Sources(key), func(part *flow.Value) bool { return picks([]*flow.Value{source}, rowOf(part)) })
}
