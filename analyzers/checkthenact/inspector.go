package checkthenact

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/schema"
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
	setBacks    []setBack
	// missingKeys holds the subjects of the findings that ask for a unique key.
	missingKeys map[string]bool
	renames     []model.Finding
}

type column struct{ table, name string }

func start(m *model.Model) model.Inspector {
	return &inspector{model: m, accumulated: map[column]bool{}, polled: map[state]bool{}, missingKeys: map[string]bool{}}
}

// Inspect implements model.Inspector.
func (in *inspector) Inspect(run *model.Run) {
	in.noteColumns(run)
	for _, write := range run.Events {
		if !write.IsWrite() || write.Harmless || write.IsLog() && write.Verb != flow.Insert || run.RunsOnce(write) || runsAlone(run, write) {
			continue
		}
		run.Try(func() { in.checkWrite(run, write) })
	}
}

// runsAlone reports whether the write is a poller's own, to a database that no second instance shares.
func runsAlone(run *model.Run, write *flow.Event) bool {
	return write.Store == flow.Database && run.Dialect(write) == schema.SQLite && run.RunnerOf(write) == model.Poller &&
		write.Poller().Frame != nil && write.Poller().Frame.Thread == write.Frame.Thread
}

func (in *inspector) checkWrite(run *model.Run, write *flow.Event) {
	// NOT EXISTS for a row with another value is a filter, and no look-up of the row that is inserted.
	asksForOthers := func(test flow.Test) bool {
		return test.Op == "<>" && !test.Value.IsConstant() && write.Assigned(test.Column) != nil
	}
	if write.IfAbsent && !slices.ContainsFunc(write.Tests, asksForOthers) {
		pair{run, in, write, write, run.Reached(write)}.checkInsert()
	}
	if write.Verb == flow.Update {
		pair{run, in, write, write, run.Reached(write)}.checkLease()
		pair{run, in, write, write, run.Reached(write)}.checkDebit()
	}
	for _, read := range slices.Backward(run.Events[:write.Seq]) {
		// An update that changes no row is a look-up too, for the insert that follows it.
		looksUp := read.Verb == flow.Read || read.Verb == flow.Update && write.Verb == flow.Insert
		if !looksUp || !race.SameTable(read, write) {
			continue
		}
		if p := (pair{run, in, read, write, run.Together(read, write)}); p.path != cond.False && !p.fillsCache() && !p.readsOwnRow() {
			p.check()
		}
	}
}

// Finish implements model.Inspector.
func (in *inspector) Finish() {
	in.reportWriteBacks()
	in.reportSetBacks()
	in.reportRenames()
}
