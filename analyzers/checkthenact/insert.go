package checkthenact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// checkInsert judges a write that is made because the read found nothing.
func (p pair) checkInsert() {
	if p.isLocked() || p.isEnsured() || p.isRepeated(func(again pair) bool {
		return race.Records(again.read, p.write) && !p.asksOtherKey(again.read) && (again.isOnlyIfAbsent(again.path) || again.isLocked() && p.write.Conflict == flow.Overwrite)
	}) {
		return
	}
	lookUp := p.lookUp()
	columns := race.Columns(race.LookedUp(lookUp, p.write))
	if len(columns) == 0 {
		columns = race.Columns(p.read.Tests)
	}
	effects := p.dependents(p.needsAbsence)
	if effect := p.early(effects); effect != nil && !p.isCache(effect) {
		p.reportLate(effect, columns...)
		return
	}
	// A second line in a log does no harm, unless the log is what keeps an effect from happening twice.
	if p.write.IsLog() && len(effects) == 0 {
		return
	}
	if (p.isThrottle() || p.isSingleton()) && !p.write.HoldsAmounts() && !slices.ContainsFunc(effects, movesMoney) {
		return
	}
	claim := p.ClaimFor(p.read, p.write)
	refuser := race.Refuser(lookUp, p.write)
	switch refused := refuser != nil || p.write.Store != flow.Database; {
	case claim != nil && (claim.Seq < p.write.Seq || !refused):
	case refuser != nil && p.write.Conflict == flow.Refuse:
		p.checkDuplicate(refuser, columns)
	case p.Isolated(p.read, p.write):
	case refused || p.write.Conflict != flow.Refuse && !race.KeysKnown(p.write):
		p.checkSilentRefusal(effects, columns)
	case p.read.Partial && p.read.Many, p.keepsHistory(), p.hasUnseenKey():
	case race.KeysKnown(p.write) || !p.isHandled():
		p.reportMissingKey(columns)
	}
}

// asksOtherKey reports whether the other look-up is by none of this one's keys, as one by name is beside one by e-mail.
func (p pair) asksOtherKey(other *flow.Event) bool {
	own, others := race.Columns(race.LookedUp(p.read, p.write)), race.Columns(race.LookedUp(other, p.write))
	return len(own) > 0 && len(others) > 0 && !slices.ContainsFunc(others, func(column string) bool { return slices.Contains(own, column) })
}

// isEnsured reports whether the run has already found the row or made it, so that this look-up cannot miss.
func (p pair) isEnsured() bool {
	found, made := cond.False, cond.False
	for _, e := range p.Events[:p.read.Seq] {
		switch {
		case !race.SameTable(e, p.read):
		case e.Verb == flow.Delete || e.Verb == flow.Update:
			found, made = cond.False, cond.False
		case e.Verb == flow.Read && len(e.Tests) == len(p.read.Tests) && race.Records(e, p.write):
			found = p.Or(found, p.Found(e))
		case race.Records(p.read, e):
			made = p.Or(made, p.Reached(e))
		}
	}
	return found != cond.False && made != cond.False && p.Implies(p.path, p.Or(found, made))
}

var stampColumn = regexp.MustCompile(`^(created?|updated?|inserted|sent|requested)(_at|_on|_time)$`)

// isSingleton reports whether the row has a constant key, and so is made once in the life of the database.
func (p pair) isSingleton() bool {
	varies := func(t flow.Test) bool {
		return t.Value != nil && !t.Value.IsConstant() && !race.ListsStates(t) && !isListed(t.Value)
	}
	return p.read.Store == flow.Database && !slices.ContainsFunc(p.read.Tests, varies)
}

// isListed reports whether v is one of a few constants, as the key of each row in a table of defaults is.
func isListed(v *flow.Value) bool {
	listed := true
	v.Walk(func(v *flow.Value) bool {
		leads := v.Kind == flow.Choice || v.Kind == flow.Boxed
		listed = listed && (leads || v.IsConstant())
		return listed && leads
	})
	return listed
}

// isThrottle reports whether the read looks only at recent rows, to space something out.
// Such a limit is meant to be rough, and no unique key could stand for it.
func (p pair) isThrottle() bool {
	isRecent := func(t flow.Test) bool { return (t.Op == ">" || t.Op == ">=") && stampColumn.MatchString(t.Column) }
	return slices.ContainsFunc(p.read.Tests, isRecent)
}

