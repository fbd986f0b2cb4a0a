package checkthenact

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// Effects that something else keeps from happening twice.

// isSafe reports whether the second of two racing runs cannot get the effect done.
func (p pair) isSafe(e *flow.Event) bool {
	switch {
	case e.Verb == flow.Send && e.Key != nil && p.Stable(e.Key) != cond.False:
		return true
	case e.Verb == flow.Send && e.Channel == flow.Message && race.IsPoll(p.read) && carriesIdentity(e.Payload, p.read):
		return true
	case e.IsWrite() && p.isOwnClaim(e):
		return true
	}
	return p.hasOwnLookUp(e) || p.ClaimFor(p.read, e) != nil || p.followsLockedChange(e)
}

// followsLockedChange reports whether e needs a state that is read later, of the same row or one that goes with it, and
// changed under a lock. Only one of two runs finds that state.
func (p pair) followsLockedChange(e *flow.Event) bool {
	return slices.ContainsFunc(p.Events[p.read.Seq+1:e.Seq], func(again *flow.Event) bool {
		if again.Verb != flow.Read || !again.Exclusive || !race.Derives(race.KeyValues(again), p.read) || !p.Implies(p.Together(p.read, e), p.Reached(again)) {
			return false
		}
		return slices.ContainsFunc(p.Events[again.Seq:], func(change *flow.Event) bool {
			return change.Verb == flow.Update && race.SameRow(again, change) && p.Together(e, change) != cond.False &&
				p.Demand(again, p.Together(again, e)).Spent(change) != "" && p.LockFor(again, change, false) != nil
		})
	})
}

func (p pair) isOwnClaim(e *flow.Event) bool {
	if e.Conflict == flow.Overwrite {
		return len(e.Accumulated()) == 0 && (!race.KeysKnown(e) || !slices.ContainsFunc(e.Sets, isMadeUp) || len(p.Claims(e)) > 0 || hasStableTarget(e))
	}
	return slices.ContainsFunc(p.Claims(e), func(c race.Claim) bool { return !c.Assumed }) || e.Conflict == flow.Ignore && (hasStableTarget(e) || onlyEnsures(e))
}

// onlyEnsures reports whether an insert that ignores conflicts, under keys that are not known, writes the same row each time.
func onlyEnsures(insert *flow.Event) bool {
	return !race.KeysKnown(insert) && len(insert.Sets) > 0 && !slices.ContainsFunc(insert.Sets, isMadeUp)
}

// hasStableTarget reports whether the insert names the key that it may meet, and a second run would meet that.
func hasStableTarget(insert *flow.Event) bool {
	return len(insert.Target) > 0 && len(insert.Accumulated()) == 0 && !slices.ContainsFunc(insert.Target, func(column string) bool {
		set := insert.Assigned(column)
		return set == nil && flow.IsIdentity(insert, column) || set != nil && isMadeUp(*set)
	})
}

func isMadeUp(set flow.Assignment) bool { return set.Value.Has(flow.FromRandom) }

// hasOwnLookUp reports whether a later look-up of another table decides the effect, so that the race is that one's.
func (p pair) hasOwnLookUp(e *flow.Event) bool {
	return slices.ContainsFunc(p.Events[p.read.Seq+1:e.Seq], func(own *flow.Event) bool {
		if own.Verb != flow.Read || own.Store != flow.Database || race.SameTable(own, p.read) {
			return false
		}
		path := p.Together(own, e)
		if race.SameTable(own, e) && e.Verb == flow.Insert {
			return p.OnlyIfMissed(path, own) || own.Many && p.Demand(own, path).IsMade()
		}
		// Two requests that bring different keys for it both get past.
		return p.OnlyIfMissed(path, own) && race.Derives(race.KeyValues(own), p.read) && slices.ContainsFunc(p.Events[own.Seq:], func(record *flow.Event) bool { return race.Records(own, record) })
	})
}

func carriesIdentity(payload *flow.Value, read *flow.Event) bool {
	return slices.ContainsFunc(flow.Sources(payload), func(v *flow.Value) bool {
		return v.Event == read && (v.Kind == flow.Row || flow.IsIdentity(read, v.Name) || isEventID(v.Name))
	})
}

func isEventID(column string) bool {
	return column == "uuid" || strings.HasSuffix(column, "id") && (strings.Contains(column, "event") || strings.Contains(column, "message"))
}
