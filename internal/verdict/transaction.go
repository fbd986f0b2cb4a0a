package verdict

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// What commits together, and what apart.

func inOneTx(a, b *flow.Event) bool { return a.Tx != nil && a.Tx == b.Tx }

// mayRollBackAt reports whether the transaction of earlier is still open when e happens.
func mayRollBackAt(earlier, e *flow.Event) bool {
	return earlier.Tx != nil && (earlier.Tx.End < 0 || e.Seq < earlier.Tx.End)
}

// outsideTx returns where e is reached though its transaction was never begun: its handle is one only on some paths.
func (j *judge) outsideTx(e *flow.Event) cond.Cond {
	at := slices.IndexFunc(j.gates, func(g *Guard) bool { return g.Tx == e.Tx && g.Seq < e.Seq })
	if e.Tx == nil || e.Tx.End < 0 || at < 0 {
		return cond.False
	}
	return j.All(e.Path, j.gates[at].Path.Not(), e.Tx.Closed.Not())
}

// isStuck reports whether the claim commits apart from a database effect, and stays when that fails.
func (j *judge) isStuck(claim, e *flow.Event) bool {
	together := claim == e || inOneTx(claim, e)
	if together || e.Store != flow.Database || !e.IsWrite() || claim.Frame.Thread != e.Frame.Thread {
		return false
	}
	// After a call that cannot be taken back, the claim must stay.
	isSentOnTheWay := func(sent *flow.Event) bool { return sent.Verb == flow.Send && j.Together(sent, e) != cond.False }
	if slices.ContainsFunc(j.Events[claim.Seq:e.Seq], isSentOnTheWay) {
		return false
	}
	failed := j.And(e.Path, j.FailureOf(e))
	return !slices.ContainsFunc(j.Events[e.Seq+1:], func(later *flow.Event) bool {
		return later.IsWrite() && race.SameTable(later, claim) && j.Meets(failed, later.Path)
	})
}
