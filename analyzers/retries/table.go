package retries

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
)

// table is what the whole module does with one table, and the findings that depend on that.
type table struct {
	shown  []showing
	polled [][]flow.Test // the state tests of each poll
	sweeps []sweep

	pruned      bool // something may delete its rows
	record      bool // it holds amounts or claims, which must be kept
	keyReadBack bool // a key that is stored in it goes out again

	givenUp    []givenUp
	circling   []circling
	queuePolls []queuePoll
}

// showing is a read by a route or an RPC; or, with a root, one that is so if they reach that.
type showing struct {
	states []flow.Test
	root   *callgraph.Func
}

func (in *inspector) named(name string) *table {
	if in.tables[name] == nil {
		in.tables[name] = &table{}
	}
	return in.tables[name]
}

// note has the table changed once the run is over.
func (in *inspector) note(run *model.Run, name string, change func(*table)) {
	run.Then(func() { change(in.named(name)) })
}

func (in *inspector) noteTables(run *model.Run) {
	for _, e := range run.Events {
		if e.Store != flow.Database || e.Table == "" {
			continue
		}
		if s, ok := sweepOf(e); ok {
			in.note(run, e.Table, func(t *table) { t.sweeps = append(t.sweeps, s) })
		}
		states := stateTests(e)
		if root := detachedRoot(run, e); root != nil && e.Verb == flow.Read {
			in.note(run, e.Table, func(t *table) { t.shown = append(t.shown, showing{states, root}) })
		}
		switch {
		case e.Verb == flow.Delete && !isDead(e.Frame.Root()):
			in.note(run, e.Table, func(t *table) { t.pruned = true })
		case e.Verb == flow.Insert && len(run.Claims(e)) > 0 && race.KeysKnown(e):
			in.note(run, e.Table, func(t *table) { t.record = true })
		case e.Verb == flow.Read && servesClient(run, e):
			in.note(run, e.Table, func(t *table) { t.shown = append(t.shown, showing{states: states}) })
		case isPoll(run, e):
			in.note(run, e.Table, func(t *table) { t.polled = append(t.polled, states) })
		}
	}
}
