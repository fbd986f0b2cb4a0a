package verdict

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// skip returns the test of an empty key by which alone a duplicate reaches the effect, or nil.
func (j *judge) skip(effect *Effect, open cond.Cond) *flow.Place {
	var keys []*flow.Value
	for _, g := range effect.Guards {
		keys = append(keys, flow.Sources(g.Keys...)...)
	}
	if len(keys) == 0 {
		return nil
	}
	atoms := j.Atoms()
	var deciding []*flow.Atom
	for i := range atoms {
		if a := &atoms[i]; a.Relation == flow.Equals && a.Right.IsZero() && a.Left.Has(flow.FromRequest) && flow.Overlap(flow.Sources(a.Left), keys) {
			if narrowed := j.Assume(open, a.Cond.Not()); narrowed != open {
				open, deciding = narrowed, append(deciding, a)
			}
		}
	}
	if open != cond.False || len(deciding) == 0 {
		return nil
	}
	last := deciding[len(deciding)-1]
	place := last.Place
	for _, branch := range j.Branches {
		decided := j.Implies(branch.Test, last.Cond) || j.Implies(branch.Test, last.Cond.Not())
		if branch.Seq <= effect.Guards[0].Seq && decided && j.Meets(branch.Path, last.Cond) && j.Meets(branch.Path, last.Cond.Not()) {
			place = branch.Place
		}
	}
	return &place
}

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
	case isGate && other != e && other.Verb != flow.Delete && j.ReleasedAfter(other, e):
		return "this key is freed once the work is done, so it is a lock: it only puts duplicates in a row"
	case isGate && other != e && other.Conflict == flow.Ignore:
		return "the loser of this claim goes on to the effect"
	case other.Verb == flow.Lock && other.Seq < e.Seq:
		return "this lock only puts duplicates in a row"
	case other.Verb == flow.Read && other.Seq < e.Seq && j.OnlyIfMissed(j.Together(other, e), other):
		return "two requests can both pass this look-up"
	case other == e && e.Verb == flow.Insert && !race.KeysKnown(e):
		return "the keys of " + e.Table + " are not known"
	case other == e && e.Verb == flow.Insert && e.Schema != nil:
		for _, index := range e.Schema.Indexes {
			if set := e.Assigned(index.Parts[0].Column); index.Unique && !index.Primary && set != nil && j.Stable(set.Value) == cond.False {
				return "the server makes a new " + set.Column + " for each request, so the unique key never meets a duplicate"
			}
		}
	}
	return ""
}
