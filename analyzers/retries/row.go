package retries

import (
	"fmt"
	"slices"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// rowRetry is a polled row that is found again when the call that it led to fails.
type rowRetry struct {
	poll, call *flow.Event
	// back is the write that returns it to the poll, or nil if it never left; done is the one that a success leads to.
	back, done *flow.Event
	onward     cond.Cond
	// ends says that some failures take it out of the poll.
	ends bool
}

// rowRetries returns the polled rows that the run sends again after a failure.
func rowRetries(run *model.Run) []rowRetry {
	var found []rowRetry
	for _, poll := range run.Events {
		if !isPoll(run, poll) || poll.Poller() == nil && !poll.Many {
			continue
		}
		for _, call := range run.Effects {
			if !isSent(call) || call.Seq < poll.Seq || !comesFrom(call.Payload, poll) {
				continue
			}
			if retry := (rowRetry{poll: poll, call: call}); retry.follow(run) {
				found = append(found, retry)
			}
		}
	}
	return found
}

// follow goes through the writes to the row, and reports whether the poll finds it again after the call has failed.
func (r *rowRetry) follow(run *model.Run) bool {
	poll, call := r.poll, r.call
	r.onward = run.Failing(run.And(poll.Path, call.Path), call)
	taken := moveOf(run, poll, poll) >= mayLeave
	for _, write := range run.Events[poll.Seq+1:] {
		if !write.IsWrite() || !race.SameRow(poll, write) {
			continue
		}
		if r.done == nil && write.Seq > call.Seq && run.Together(call, write) != cond.False && moveOf(run, poll, write) == leaves {
			r.done = write
		}
		failed := run.And(run.Failing(write.Path, call), r.onward)
		if failed == cond.False {
			continue
		}
		out, back := r.moves(run, write, failed)
		if write.Seq < call.Seq {
			taken = taken || out != cond.False
			continue
		}
		if back != cond.False {
			r.back = write
		}
		r.onward, r.ends = run.And(r.onward, out.Not()), r.ends || out != cond.False
	}
	if r.done == nil && r.recurs(run) {
		return false
	}
	if r.back != nil {
		r.onward = run.And(r.onward, run.Failing(r.back.Path, call))
	} else if taken || r.done == nil {
		return false
	}
	again := cond.True
	if loop := poll.Poller(); loop != nil {
		again = run.Failing(loop.Again, call)
	}
	return run.Meets(again, r.onward)
}

// recurs reports whether a success puts the row back too, as it does a job that runs on a schedule.
func (r *rowRetry) recurs(run *model.Run) bool {
	return slices.ContainsFunc(run.Events[r.call.Seq:], func(write *flow.Event) bool {
		return write.IsWrite() && race.SameRow(r.poll, write) && whenAccepted(run, run.And(write.Path, r.call.Path), r.call) != cond.False && moveOf(run, r.poll, write) == putBack
	})
}

// moves returns the parts of failed on which the write may take the row out of the poll, and on which it puts it back.
func (r *rowRetry) moves(run *model.Run, write *flow.Event, failed cond.Cond) (out, back cond.Cond) {
	if write.Verb == flow.Delete {
		return failed, cond.False
	}
	out, back = cond.False, cond.False
	for _, test := range stateTests(r.poll) {
		set := write.Assigned(test.Column)
		if set == nil {
			continue
		}
		for _, alt := range run.AlternativesUnder(write.Path, set.Value) {
			switch where := run.And(run.Failing(alt.Path, r.call), failed); moveBy(test, alt.Unboxed()) {
			case putBack:
				back = run.Or(back, where)
			case mayLeave, leaves:
				out = run.Or(out, where)
			}
		}
	}
	return out, run.And(back, out.Not())
}

// isCapped reports whether the poll, or a test of the row's own count or age, may end the retries.
func (r *rowRetry) isCapped(run *model.Run) bool {
	if r.ends || r.poll.Partial || hasCap(r.poll) {
		return true
	}
	return run.Decides(r.onward, run.Top(r.poll.Missed), func(a *flow.Atom) bool {
		return countsAttempts(a) && (comesFrom(a.Left, r.poll) || comesFrom(a.Right, r.poll))
	})
}

// circling is a finding that is right unless a sweep, in any run, gives such rows up.
type circling struct {
	finding model.Finding
	states  []flow.Test
	root    *callgraph.Func
}

func (in *inspector) checkRows(run *model.Run, retries []rowRetry) {
	for _, r := range retries {
		if r.isCapped(run) {
			continue
		}
		row := circling{r.finding(run), stateTests(r.poll), detachedRoot(run, r.poll)}
		in.note(run, r.poll.Table, func(t *table) { t.circling = append(t.circling, row) })
	}
}

func (r *rowRetry) finding(run *model.Run) model.Finding {
	at, fate := r.call.Toward(r.poll.Place), "stays where the poll finds it"
	if r.back != nil {
		at, fate = r.back.Toward(r.call.Place), "is put back for the next poll"
	} else if note := r.failureNote(run); note != nil {
		at = r.call.Toward(note.Place)
	} else if r.done != nil {
		at = r.call.Toward(r.done.Place)
	}
	f := run.Model.NewFinding(unboundedRetry, at, "")
	f.Message = fmt.Sprintf("when %s fails, its row in %s %s, and nothing limits how often", r.call.Name, r.poll.Table, fate)
	f.Related = []result.Note{run.Note(r.poll.Place, "polled here"), run.Note(r.call.Place, "the call is here")}
	f.Fix = "add an attempts column, raise it on each failure and leave out of the poll the rows that reach a limit;\nraise an alarm on those"
	return f
}

// failureNote returns the last write by which the failure branch marks the row, or nil.
func (r *rowRetry) failureNote(run *model.Run) *flow.Event {
	for _, write := range slices.Backward(run.Events[r.call.Seq:]) {
		if write.IsWrite() && race.SameRow(r.poll, write) && run.Meets(run.Failing(write.Path, r.call), r.onward) {
			return write
		}
	}
	return nil
}

func (in *inspector) reportCircling(t *table) {
	for _, row := range t.circling {
		swept := slices.ContainsFunc(t.sweeps, func(s sweep) bool { return s.clears(row.states) })
		if !swept && !in.isRunBy(model.Client, row.root) {
			in.model.Report(row.finding)
		}
	}
}
