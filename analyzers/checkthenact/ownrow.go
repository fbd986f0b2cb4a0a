package checkthenact

import (
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// Rows that a run has made, and that no other run goes for.

// readsOwnRow reports whether no other run has the read's key.
func (p pair) readsOwnRow() bool {
	return slices.ContainsFunc(race.Keys(p.read), func(key flow.Test) bool { return p.isNewID(key.Value) || p.isOwnStamp(key) })
}

// isNewID reports whether v is the id of a row that this run has inserted.
func (p pair) isNewID(v *flow.Value) bool {
	isOther := func(alt flow.Alternative) bool { return !alt.Has(flow.FromSerial) || alt.Unboxed().Kind != flow.Column }
	return v.Has(flow.FromSerial) && !slices.ContainsFunc(p.AlternativesUnder(p.path, v), isOther)
}

// isOwnStamp reports whether this run has marked rows as its own, with the worker's name that it now looks for.
func (p pair) isOwnStamp(key flow.Test) bool {
	return !key.Value.Has(flow.FromRequest|flow.FromRow) && slices.ContainsFunc(p.Events[:p.read.Seq], func(stamp *flow.Event) bool {
		set := stamp.Assigned(key.Column)
		return stamp.Verb == flow.Update && set != nil && set.Value.ID == key.Value.ID && race.SameTable(stamp, p.read)
	})
}

// changesOwnRow reports whether the write is to the row that this run has inserted, and not to one that it read.
func (p pair) changesOwnRow() bool {
	keys := race.Keys(p.write)
	return len(keys) > 0 && slices.ContainsFunc(p.Events[p.read.Seq:p.write.Seq], func(insert *flow.Event) bool {
		isGiven := func(key flow.Test) bool {
			set := insert.Assigned(key.Column)
			return set != nil && set.Value.ID == key.Value.ID
		}
		isNew := func(key flow.Test) bool {
			return isGiven(key) && p.read.Tested(key.Column) == nil && !race.ReadsFrom(key.Value, p.read)
		}
		return insert.Verb == flow.Insert && race.SameTable(insert, p.write) && p.Implies(p.path, p.Reached(insert)) && slices.ContainsFunc(keys, isNew)
	})
}

// finishesOwnRow reports whether this run has inserted the row. The race is then the insert's.
func (p pair) finishesOwnRow() bool {
	return slices.ContainsFunc(p.Events[p.read.Seq:p.write.Seq], func(e *flow.Event) bool {
		return e.Verb == flow.Insert && race.SameTable(e, p.write)
	})
}
