package retries

import (
	"fmt"
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

const capFix = "count the attempts, and after the last move the item to a dead-letter state that raises an alarm"

// retries reports whether the loop goes round again because the call failed, on the same work.
func retries(run *model.Run, loop *flow.Loop, call *flow.Event) bool {
	again := run.And(loop.Again, call.Path)
	if call.Verb != flow.Send || run.Failing(again, call) == cond.False {
		return false
	}
	// A turn that takes in new work is no retry.
	if slices.ContainsFunc(run.Events[loop.Begin:call.Seq], func(e *flow.Event) bool { return e.Verb == flow.Receive || race.IsPoll(e) }) {
		return false
	}
	answered := run.Healthy(again)
	return answered == cond.False || run.Decides(answered, run.Top(run.FailureOf(call)), func(a *flow.Atom) bool { return a.Origin()&flow.FromResponse != 0 })
}

func checkLoops(run *model.Run) {
	for _, loop := range run.Loops {
		if loop.Counted || loop.Frame == nil {
			continue
		}
		for _, call := range run.Events[loop.Begin:loop.End] {
			if call.Harmless || !retries(run, loop, call) || isCapped(run, loop, call) {
				continue
			}
			f := run.Model.NewFinding(unboundedRetry, loop.Place, "")
			f.Message = fmt.Sprintf("this loop tries %s again after every failure, and nothing ends it", call.Name)
			f.Related = []result.Note{run.Note(call.Place, "the call is here")}
			f.Fix = "stop after a number of attempts or at a deadline, and leave the item where an operator will see it"
			run.Report(f)
		}
	}
}

// isCapped reports whether a counter, the clock or a deadline from outside the loop can end it.
func isCapped(run *model.Run, loop *flow.Loop, call *flow.Event) bool {
	if loop.Compares {
		return true
	}
	// A turn may give up before it gets to the call, so the way round is judged as a whole.
	return run.Decides(run.Failing(loop.Again, call), 1, func(a *flow.Atom) bool {
		if a.Relation == flow.Ready && a.Left.Kind == flow.Fresh && loop.Contains(a.Left.Event.Place) {
			return false // a pause
		}
		inside := loop.Contains(a.Place)
		return inside && (a.Origin()&(flow.FromLoop|flow.FromClock|flow.FromDeadline) != 0 || a.Relation == flow.Below && a.Origin()&flow.FromResponse == 0 ||
			a.Relation == flow.IsTrue && a.Origin()&flow.FromResponse == 0 || a.Relation == flow.Equals && a.Left.Kind == flow.Result && a.Origin()&flow.FromResponse == 0 && !a.Right.IsZero())
	})
}

// countsAttempts reports whether the test looks at how often or how long an item has been tried.
func countsAttempts(a *flow.Atom) bool {
	switch a.Relation {
	case flow.Below:
		return a.Origin()&flow.FromResponse == 0
	case flow.IsTrue:
		return a.Left.Name == "Redelivered" || a.Origin()&flow.FromClock != 0
	case flow.Equals:
		n, known := a.Right.Int()
		return known && n > 1 && a.Origin()&flow.FromResponse == 0
	}
	return false
}

func checkRequeues(run *model.Run) {
	for _, op := range run.Operations {
		if op.Point != nil && op.Point.Nacked {
			f := run.Model.NewFinding(unboundedRetry, op.Point.Place, "")
			f.Message = "a message that still fails after its retries is nacked and delivered again, without end"
			f.Fix = "add the PoisonQueue middleware in front of Retry"
			run.Report(f)
		}
	}
	for _, requeue := range run.Events {
		if requeue.Verb != flow.Requeue || !followsFailure(run, requeue) {
			continue
		}
		first := cond.Var(1)
		if requeue.Loop != nil {
			first = requeue.Loop.FirstVar
		}
		// Only a test that is made on the way out counts: what the work itself tests decides whether it fails.
		if run.Decides(requeue.Path, first, func(a *flow.Atom) bool { return countsAttempts(a) && leadsTo(a.Place, requeue) }) {
			continue
		}
		f := run.Model.NewFinding(unboundedRetry, requeue.Place, "")
		f.Message = "a message that fails is handed back here every time, so one that can never succeed goes round without end"
		f.Fix = capFix
		run.Report(f)
	}
}

// leadsTo reports whether the place is in a function that reaches the event, or in a small one that such a function asks.
func leadsTo(p flow.Place, e *flow.Event) bool {
	f := p.Frame
	for f != nil && !e.Frame.Within(f) && f.End == f.Begin {
		f = f.Caller.Frame
	}
	return f != nil && e.Frame.Within(f)
}

// followsFailure reports whether a message is handed back because its work failed, and not only at a shutdown.
func followsFailure(run *model.Run, requeue *flow.Event) bool {
	if run.Decides(requeue.Path, 1, func(a *flow.Atom) bool { return a.Relation == flow.Ready || a.Origin() == flow.FromDeadline }) {
		return false
	}
	return run.Decides(requeue.Path, 1, func(a *flow.Atom) bool {
		return a.Relation == flow.Failure || a.Relation == flow.Equals && a.Left.Type != nil && flow.IsError(a.Left.Type) && a.Right.Kind == flow.Nil
	})
}

// checkRows finds polled rows that are sent again and again.
func checkRows(run *model.Run) {
	for _, poll := range run.Events {
		if !race.IsPoll(poll) || poll.Partial || poll.Poller() == nil && !poll.Many || run.RunsOnce(poll) || hasCap(poll) {
			continue
		}
		for _, call := range run.Effects {
			if call.Verb == flow.Send && call.Seq > poll.Seq && race.ReadsFrom(call.Payload, poll) {
				checkRow(run, poll, call)
			}
		}
	}
}

// hasCap reports whether the poll leaves out rows that were tried too often, or are too old.
func hasCap(poll *flow.Event) bool {
	return slices.ContainsFunc(poll.Tests, func(t flow.Test) bool {
		timely := t.Value != nil && t.Value.Has(flow.FromClock)
		return (t.Op == "<" || t.Op == "<=" || t.Op == "?") && (flow.IsTally(t.Column) || !timely && t.Op != "?" && !isTime(t.Column)) || (t.Op == ">" || t.Op == ">=") && !flow.IsIdentity(poll, t.Column)
	})
}

func isTime(column string) bool { return timeColumn.MatchString(column) }

// leaves reports whether the write takes the row out of the poll's sight, and returns whether it puts it back.
func leaves(poll, write *flow.Event, values func(*flow.Value) []*flow.Value) (out, back bool) {
	if write.Verb == flow.Delete {
		return true, false
	}
	for _, test := range poll.Tests {
		if set := write.Assigned(test.Column); set != nil && race.IsStateTest(test) {
			for _, v := range values(set.Value) {
				stays := v.IsConstant() && !race.Fails(test, v) || v.Kind == flow.Column && v.Name == test.Column
				out, back = out || !stays, back || stays && v.IsConstant()
			}
		}
	}
	return out, back && !out
}

func checkRow(run *model.Run, poll, call *flow.Event) {
	failed := run.And(run.Failing(run.And(poll.Path, call.Path), call), run.FailureOf(call))
	if failed == cond.False {
		return
	}
	taken, finished := poll.Verb == flow.Update, false
	var putBack *flow.Event
	for _, write := range run.Events[poll.Seq+1:] {
		if !write.IsWrite() || !race.SameRow(poll, write) {
			continue
		}
		after := run.And(run.Failing(write.Path, call), failed)
		out, back := leaves(poll, write, func(v *flow.Value) (values []*flow.Value) {
			for _, alt := range run.AlternativesUnder(write.Path, v) {
				if after == cond.False || run.Meets(run.Failing(alt.Path, call), after) {
					values = append(values, alt.Unboxed())
				}
			}
			return values
		})
		switch {
		case after == cond.False:
			finished = finished || out && write.Seq > call.Seq
		case out && write.Seq < call.Seq:
			taken = true
		case out:
			return
		case back && write.Seq > call.Seq:
			putBack = write
		}
	}
	if putBack == nil && (taken || !finished) || !goesOn(run, poll, call, failed) {
		return
	}
	// A test of the row's own count or age, before the call or after it, is a cap.
	onward := failed
	if putBack != nil {
		onward = run.And(failed, run.Failing(putBack.Path, call))
	}
	if run.Decides(onward, run.Top(poll.Missed), func(a *flow.Atom) bool {
		return countsAttempts(a) && (race.ReadsFrom(a.Left, poll) || a.Right != nil && race.ReadsFrom(a.Right, poll))
	}) {
		return
	}
	reportRow(run, poll, call, putBack)
}

// goesOn reports whether the poll runs again after the failure.
func goesOn(run *model.Run, poll, call *flow.Event, failed cond.Cond) bool {
	loop := poll.Poller()
	return loop == nil || run.Meets(run.Failing(loop.Again, call), failed)
}

func reportRow(run *model.Run, poll, call, putBack *flow.Event) {
	at, fate := call.Toward(poll.Place), "stays where the poll finds it"
	if putBack != nil {
		at, fate = putBack.Toward(call.Place), "is put back for the next poll"
	} else if marked := slices.IndexFunc(run.Events[call.Seq:], func(e *flow.Event) bool { return e.IsWrite() && race.SameRow(poll, e) }); marked >= 0 {
		at = call.Toward(run.Events[call.Seq+marked].Place)
	}
	f := run.Model.NewFinding(unboundedRetry, at, "")
	f.Message = fmt.Sprintf("when %s fails, its row in %s %s, and nothing limits how often", call.Name, poll.Table, fate)
	f.Related = []result.Note{run.Note(poll.Place, "polled here"), run.Note(call.Place, "the call is here")}
	f.Fix = "add an attempts column, raise it on each failure and leave out of the poll the rows that reach a limit;\nraise an alarm on those"
	run.Report(f)
}
