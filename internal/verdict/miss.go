package verdict

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// Skip is a test of an empty key that lets a request past a guard.
type Skip struct {
	flow.Place
	Guard *Guard
}

// skip returns the test by which alone a duplicate reaches the effect, or nil.
func (j *judge) skip(effect *Effect, open cond.Cond) *Skip {
	guards := slices.Concat(effect.Guards, j.gates)
	var found *Skip
	atoms := j.Atoms()
	for i := 0; i < len(atoms) && open != cond.False; i++ {
		a := &atoms[i]
		if a.Relation != flow.Equals || !a.Right.IsZero() || !a.Left.Has(flow.FromRequest) {
			continue
		}
		at := slices.IndexFunc(guards, func(g *Guard) bool { return flow.Overlap(flow.Sources(a.Left), flow.Sources(g.Keys...)) })
		if at < 0 {
			continue
		}
		if narrowed := j.Assume(open, a.Cond.Not()); narrowed != open {
			open, found = narrowed, &Skip{j.branchOn(a, min(guards[at].Seq, effect.Seq)), guards[at]}
		}
	}
	if open != cond.False {
		return nil
	}
	return found
}

// branchOn returns the last place before an event where the code branches on the test.
func (j *judge) branchOn(test *flow.Atom, before int) flow.Place {
	place := test.Place
	for _, branch := range j.Branches {
		decided := j.Implies(branch.Test, test.Cond) || j.Implies(branch.Test, test.Cond.Not())
		if branch.Seq <= before && decided && j.Meets(branch.Path, test.Cond) && j.Meets(branch.Path, test.Cond.Not()) {
			place = branch.Place
		}
	}
	return place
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
		for _, index := range e.Schema.Indexes {
			if set := e.Assigned(index.Parts[0].Column); index.Unique && !index.Primary && set != nil && j.And(j.Stable(set.Value), j.recurs(e, set.Value)) == cond.False {
				return "the server makes a new " + set.Column + " for each request, so the unique key never meets a duplicate"
			}
		}
	}
	return ""
}
