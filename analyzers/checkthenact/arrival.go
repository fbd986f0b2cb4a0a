package checkthenact

import (
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/schema"
)

// checkArrival judges an update that is made because no row was found in the state that it sets.
func (p pair) checkArrival() {
	column := race.Completes(p.read, p.write)
	if column == "" || p.isLocked() || p.mayBeRefused(column) || p.finishesOwnRow() {
		return
	}
	if effects := p.dependents(p.needsAbsence); len(effects) > 0 {
		p.judgeSpending(column, effects, false)
	}
}

// mayBeRefused reports whether the update gives its row a key, which a unique index may deny to a second row.
func (p pair) mayBeRefused(column string) bool {
	if p.read.Tested(column).Value.IsConstant() {
		return false
	}
	return !race.KeysKnown(p.write) || slices.ContainsFunc(p.write.Schema.Indexes, func(index schema.Index) bool {
		return index.Unique && slices.ContainsFunc(index.Parts, func(part schema.Part) bool { return part.Column == column })
	})
}

// finishesOwnRow reports whether this run has inserted the row. The race is then the insert's.
func (p pair) finishesOwnRow() bool {
	return slices.ContainsFunc(p.Events[p.read.Seq:p.write.Seq], func(e *flow.Event) bool {
		return e.Verb == flow.Insert && race.SameTable(e, p.write)
	})
}
