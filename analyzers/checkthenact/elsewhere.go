package checkthenact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// Two kinds of harm lie in other code than the racing write: a balance that is accumulated elsewhere, and a poller
// that acts on the state which the write sets.

// state is a value of a column.
type state struct {
	column
	value string
}

// writeBack is a save of a whole row, with the columns that it only carries from its read.
type writeBack struct {
	finding model.Finding
	table   string
	columns []string
}

// setBack is a racing change of state, which is harmful if a poller acts on the new state.
type setBack struct {
	finding model.Finding
	to      state
}

func (in *inspector) noteColumns(run *model.Run) {
	var accumulated []column
	var polled []state
	for _, e := range run.Events {
		if e.Store == flow.Database && e.IsWrite() && !run.RunsOnce(e) {
			for _, name := range e.Accumulated() {
				accumulated = append(accumulated, column{e.Table, name})
			}
		}
		if race.IsPoll(e) && e.Poller() != nil && slices.ContainsFunc(run.Effects, func(effect *flow.Event) bool {
			return effect.Seq > e.Seq && run.OnlyIfFound(run.Together(e, effect), e)
		}) {
			for _, test := range e.Tests {
				if test.Op == "=" && test.Value.Kind == flow.Const && movesOn(run, e, test) {
					polled = append(polled, state{column{e.Table, test.Column}, test.Value.Name})
				}
			}
		}
	}
	run.Then(func() {
		for _, c := range accumulated {
			in.accumulated[c] = true
		}
		for _, s := range polled {
			in.polled[s] = true
		}
	})
}

// movesOn reports whether the poller takes its row out of the state that it polls for.
func movesOn(run *model.Run, poll *flow.Event, state flow.Test) bool {
	return slices.ContainsFunc(run.Events[poll.Seq:], func(write *flow.Event) bool {
		set := write.Assigned(state.Column)
		return write.Verb == flow.Update && race.SameTable(poll, write) && set != nil && !set.IsCarried() && set.Value.ID != state.Value.ID
	})
}

func (p pair) noteWriteBack() {
	if p.write.Verb != flow.Update || p.write.Store != flow.Database || race.Repeats(p.read, p.write) {
		return
	}
	saved := writeBack{table: p.write.Table}
	for _, set := range p.write.Sets {
		if p.carries(set) {
			saved.columns = append(saved.columns, set.Column)
		}
	}
	if len(saved.columns) == 0 || p.Isolated(p.read, p.write) || p.isLocked() {
		return
	}
	saved.finding = p.finding(racyUpdate)
	saver := p.write.Written()
	saved.finding.Rank = len(ranks)
	saved.finding.Related = []result.Note{p.Note(p.read.Place, "read here"), p.Note(saver, "saved whole here")}
	in := p.inspector
	p.Then(func() { in.writeBacks = append(in.writeBacks, saved) })
}

// carries reports whether the assignment puts back what the read found. On other paths a cache may have stood in for it.
func (p pair) carries(set flow.Assignment) bool {
	carried := false
	for _, alt := range p.AlternativesUnder(p.And(p.path, p.Hit(p.read)), set.Value) {
		switch v := alt.Unboxed(); {
		case v.Kind == flow.Column && v.Name == set.Column:
			carried = carried || v.Event == p.read
		case v.Kind != flow.Field && !v.IsZero():
			return false
		}
	}
	return carried
}

// reportWriteBacks gives one finding for each save, whoever read the row. It names the other readers.
func (in *inspector) reportWriteBacks() {
	var findings []*model.Finding
	bySave := map[result.Position]*model.Finding{}
	for _, saved := range in.writeBacks {
		undone := slices.DeleteFunc(saved.columns, func(name string) bool { return !in.accumulated[column{saved.table, name}] })
		if len(undone) == 0 {
			continue
		}
		f := &saved.finding
		if first := bySave[f.Related[1].Position]; first != nil {
			if note := f.AlsoHere(); note.Position != first.Position && !slices.Contains(first.Related, note) {
				first.Related = append(first.Related, note)
			}
			continue
		}
		gravest := undone[max(0, slices.IndexFunc(undone, flow.IsAmount))]
		f.Subject = fmt.Sprintf("%s(%s)", saved.table, undone[0])
		f.Message = fmt.Sprintf("this save writes back %s(%s) as it was read, and so undoes what other requests have added or taken since", saved.table, gravest)
		f.Fix = "write only the columns that were changed, and leave out " + strings.Join(undone, ", ")
		findings, bySave[f.Related[1].Position] = append(findings, f), f
	}
	for _, f := range findings {
		in.model.Report(*f)
	}
}

func (p pair) noteSetBack(f model.Finding, name string) {
	set := p.write.Assigned(name)
	if set == nil || set.Value.Kind != flow.Const {
		return
	}
	f.Message = fmt.Sprintf("two requests can both pass the test of %s; the slower one then sets the row back to %s, and the poller acts on it again", f.Subject, set.Value.Name)
	in, change := p.inspector, setBack{f, state{column{p.write.Table, name}, set.Value.Name}}
	p.Then(func() { in.setBacks = append(in.setBacks, change) })
}

func (in *inspector) reportSetBacks() {
	for _, change := range in.setBacks {
		if in.polled[change.to] {
			in.model.Report(change.finding)
		}
	}
}
