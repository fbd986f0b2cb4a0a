package retries

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
)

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
		if requeue.Verb == flow.Requeue && followsFailure(run, requeue) && !isCounted(run, requeue) && !isLent(requeue) {
			f := run.Model.NewFinding(unboundedRetry, decidedAt(run, requeue), "")
			f.Message = "a message that fails is handed back here every time, so one that can never succeed goes round without end"
			f.Fix = "count the attempts, and after the last move the item to a dead-letter state that raises an alarm"
			run.Report(f)
		}
	}
}

// isLent reports whether the function that puts the item back returns it on other paths, as a pool's getter does.
func isLent(requeue *flow.Event) bool {
	lent := false
	requeue.Frame.Result.Walk(func(v *flow.Value) bool {
		lent = lent || !v.IsConstant() && requeue.Payload != nil && v.ID == requeue.Payload.ID
		return v.Kind == flow.Tuple || v.Kind == flow.Choice || v.Kind == flow.Boxed
	})
	return lent
}

// arrivalOf returns the event by which the message came, or nil.
func arrivalOf(run *model.Run, requeue *flow.Event) *flow.Event {
	for _, e := range slices.Backward(run.Events[:requeue.Seq]) {
		if e.Verb == flow.Receive {
			return e
		}
	}
	return nil
}

// decidedAt returns the place of the requeue, outside any wrapper that does nothing else.
func decidedAt(run *model.Run, requeue *flow.Event) flow.Place {
	at, arrival := requeue.Place, arrivalOf(run, requeue)
	for arrival != nil && arrival.Key != nil && at.Frame.Caller.Frame != nil && at.Frame.End-at.Frame.Begin == 1 {
		at = at.Frame.Caller
	}
	return at
}

// followsFailure reports whether a message is handed back because its work failed, and not only at a shutdown.
func followsFailure(run *model.Run, requeue *flow.Event) bool {
	atoms, first := run.Atoms(), cond.Var(1)
	if arrival := arrivalOf(run, requeue); arrival != nil {
		first = run.Top(arrival.Path) + 1
	}
	sound := run.Rewriter(first, func(v cond.Var) cond.Fate {
		switch a := &atoms[v]; {
		case a.Relation == flow.Failure:
			return cond.Clear
		case a.Relation == flow.Equals && a.Right.Kind == flow.Nil && a.Left.Type != nil && flow.IsError(a.Left.Type):
			return cond.Set
		}
		return cond.Keep
	})
	return !run.Implies(requeue.Path, sound.Apply(requeue.Path)) && !followsShutdown(run, requeue)
}

func followsShutdown(run *model.Run, requeue *flow.Event) bool {
	atoms := run.Atoms()
	running := run.Rewriter(1, func(v cond.Var) cond.Fate {
		if asksContext(&atoms[v]) {
			return cond.Set
		}
		return cond.Keep
	})
	isArrival := func(p flow.Place) bool {
		return slices.ContainsFunc(run.Events, func(e *flow.Event) bool { return e.Verb == flow.Receive && e.Site == p.Site })
	}
	return running.Apply(requeue.Path) == cond.False ||
		run.Decides(requeue.Path, 1, func(a *flow.Atom) bool { return a.Relation == flow.Ready && !isArrival(a.Place) })
}

// asksContext reports whether the test is ctx.Err() == nil.
func asksContext(a *flow.Atom) bool {
	test, ok := a.Place.Site.(*ssa.BinOp)
	if !ok || a.Relation != flow.Equals || a.Right.Kind != flow.Nil {
		return false
	}
	call, ok := test.X.(*ssa.Call)
	return ok && call.Call.IsInvoke() && flow.IsContext(call.Call.Value.Type())
}

// isCounted reports whether a test of the attempts is made on the way to the requeue. What the work itself tests
// only decides whether it fails.
func isCounted(run *model.Run, requeue *flow.Event) bool {
	first := cond.Var(1)
	if requeue.Loop != nil {
		first = requeue.Loop.FirstVar
	}
	return run.Decides(requeue.Path, first, func(a *flow.Atom) bool { return countsAttempts(a) && leadsTo(a.Place, requeue) })
}

// leadsTo reports whether the place is in a function that reaches the event, or in a small one that such a function asks.
func leadsTo(p flow.Place, e *flow.Event) bool {
	f := p.Frame
	for f != nil && !e.Frame.Within(f) && f.End == f.Begin {
		f = f.Caller.Frame
	}
	return f != nil && e.Frame.Within(f)
}
