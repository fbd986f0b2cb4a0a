package retries

import (
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// repetition is a loop, a library's retry, or a function that leads back to itself.
type repetition struct {
	at       flow.Place
	again    cond.Cond // where one turn leads to another
	begin    int       // the turn's first event
	contains func(flow.Place) bool
	counted  bool
	paced    bool // it is a loop that waits between its turns
}

// retriesOf returns the repetitions that make the call again because it failed, innermost first.
func (in *inspector) retriesOf(run *model.Run, call *flow.Event) []repetition {
	var around []repetition
	for loop := call.Loop; loop != nil; loop = loop.Loop {
		// A list of pauses is gone through for one piece of work; any other list holds other work, or other providers.
		if loop.Frame != nil && (!loop.Ranges || loop.Waits) {
			counted := loop.Counted || loop.Compares || asksForMore(loop) || loop.Retries && mayHaveDeadline(loop.Place)
			around = append(around, repetition{
				at: loop.Place, again: loop.Again, begin: loop.Begin, contains: loop.Contains, counted: counted, paced: loop.Waits,
			})
		}
	}
	around = append(around, in.recursionsAround(run, call)...)
	return slices.DeleteFunc(around, func(r repetition) bool { return !r.retries(run, call) })
}

// asksForMore reports whether the loop's condition is a call that compares numbers, as an iterator's is.
func asksForMore(loop *flow.Loop) bool {
	branch, ok := loop.Site.(*ssa.If)
	if !ok {
		return false
	}
	call, ok := branch.Cond.(*ssa.Call)
	if !ok || len(call.Call.Args) != 1 {
		return false
	}
	callee := call.Call.StaticCallee()
	if callee == nil || len(callee.Blocks) > maxIteratorBlocks {
		return false
	}
	return slices.ContainsFunc(callee.Blocks, func(block *ssa.BasicBlock) bool { return slices.ContainsFunc(block.Instrs, isOrdering) })
}

func isOrdering(instr ssa.Instruction) bool {
	test, ok := instr.(*ssa.BinOp)
	return ok && slices.Contains([]token.Token{token.LSS, token.LEQ, token.GTR, token.GEQ}, test.Op)
}

// maxIteratorBlocks tells an iterator's test from a function that does the work itself.
const maxIteratorBlocks = 4

// retries reports whether the next turn comes because the call failed.
func (r repetition) retries(run *model.Run, call *flow.Event) bool {
	takesNewWork := func(e *flow.Event) bool {
		return e.Verb == flow.Receive || race.IsPoll(e) || isBatchFor(e, call)
	}
	if slices.ContainsFunc(run.Events[r.begin:call.Seq], takesNewWork) {
		return false
	}
	again := run.And(r.again, call.Path)
	failed, accepted := run.Failing(again, call), whenAccepted(run, again, call)
	if accepted == cond.False {
		return failed != cond.False || whenBusy(run, again, call) != cond.False
	}
	// The answer's body may be what tells success from failure.
	return !run.Implies(failed, accepted) && run.Decides(accepted, run.Top(run.FailureOf(call)), isOfAnswer)
}

// isBatchFor reports whether e reads a list, and the call is made for each item of one.
func isBatchFor(e, call *flow.Event) bool {
	return e.Verb == flow.Read && e.Many && call.Loop != nil && call.Loop.Ranges && !call.Loop.Contains(e.Place)
}

func (in *inspector) checkLoops(run *model.Run) {
	for _, call := range run.Effects {
		// To open a stream again is to reconnect.
		if !isSent(call) || call.Many && call.Channel != flow.Payment {
			continue
		}
		for _, retry := range in.retriesOf(run, call) {
			if retry.isCapped(run, call) {
				continue
			}
			f := run.Model.NewFinding(unboundedRetry, retry.at, "")
			f.Message = fmt.Sprintf("%s is tried again here each time that it fails, and nothing ends that", call.Name)
			f.Related = []result.Note{run.Note(call.Place, "the call is here")}
			f.Fix = "stop after a number of attempts or at a deadline, and leave the item where an operator will see it"
			if retry.mayOnlySetUp(run, call) {
				waiting := setUpRetry{f, call.Frame.Root().Func}
				run.Then(func() { in.setUpRetries = append(in.setUpRetries, waiting) })
			} else {
				run.Report(f)
			}
		}
	}
}

// isCapped reports whether a counter, the clock or a deadline from outside can end it.
func (r repetition) isCapped(run *model.Run, call *flow.Event) bool {
	if r.counted {
		return true
	}
	// A turn may give up before it gets to the call, so the way round is judged as a whole.
	again := run.Failing(r.again, call)
	if !run.Meets(again, run.Healthy(call.Path)) {
		again = whenBusy(run, r.again, call)
	}
	return run.Decides(again, 1, func(a *flow.Atom) bool { return r.contains(a.Place) && r.mayEnd(a) })
}

// mayEnd reports whether the test, made in each turn, may come out otherwise in a later one.
func (r repetition) mayEnd(a *flow.Atom) bool {
	switch {
	case a.Relation == flow.Ready && a.Left.Kind == flow.Fresh && r.contains(a.Left.Event.Place):
		return false // a pause
	case a.Origin()&(flow.FromLoop|flow.FromClock|flow.FromDeadline) != 0:
		return true
	case a.Relation == flow.Ready || asksContext(a):
		return mayHaveDeadline(r.at)
	case isOfAnswer(a):
		return false
	case a.Relation == flow.Equals:
		return countsAttempts(a) || a.Left.Kind == flow.Result && !a.Right.IsZero()
	}
	return a.Relation == flow.Below || a.Relation == flow.IsTrue
}
