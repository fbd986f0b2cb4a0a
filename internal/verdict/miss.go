package verdict

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// nearMiss names what looks like a guard of the effect and is none.
func (j *judge) nearMiss(effect *Effect, open cond.Cond) (string, *flow.Event) {
	e := effect.Event
	if len(effect.Guards) > 0 {
		g := effect.Guards[0]
		if j.Implies(open, j.And(g.Path, g.Failed)) {
			return "when this guard's store fails, the work goes on without it", g.Event
		}
		return "this guard is not on every path to the effect", g.Event
	}
	if e.Key != nil && e.Verb == flow.Send {
		return "its idempotency key does not come from the request", e
	}
	for _, other := range j.events {
		if other != e && j.Together(other, e) == cond.False {
			continue
		}
		if miss := j.missOf(other, e); miss != "" {
			return miss, other
		}
	}
	return "", nil
}

func (j *judge) missOf(other, e *flow.Event) string {
	isGate := slices.ContainsFunc(j.gates, func(g *Guard) bool { return g.Event == other })
	switch {
	case other.Verb == flow.Guard:
		return "this guard's key does not come from the request, or the effect is outside it"
	case isGate && other.Seq > e.Seq:
		return "this claim comes after the effect"
	case isGate && other != e && other.Verb != flow.Delete && j.isFreed(other, e):
		return "this key is freed though the work is done, so it is a lock: it only puts duplicates in a row"
	case isGate && other != e && other.Conflict == flow.Ignore:
		return "the loser of this claim goes on to the effect"
	case other.Verb == flow.Lock && other.Seq < e.Seq:
		return "this lock only puts duplicates in a row"
	case other.Verb == flow.Read && other.Seq < e.Seq && j.OnlyIfMissed(j.Together(other, e), other):
		return "two requests can both pass this look-up"
	case other == e && e.Verb == flow.Insert && !race.KeysKnown(e):
		return "the keys of " + e.Table + " are not known"
	case other == e && e.Verb == flow.Insert && e.Schema != nil:
		if column := j.madeUpKey(e); column != "" {
			return "the server makes a new " + column + " for each request, so the unique key never meets a duplicate"
		}
	}
	return ""
}

// madeUpKey returns the first column of a unique key that the insert fills anew for a retry, or "".
func (j *judge) madeUpKey(insert *flow.Event) string {
	for _, index := range insert.Schema.Indexes {
		set := insert.Assigned(index.Parts[0].Column)
		if !index.Unique || index.Primary || set == nil {
			continue
		}
		if j.And(j.Stable(set.Value), j.recurs(insert, set.Value)) == cond.False {
			return set.Column
		}
	}
	return ""
}
