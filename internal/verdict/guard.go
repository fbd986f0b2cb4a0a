package verdict

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// Kind is a way of guarding.
type Kind uint8

// The ways.
const (
	Runtime  Kind = iota // idemlint's own guard
	Claimed              // a claim, before the effect or in its transaction; it may be the effect itself
	LookedUp             // a look-up and its record, under a shared lock
	Provider             // the provider's idempotency key
	Vouched              // a function that the policy names
)

// Guard keeps duplicates from effects.
type Guard struct {
	*flow.Event
	Kind    Kind
	Keys    []*flow.Value
	Columns []string
	State   string // the column whose change is the claim
	Replays bool

	// won is where this run has passed it, on a key that its duplicates share.
	won cond.Cond
}

func (j *judge) findGates() []*Guard {
	var gates []*Guard
	for _, e := range j.events {
		switch {
		case e.Verb == flow.Guard && e.Trusted:
			gates = append(gates, &Guard{Event: e, Kind: Vouched, won: e.Path})
		case e.Verb == flow.Guard:
			won := j.All(e.Path, j.Hit(e), j.identifies(e, e.Key))
			gates = append(gates, &Guard{Event: e, Kind: Runtime, Keys: []*flow.Value{e.Key}, Replays: true, won: won})
		case e.IsWrite() && e.Store != flow.Memory && e.Conflict != flow.Overwrite:
			gates = append(gates, j.claims(e)...)
		}
	}
	// What the code shows comes before what is taken on trust.
	slices.SortStableFunc(gates, func(a, b *Guard) int { return int(a.Kind) - int(b.Kind) })
	return gates
}

func (j *judge) claims(e *flow.Event) []*Guard {
	var guards []*Guard
	for _, claim := range j.Claims(e) {
		if !claim.Assumed && j.namesItsRow(claim) {
			won := j.All(j.Lasts(e), j.Hit(e), claim.Holds)
			if e.Verb == flow.Insert {
				won = j.And(won, j.recurs(e, claim.Keys...))
			}
			guards = append(guards, &Guard{Event: e, Kind: Claimed, Keys: claim.Keys, Columns: claim.Columns, State: claim.State, won: won})
		}
	}
	return guards
}

// namesItsRow reports whether a duplicate request goes for the same row. One that takes the next free row takes another.
func (j *judge) namesItsRow(claim race.Claim) bool {
	if claim.Verb == flow.Insert {
		return true
	}
	if len(claim.Keys) == 0 {
		return !claim.Limited
	}
	return !slices.ContainsFunc(flow.Sources(claim.Keys...), func(v *flow.Value) bool {
		return v.Kind == flow.Column && race.IsPoll(v.Event) && !v.Event.Many
	})
}

// ownGuards returns what makes the effect safe by itself.
func (j *judge) ownGuards(e *flow.Event) []*Guard {
	switch {
	case e.Verb == flow.Send && e.Key != nil:
		return []*Guard{{Event: e, Kind: Provider, Keys: []*flow.Value{e.Key}, Replays: true, won: j.identifies(e, e.Key)}}
	case !e.IsWrite() || e.Conflict == flow.Overwrite && len(e.Accumulated()) > 0:
		return nil
	}
	guards := j.claims(e)
	for _, g := range guards {
		if e.Conflict == flow.Overwrite {
			g.won = j.Or(j.Assume(g.won, e.Missed.Not()), g.won)
		}
	}
	return guards
}

// covers returns where the guard keeps a duplicate from e, and where it would if e could roll back with it.
func (g *Guard) covers(j *judge, e *flow.Event) (covers, tears cond.Cond) {
	together := inOneTx(g.Event, e)
	claimsLast := together && g.Kind == Claimed
	switch {
	case g.Event == e:
		return g.won, cond.False
	case g.Seq > e.Seq && !claimsLast, !j.Meets(g.Path, e.Path):
		return cond.False, cond.False
	case g.Kind == Runtime && e.Seq >= g.End:
		// What follows the guard is safe if only the first arrival goes on to it.
		return j.All(g.won, j.Lasts(g.Event), cond.Of(j.Blocks(g.Event, e))), cond.False
	case g.Kind == Claimed && !j.holds(g.Event, e):
		return cond.False, cond.False
	case together || !mayRollBackAt(g.Event, e):
		return g.won, cond.False
	case isOutOfSight(e):
		// What cannot be followed may run in the claim's transaction, and may not.
		return cond.False, cond.False
	}
	return cond.False, j.And(g.Path, j.Hit(g.Event))
}

// holds reports whether the claim keeps its loser, and a later retry, from e.
func (j *judge) holds(claim, e *flow.Event) bool {
	return j.Blocks(claim, e) && !mayFree(e, claim) && !j.isFreed(claim, e)
}

// candidates returns the guards that may cover e, in the order in which the audit prefers to name them.
func (j *judge) candidates(e *flow.Event) []*Guard {
	others := slices.IndexFunc(j.gates, func(g *Guard) bool { return g.Kind != Runtime })
	if others < 0 {
		others = len(j.gates)
	}
	return slices.Concat(j.gates[:others], j.ownGuards(e), j.gates[others:])
}

// isUnderRuntime reports whether every way to e is inside idemlint's own guard.
func (j *judge) isUnderRuntime(e *flow.Event, done cond.Cond) bool {
	for _, g := range j.gates {
		if g.Kind == Runtime && g.Seq < e.Seq && (e.Seq < g.End || j.Blocks(g.Event, e)) {
			done = j.And(done, g.won.Not())
		}
	}
	return done == cond.False
}
