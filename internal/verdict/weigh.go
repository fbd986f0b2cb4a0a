package verdict

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// done returns where e has its effect for good.
func (j *judge) done(e *flow.Event) cond.Cond {
	done := j.And(j.Or(j.Lasts(e), j.outsideTx(e)), j.given)
	if e.IsWrite() {
		done = j.And(done, e.Failed.Not())
		if e.Conflict != flow.Overwrite {
			done = j.And(done, e.Missed.Not())
		}
	}
	return done
}

// weigh returns what keeps a duplicate from e, or nil if e never has its effect.
func (j *judge) weigh(e *flow.Event) *Effect {
	open := j.done(e)
	if open == cond.False {
		return nil
	}
	effect, split := &Effect{Event: e, UnderRuntime: j.isUnderRuntime(e, open)}, cond.False
	var torn *Guard
	for _, g := range j.candidates(e) {
		covers, tears := g.covers(j, e)
		if j.Meets(open, tears) {
			split, torn = j.Or(split, tears), g
		}
		if !j.Meets(open, covers) {
			continue
		}
		open, effect.Guards = j.And(open, covers.Not()), append(effect.Guards, g)
		if open == cond.False {
			break
		}
	}
	if open != cond.False {
		if g := j.lockedLookUp(e, open); g != nil {
			open, effect.Guards = j.And(open, g.won.Not()), append(effect.Guards, g)
		}
	}
	switch effect.Open = open != cond.False; {
	case !effect.Open:
		j.accept(effect)
	case torn != nil && j.Implies(open, split) && e.Verb != flow.Unresolved:
		effect.Split = true
		j.verdict.Splits = append(j.verdict.Splits, Split{Claim: torn.Event, Effect: e})
	case j.explain:
		effect.Skip = j.skip(effect, open)
		effect.Miss, effect.MissAt = j.nearMiss(effect, open)
	}
	return effect
}

// accept records the guards of a covered effect, and whether one of them can stay behind when the effect fails.
func (j *judge) accept(effect *Effect) {
	for _, g := range effect.Guards {
		if !slices.ContainsFunc(j.verdict.Guards, func(known *Guard) bool { return known.Event == g.Event }) {
			g.Replays = g.Replays || j.replays(g)
			j.verdict.Guards = append(j.verdict.Guards, g)
		}
		if g.Kind == Claimed && j.isStuck(g.Event, effect.Event) {
			j.verdict.Splits = append(j.verdict.Splits, Split{Claim: g.Event, Effect: effect.Event, Stuck: true})
		}
	}
}
