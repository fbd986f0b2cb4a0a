package verdict

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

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
