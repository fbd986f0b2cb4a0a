package checkthenact

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
)

const (
	lateClaim          = "late-claim"
	racyInsert         = "racy-insert"
	racyUpdate         = "racy-update"
	unhandledDuplicate = "unhandled-duplicate"
)

// A read and what it decides get the first of these that fits.
var ranks = []string{lateClaim, racyInsert, racyUpdate, unhandledDuplicate}

type inspector struct {
	model *model.Model
	// accumulated holds the columns that some code adds to, and polled the states that a poller acts on.
	accumulated map[column]bool
	polled      map[state]bool
	writeBacks  []writeBack
	handOffs    []handOff
}

type column struct{ table, name string }

func start(m *model.Model) model.Inspector {
	return &inspector{model: m, accumulated: map[column]bool{}, polled: map[state]bool{}}
}

// pair is a read, and a later write to what it read.
type pair struct {
	*model.Run
	inspector   *inspector
	read, write *flow.Event
	path        cond.Cond // where both are reached
}

// Inspect implements model.Inspector.
func (in *inspector) Inspect(run *model.Run) {
	in.noteColumns(run)
	for _, write := range run.Events {
		if !write.IsWrite() || write.Harmless || write.IsLog() || run.RunsOnce(write) {
			continue
		}
		if write.IfAbsent {
			pair{run, in, write, write, run.Reached(write)}.checkInsert()
		}
		if write.Verb == flow.Update {
			pair{run, in, write, write, run.Reached(write)}.checkLease()
		}
		for _, read := range slices.Backward(run.Events[:write.Seq]) {
			if read.Verb != flow.Read && (read.Verb != flow.Update || write.Verb != flow.Insert) || !race.SameTable(read, write) {
				continue
			}
			if p := (pair{run, in, read, write, run.Together(read, write)}); p.path != cond.False {
				p.check()
			}
		}
	}
}

func (p pair) check() {
	switch {
	case p.read.Sums:
		p.checkSum()
	case race.Records(p.read, p.write) && (p.OnlyIfMissed(p.path, p.read) || p.write.Conflict != flow.Refuse && p.checkLateRecord()):
		p.checkInsert()
	case p.read.Verb == flow.Read && race.SameRow(p.read, p.write) && p.Meets(p.path, p.read.Missed.Not()):
		p.checkUpdate()
	}
}

// isRepeated reports whether a later read of the same thing decides again, as decides says, and so takes this one's place.
func (p pair) isRepeated(decides func(again pair) bool) bool {
	for _, again := range p.Events[p.read.Seq+1 : max(p.write.Seq, p.read.Seq+1)] {
		if again.Verb == flow.Read && race.SameTable(p.read, again) {
			if path := p.And(p.path, p.Reached(again)); path != cond.False && decides(pair{p.Run, p.inspector, again, p.write, path}) {
				return true
			}
		}
	}
	return false
}

// dependents returns the effects after the read, other than the write, that go with the write and that decided says
// the read decides. One that a claim or a key makes safe is left out.
func (p pair) dependents(decided func(path cond.Cond) bool) []*flow.Event {
	var effects []*flow.Event
	for _, e := range p.Effects {
		if e.Seq <= p.read.Seq || e == p.write || !p.Meets(p.path, p.Reached(e)) {
			continue
		}
		if decided(p.Together(p.read, e)) && !p.isSafe(e) {
			effects = append(effects, e)
		}
	}
	return effects
}

// isSafe reports whether the second of two racing runs cannot get the effect done.
func (p pair) isSafe(e *flow.Event) bool {
	switch {
	case e.Verb == flow.Send && e.Key != nil && p.Stable(e.Key) != cond.False:
		return true
	case e.Verb == flow.Send && e.Channel == flow.Message && race.IsPoll(p.read) && carriesIdentity(e.Payload, p.read):
		return true
	case e.IsWrite() && (e.Conflict != flow.Overwrite || len(e.Accumulated()) == 0) && slices.ContainsFunc(p.Claims(e), func(c race.Claim) bool { return !c.Assumed }):
		return true
	}
	return p.ClaimFor(p.read, e) != nil
}

func carriesIdentity(payload *flow.Value, read *flow.Event) bool {
	return slices.ContainsFunc(flow.Sources(payload), func(v *flow.Value) bool {
		return v.Event == read && (v.Kind == flow.Row || flow.IsIdentity(read, v.Name) || strings.HasSuffix(v.Name, "id") && isEventID(v.Name))
	})
}

func isEventID(column string) bool {
	return strings.Contains(column, "event") || strings.Contains(column, "message") || strings.Contains(column, "uuid")
}

// early returns the first of the effects that comes before the write, and stays when the write fails.
func (p pair) early(effects []*flow.Event) *flow.Event {
	for _, e := range effects {
		if e.Seq < p.write.Seq && (e.Tx == nil || e.Tx != p.write.Tx) {
			return e
		}
	}
	return nil
}

func (p pair) isLocked() bool { return p.read != p.write && p.LockFor(p.read, p.write, false) != nil }

// finding starts the finding of a check, on the key or column that the read decides.
func (p pair) finding(check string, columns ...string) model.Finding {
	subject := p.write.Table
	if p.write.Store == flow.Database && len(columns) > 0 {
		subject += "(" + strings.Join(columns, ", ") + ")"
	}
	f := p.Model.NewFinding(check, p.write.Toward(p.read.Place), subject)
	f.Key, f.Rank = p.write.Table, slices.Index(ranks, check)
	return f
}

// Finish implements model.Inspector.
func (in *inspector) Finish() {
	in.reportWriteBacks()
	in.reportHandOffs()
}
