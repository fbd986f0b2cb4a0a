package checkthenact

import (
	"fmt"
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/schema"
)

// checkLease judges an update that picks its rows by a subquery, which locks nothing.
func (p pair) checkLease() {
	at := slices.IndexFunc(p.write.Tests, func(t flow.Test) bool {
		set := p.write.Assigned(t.Column)
		return t.Stale && set != nil && race.Fails(t, set.Value)
	})
	if at < 0 || race.SelfSpent(p.write) != "" || p.Dialect(p.write) != schema.PostgreSQL {
		return
	}
	if p.Sheltered || p.write.Tx != nil && p.write.Tx.Isolation != flow.ReadCommitted {
		return
	}
	if lock := p.LockFor(p.read, p.write, false); lock != nil && lock != p.write {
		return
	}
	effects := p.dependents(func(e *flow.Event) bool { return p.OnlyIfFound(p.Together(p.write, e), p.write) })
	if len(effects) == 0 {
		return
	}
	f := p.finding(racyUpdate, p.write.Tests[at].Column)
	f.Message = fmt.Sprintf("two workers can both lease the same row of %s, and each %s", p.write.Table, effects[0].Describe())
	f.Related = []result.Note{p.Note(effects[0].Place, "the effect is here")}
	f.Fix = "end the subquery with FOR UPDATE SKIP LOCKED, or repeat its test in the outer WHERE"
	p.Report(f)
}
