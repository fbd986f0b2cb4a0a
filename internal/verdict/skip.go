package verdict

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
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