// hasUnseenKey reports whether the look-up is surely by tenant only, and perhaps by more that was not followed.
func (p pair) hasUnseenKey() bool {
	keys := race.LookedUp(p.read, p.write)
	isUnsure := func(test flow.Test) bool { return test.Maybe && !race.IsScope(test.Column) }
	return !slices.ContainsFunc(keys, func(key flow.Test) bool { return !race.IsScope(key.Column) }) && (p.read.Partial || slices.ContainsFunc(p.read.Tests, isUnsure))
}

// keepsHistory reports whether many rows with the key are intended, and not one at a time in some state.
func (p pair) keepsHistory() bool {
	replaces := func(e *flow.Event) bool { return len(p.Demand(p.read, p.Together(p.read, e)).Stoppers(e)) > 0 }
	return len(p.furtherInserts()) > 0 && !slices.ContainsFunc(p.furtherInserts(), replaces)
}

// furtherInserts returns the inserts with the same key that are made when a row is found.
func (p pair) furtherInserts() []*flow.Event {
	return slices.DeleteFunc(slices.Clone(p.Events[p.read.Seq:]), func(e *flow.Event) bool {
		return e == p.write || !race.Records(p.read, e) || !e.Frame.Within(p.decider()) || !p.OnlyIfFound(p.Together(p.read, e), p.read)
	})
}

// checkSilentRefusal judges a write that tells the loser nothing, or only by its row count.
func (p pair) checkSilentRefusal(effects []*flow.Event, columns []string) {
	var effect *flow.Event
	for _, e := range effects {
		if e.Seq > p.write.Seq && (p.write.Conflict == flow.Overwrite || !p.Blocks(p.write, e)) || e.Seq < p.write.Seq && p.write.Store == flow.Database && !p.Blocks(p.write, e) {
			effect = e
			break
		}
	}
	if effect == nil && !p.overwritesWinner() || p.isCache(nil) {
		return
	}
	f := p.finding(racyInsert, columns...)
	f.Related = []result.Note{p.Note(p.read.Place, "looked up here: "+f.Subject), p.Note(p.write.Place, "written here, with no error for the second")}
	if effect != nil {
		f.Message = fmt.Sprintf("two requests can both find nothing in %s; the second write is not refused, and each %s", p.write.Subject(), effect.Describe())
		f.Related = append(f.Related, p.Note(effect.Place, "the effect is here"))
	} else {
		f.Message = fmt.Sprintf("two requests can both find nothing in %s, and the second overwrites what the first was given", p.write.Subject())
	}
	f.Fix = map[flow.Store]string{
		flow.Database: "insert with ON CONFLICT DO NOTHING, and go on only if the row count is 1; otherwise read the winner's row",
		flow.Redis:    "write with SETNX, and go on only if it returns true",
		flow.Memory:   "look up and store in one step: LoadOrStore, or one hold of the mutex",
	}[p.write.Store]
	p.Report(f)
}

// overwritesWinner reports whether each of two runs stores something of its own, which the other then replaces.
func (p pair) overwritesWinner() bool {
	if p.write.Conflict != flow.Overwrite {
		return false
	}
	if p.write.Store != flow.Database {
		return p.write.Payload.Has(flow.FromRandom) && p.write.Key.Has(flow.FromRequest) && p.write.Lifetime == nil
	}
	return slices.ContainsFunc(p.write.Sets, func(set flow.Assignment) bool {
		merged := len(p.write.Merges) == 0 || slices.ContainsFunc(p.write.Merges, func(m flow.Assignment) bool { return m.Column == set.Column })
		return merged && set.Value.Has(flow.FromRandom) && !flow.IsIdentity(p.write, set.Column)
	})
}

func (p pair) reportMissingKey(columns []string) {
	f := p.finding(racyInsert, columns...)
	f.Message = fmt.Sprintf("two requests can both find no row in %s with this %s and both insert one", p.write.Table, strings.Join(race.Columns(p.wholeKey()), " and "))
	f.Related = []result.Note{p.Note(p.read.Place, "looked up here: "+f.Subject), p.Note(p.write.Place, "inserted here")}
	if race.KeysKnown(p.write) {
		f.Related = append(f.Related, nearestIndex(p.write.Schema, columns))
	} else {
		f.Severity = result.Warning
		f.Message += "; the schema is unknown, and if a unique key refuses the second, nothing handles that"
	}
	f.Fix, f.Fault = p.missingKeyFix(), p.fault(f.Subject, p.write)
	p.Report(f)
	in := p.inspector
	p.Then(func() { in.missingKeys[f.Subject] = true })
}
