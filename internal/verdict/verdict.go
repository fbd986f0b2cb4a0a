// Package verdict judges one operation: which of its effects a duplicate request can reach, and what guards the others.
package verdict

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// Verdict is what can happen twice in an operation.
type Verdict struct {
	Effects []Effect
	Guards  []*Guard // those that cover some effect
	// Unresolved holds the calls that cannot be followed, and that no guard covers.
	Unresolved []*flow.Event
	Splits     []Split
}

// Effect is one effect, with what is known of a duplicate's way to it.
type Effect struct {
	*flow.Event
	Guards []*Guard
	// Open says that a duplicate can get it done, and Split that this is only because it cannot roll back with its claim.
	Open, Split bool
	// UnderRuntime says that every way to it is inside idemlint's own guard.
	UnderRuntime bool
	// Skip is the test that lets a request with no key past the guard, when that is the only open way.
	Skip *Skip
	// Miss says what comes close to guarding it, and MissAt where.
	Miss   string
	MissAt *flow.Event
}

// Split is a claim and an effect that can end differently.
type Split struct {
	Claim, Effect *flow.Event
	// Stuck says that the claim stays though the effect fails. Otherwise the effect stays though the claim rolls back.
	Stuck bool
}

// Open returns the effects that a duplicate can get done.
func (v *Verdict) Open() []Effect {
	return slices.DeleteFunc(slices.Clone(v.Effects), func(e Effect) bool { return !e.Open })
}

type judge struct {
	*race.Study
	events  []*flow.Event
	gates   []*Guard
	verdict *Verdict
	given   cond.Cond
	explain bool
	// records holds, for each read that is asked about, the later writes to its table that are serialised with it.
	records map[*flow.Event][]record
}

// Judge returns the verdict on the events of one request, of which given is known to hold. With explain, it also
// finds out why each effect is open.
func Judge(study *race.Study, events []*flow.Event, given cond.Cond, explain bool) *Verdict {
	j := &judge{Study: study, events: events, given: given, verdict: &Verdict{}, explain: explain}
	gathered := false
	for _, e := range events {
		unresolved := (e.Verb == flow.Unresolved || e.Verb == flow.Next) && !e.Harmless
		if !unresolved && (!e.IsEffect() || isTimestamp(e)) {
			continue
		}
		if !gathered {
			j.gates, gathered = j.findGates(), true
		}
		switch effect := j.weigh(e); {
		case effect == nil:
		case !unresolved:
			j.verdict.Effects = append(j.verdict.Effects, *effect)
		case effect.Open:
			j.verdict.Unresolved = append(j.verdict.Unresolved, e)
		}
	}
	// What the policy lists, and then what pays, says most about the operation.
	slices.SortStableFunc(j.verdict.Effects, func(a, b Effect) int { return b.weight() - a.weight() })
	return j.verdict
}

func (e *Effect) weight() int {
	switch {
	case e.Listed:
		return 2
	case e.Verb == flow.Send && e.Channel == flow.Payment:
		return 1
	}
	return 0
}

// isTimestamp reports whether the message is nothing but the time, as in a rate limiter's list.
func isTimestamp(e *flow.Event) bool {
	if e.Verb != flow.Send || e.Listed || !strings.HasPrefix(e.Name, "Redis ") || !strings.HasSuffix(e.Name, "PUSH") {
		return false
	}
	const content = flow.FromRequest | flow.FromContext | flow.FromRow | flow.FromResponse | flow.FromRandom
	return e.Payload.Has(flow.FromClock) && !e.Payload.Has(content)
}

// outsideTx returns where e is reached though its transaction was never begun: its handle is one only on some paths.
func (j *judge) outsideTx(e *flow.Event) cond.Cond {
	at := slices.IndexFunc(j.gates, func(g *Guard) bool { return g.Tx == e.Tx && g.Seq < e.Seq })
	if e.Tx == nil || e.Tx.End < 0 || at < 0 {
		return cond.False
	}
	return j.All(e.Path, j.gates[at].Path.Not(), e.Tx.Closed.Not())
}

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

// isStuck reports whether the claim commits apart from a database effect, and stays when that fails.
func (j *judge) isStuck(claim, e *flow.Event) bool {
	together := claim == e || claim.Tx != nil && claim.Tx == e.Tx
	if together || e.Store != flow.Database || !e.IsWrite() || claim.Frame.Thread != e.Frame.Thread {
		return false
	}
	// After a call that cannot be taken back, the claim must stay.
	if slices.ContainsFunc(j.Events[claim.Seq:e.Seq], func(sent *flow.Event) bool { return sent.Verb == flow.Send && j.Together(sent, e) != cond.False }) {
		return false
	}
	failed := j.And(e.Path, j.FailureOf(e))
	return !slices.ContainsFunc(j.Events[e.Seq+1:], func(later *flow.Event) bool {
		return later.IsWrite() && race.SameTable(later, claim) && j.Meets(failed, later.Path)
	})
}

// replays reports whether the loser of a claim reads what the winner stored, and succeeds.
func (j *judge) replays(g *Guard) bool {
	if g.Kind == LookedUp {
		return j.AnswerAfter(g.Event, g.Frame, j.And(j.Reached(g.Event), g.Missed.Not())).Succeeds && j.OnlyIfMissed(j.Healthy(g.won), g.Event)
	}
	lost := j.And(j.Reached(g.Event), g.Missed)
	return slices.ContainsFunc(j.events, func(read *flow.Event) bool {
		if read.Verb != flow.Read || !flow.Overlap(flow.Sources(race.KeyValues(read)...), flow.Sources(g.Keys...)) {
			return false
		}
		found := j.And(j.Reached(read), read.Missed.Not())
		if read.Seq > g.Seq {
			found = j.And(found, lost)
		} else if !j.OnlyIfMissed(j.Together(read, g.Event), read) {
			return false
		}
		return found != cond.False && j.AnswerAfter(read, read.Frame, found).Succeeds
	})
}
