package race

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// Whether a write makes the row that a read was looking for.

// Records reports whether insert writes a row that read, had it come later, would have found by its key.
func Records(read, insert *flow.Event) bool { return !read.Sums && Matches(read, insert) }

// RecordsInTheEnd is like Records, for a row that the run may go on to put in the state that read looks for.
func (s *Study) RecordsInTheEnd(read, insert *flow.Event) bool {
	if Records(read, insert) {
		return true
	}
	if insert.Verb != flow.Insert || read.Store != flow.Database {
		return false
	}
	early := *read
	early.Tests = slices.DeleteFunc(slices.Clone(read.Tests), func(test flow.Test) bool {
		return IsStateTest(test) && slices.ContainsFunc(s.Events[insert.Seq:], func(update *flow.Event) bool {
			set := update.Assigned(test.Column)
			return update.Verb == flow.Update && SameTable(update, insert) && set != nil && s.Together(insert, update) != cond.False &&
				slices.ContainsFunc(s.Alternatives(set.Value), func(alt flow.Alternative) bool { return alt.Unboxed().IsConstant() && !Fails(test, alt.Unboxed()) })
		})
	})
	return len(early.Tests) < len(read.Tests) && Records(&early, insert)
}

// Matches reports whether the row that insert writes meets read's conditions, by way of a key that they share.
func Matches(read, insert *flow.Event) bool {
	if insert.Verb != flow.Insert || !SameTable(read, insert) {
		return false
	}
	if read.Store != flow.Database {
		return !read.Key.Has(flow.FromRandom)
	}
	keys, matched := Columns(LookedUp(read, insert)), false
	for _, test := range read.Tests {
		set := insert.Assigned(test.Column)
		switch isKey := slices.Contains(keys, test.Column) && isKeyTest(test); {
		case set == nil && isKey:
			return false
		case set == nil || !isKey && test.Maybe:
		case !isKey && Fails(test, set.Value):
			return false
		case !isKey:
			matched = matched || test.Op == "=" && len(keys) == 0 && set.Value.ID == test.Value.ID
		case test.Value.Has(flow.FromRandom) && !test.Value.Has(varying) || !flow.Shares(test.Value, set.Value):
			return false
		default:
			matched = true
		}
	}
	return matched
}

// Completes returns a column by whose change the update makes its row one that read, had it come later, would have
// found; or "".
func Completes(read, update *flow.Event) string {
	if update.Verb != flow.Update || read.Store != flow.Database || !SameTable(read, update) || len(OwnKeys(read)) == 0 {
		return ""
	}
	changed := ""
	for _, test := range read.Tests {
		switch set := update.Assigned(test.Column); {
		case test.Op != "=" || test.Maybe:
		case set != nil && !set.IsCarried():
			if !flow.Shares(test.Value, set.Value) {
				return ""
			}
			changed = test.Column
		case slices.Contains(Columns(OwnKeys(read)), test.Column) && !isOfWrittenRow(test.Value, update):
			return ""
		}
	}
	return changed
}

// isOfWrittenRow reports whether v is the key by which the update picks its row, or another part of the same record.
func isOfWrittenRow(v *flow.Value, update *flow.Event) bool {
	return slices.ContainsFunc(KeyValues(update), func(key *flow.Value) bool {
		switch {
		case key.Kind != v.Kind || key.Kind == flow.Field && (len(key.Args) == 0 || len(v.Args) == 0):
		case key.Kind == flow.Column && key.Event == v.Event, key.Kind == flow.Field && key.Args[0].ID == v.Args[0].ID:
			return true
		}
		return flow.Shares(key, v)
	})
}

// LookedUp returns the keys by which read looks for the row that insert writes. A filter that is added only when
// it is set counts if the insert writes the same value.
func LookedUp(read, insert *flow.Event) []flow.Test {
	return own(slices.DeleteFunc(slices.Clone(read.Tests), func(test flow.Test) bool {
		set := insert.Assigned(test.Column)
		return !isKeyTest(test) || set == nil && IsOfJoinedRow(test) || test.Maybe && (set == nil || !flow.Shares(test.Value, set.Value))
	}))
}

// IsOfJoinedRow reports whether the test is of another table's column, named by the way that leads to it.
func IsOfJoinedRow(test flow.Test) bool { return strings.Contains(test.Column, "/") }
