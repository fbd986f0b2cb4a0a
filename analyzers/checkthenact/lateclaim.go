package checkthenact

import (
	"fmt"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// checkLateRecord covers a key that is stored again whether or not it was found. It leaves nothing more to check.
func (p pair) checkLateRecord() bool {
	effect := p.early(p.dependents(p.needsAbsence))
	if effect != nil && !p.isCache(effect) && !p.isLocked() {
		p.reportLate(effect, race.Columns(race.OwnKeys(p.read))...)
	}
	return false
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
	switch {
	case p.write.Store == flow.Redis:
		f.Fix = "claim the key with SETNX before the effect, and stop when that is lost"
	case p.write.Store == flow.Memory:
		f.Fix = "look up and store in one step (LoadOrStore, or one hold of the mutex) before the effect"
	case p.write.Verb == flow.Insert:
		f.Fix = fmt.Sprintf("insert the row first, under a unique key on (%s), and let only the winner go on;\nor run the work in idem.Do or idem.Call", strings.Join(columns, ", "))
	case p.write.Verb == flow.Delete:
		f.Fix = "delete the row first, and go on only if the row count is 1"
	default:
		f.Fix = fmt.Sprintf("claim the row first: UPDATE %s SET %s = <in progress> WHERE <its key> AND %[2]s <is as it was read>,\nand go on only if the row count is 1", p.write.Table, columns[0])
	}
	p.Report(f)
}
