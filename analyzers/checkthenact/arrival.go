package checkthenact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/schema"
)

// checkArrival judges an update that is made because no row was found in the state that it sets.
func (p pair) checkArrival() {
	column := race.Completes(p.read, p.write)
	if column == "" || p.isLocked() || p.mayBeRefused(column) || p.finishesOwnRow() {
		return
	}
	var effects []*flow.Event
	if !p.leavesOutOwnRow() {
		effects = p.dependents(p.needsAbsence)
	}
	if len(effects) > 0 {
		p.judgeSpending(column, effects, false)
	} else if p.read.Tested(column).Value.Has(flow.FromRequest) && !p.read.Partial && !p.isProtected() {
		p.noteRename(column)
	}
}

// leavesOutOwnRow reports whether the look-up is for other rows only, so that a second copy of the request passes it anyway.
func (p pair) leavesOutOwnRow() bool {
	return slices.ContainsFunc(p.read.Tests, func(test flow.Test) bool { return test.Op == "<>" && flow.IsIdentity(p.write, test.Column) })
}

// noteRename takes note of an update that gives its row a key which no other row had.
func (p pair) noteRename(column string) {
	columns := race.Columns(race.OwnKeys(p.read))
	if !slices.Contains(columns, column) || slices.ContainsFunc(columns, func(name string) bool { return flow.IsIdentity(p.write, name) }) {
		return
	}
	f := p.finding(racyInsert, columns...)
	f.Key += " key"
	f.Message = fmt.Sprintf("two requests can both find no row in %s with this %s, and each give that to a row of its own", p.write.Table, strings.Join(columns, " and "))
	f.Related = []result.Note{p.Note(p.read.Place, "looked up here: "+f.Subject), p.Note(p.write.Place, "written here"), nearestIndex(p.write.Schema, columns)}
	f.Fix = p.missingKeyFix()
	in := p.inspector
	p.Then(func() { in.renames = append(in.renames, f) })
}

// reportRenames reports those whose key no insert is known to need. One finding is enough to get a key added.
func (in *inspector) reportRenames() {
	for _, f := range in.renames {
		if !in.missingKeys[f.Subject] {
			in.missingKeys[f.Subject] = true
			in.model.Report(f)
		}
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
