package checkthenact

import (
	"fmt"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// checkLateRecord covers a key that is stored again whether or not it was found.
func (p pair) checkLateRecord() {
	effect := p.early(p.dependents(p.needsAbsence))
	if effect != nil && !p.isCache(effect) && !p.isLocked() {
		p.reportLate(effect, race.Columns(race.OwnKeys(p.read))...)
	}
}

func (p pair) reportLate(effect *flow.Event, columns ...string) {
	f := p.finding(lateClaim, columns...)
	what := p.write.Subject()
	if p.write.Store == flow.Database {
		what = f.Subject
	}
	f.Message = fmt.Sprintf("two runs can both pass the look-up of %s, and each %s before either records it", what, effect.Describe())
	f.Related = []result.Note{
		p.Note(p.read.Place, "looked up here: "+what),
		p.Note(effect.Place, "the effect is here: it "+effect.Describe()),
		p.Note(p.write.Place, "recorded only here"),
	}
	if p.write.Verb == flow.Update {
		f.Fault = p.fault(columns[0], effect)
	}
	f.Fix, f.Effect = p.claimFix(columns), p.Model.Position(effect.Place)
	p.Report(f)
}

func (p pair) claimFix(columns []string) string {
	switch {
	case p.write.Verb == flow.Delete && race.IsPoll(p.read):
		return "lease the rows before the effect: poll them FOR UPDATE SKIP LOCKED, and delete them in the same transaction"
	case p.write.Verb == flow.Delete:
		return "delete first, and go on only if that removed something"
	case p.write.Store == flow.Redis:
		return "claim the key with SETNX before the effect, and stop when that is lost"
	case p.write.Store == flow.Memory:
		return "look up and store in one step (LoadOrStore, or one hold of the mutex) before the effect"
	case p.write.Verb == flow.Insert:
		key := "a unique key on (" + strings.Join(columns, ", ") + ")"
		if race.Refuser(p.read, p.write) != nil {
			key = "its unique key"
		}
		return "insert the row first, under " + key + ", and let only the winner go on;\nor run the work in idem.Do or idem.Call"
	}
	return fmt.Sprintf("claim the row before the effect: change %s by an UPDATE whose WHERE repeats the test,\nand go on only if the row count is 1", columns[0])
}
