package checkthenact

import (
	"fmt"
	"slices"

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

// handOff is a racing change of state, which is harmful if a poller acts on the new state.
type handOff struct {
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
				if test.Op == "=" && test.Value.Kind == flow.Const {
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

func (p pair) noteWriteBack() {
	if p.write.Verb != flow.Update || p.write.Store != flow.Database || race.Repeats(p.read, p.write) {
		return
	}
	saved := writeBack{table: p.write.Table}
	for _, set := range p.write.Sets {
		if v := p.Under(p.path, set.Value); v.Kind == flow.Column && v.Event == p.read && v.Name == set.Column {
			saved.columns = append(saved.columns, set.Column)
		}
	}
	if len(saved.columns) == 0 || p.Isolated(p.read, p.write) || p.isLocked() {
		return
	}
	saved.finding = p.finding(racyUpdate)
	// One finding for the function that does the saving, whoever read the row.
	saver := p.write.Written()
	saved.finding.Key, saved.finding.Rank = p.write.Table, len(ranks)
	saved.finding.Related = []result.Note{p.Note(p.read.Place, "read here"), p.Note(saver, "saved whole here")}
	in := p.inspector
	p.Then(func() { in.writeBacks = append(in.writeBacks, saved) })
}

func (in *inspector) reportWriteBacks() {
	reported := map[result.Position]bool{}
	for _, saved := range in.writeBacks {
		f := saved.finding
		at := slices.IndexFunc(saved.columns, func(name string) bool { return in.accumulated[column{saved.table, name}] })
		if at < 0 || reported[f.Related[1].Position] {
			continue
		}
		reported[f.Related[1].Position] = true
		f.Subject = fmt.Sprintf("%s(%s)", saved.table, saved.columns[at])
		f.Message = fmt.Sprintf("this save writes back %s as it was read, and so undoes what other requests have added or taken since", f.Subject)
		f.Fix = fmt.Sprintf("write only the columns that were changed, and leave %s out", saved.columns[at])
		in.model.Report(f)
	}
}

func (p pair) noteHandOff(f model.Finding, name string) {
	set := p.write.Assigned(name)
	if set == nil || set.Value.Kind != flow.Const {
		return
	}
	f.Message = fmt.Sprintf("two requests can both pass the test of %s; the slower one then sets the row back to %s, and the poller acts on it again", f.Subject, set.Value.Name)
	in, change := p.inspector, handOff{f, state{column{p.write.Table, name}, set.Value.Name}}
	p.Then(func() { in.handOffs = append(in.handOffs, change) })
}

func (in *inspector) reportHandOffs() {
	for _, change := range in.handOffs {
		if in.polled[change.to] {
			in.model.Report(change.finding)
		}
	}
}
