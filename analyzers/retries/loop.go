package retries

import (
	"fmt"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// repetition is a loop, a library's retry, or a function that calls itself.
type repetition struct {
	at       flow.Place
	again    cond.Cond // where one turn leads to another
	begin    int       // the turn's first event
	contains func(flow.Place) bool
	counted  bool
}

// retriesOf returns the repetitions that make the call again because it failed, innermost first.
func retriesOf(run *model.Run, call *flow.Event) []repetition {
	var around []repetition
	for loop := call.Loop; loop != nil; loop = loop.Loop {
		// A list of pauses is gone through for one piece of work; any other list holds other work, or other providers.
		if loop.Frame != nil && (!loop.Ranges || loop.Waits) {
			counted := loop.Counted || loop.Compares || asksForMore(loop) || loop.Retries && mayHaveDeadline(loop.Place)
			around = append(around, repetition{loop.Place, loop.Again, loop.Begin, loop.Contains, counted})
		}
	}
	around = append(around, recursionsAround(run, call)...)
	return slices.DeleteFunc(around, func(r repetition) bool { return !r.retries(run, call) })
}

// asksForMore reports whether the loop's condition is a call that compares numbers, as an iterator's is.
func asksForMore(loop *flow.Loop) bool {
	branch, ok := loop.Site.(*ssa.If)
	if !ok {
		return false
	}
	call, ok := branch.Cond.(*ssa.Call)
	if !ok || call.Call.StaticCallee() == nil || len(call.Call.Args) != 1 {
		return false
	}
	for _, block := range call.Call.StaticCallee().Blocks {
		for _, instr := range block.Instrs {
			if test, ok := instr.(*ssa.BinOp); ok && slices.Contains([]token.Token{token.LSS, token.LEQ, token.GTR, token.GEQ}, test.Op) {
				return len(call.Call.StaticCallee().Blocks) <= maxIteratorBlocks
			}
		}
	}
	return false
}

// maxIteratorBlocks tells an iterator's test from a function that does the work itself.
const maxIteratorBlocks = 4

func (r repetition) retries(run *model.Run, call *flow.Event) bool {
	takesNewWork := func(e *flow.Event) bool { return e.Verb == flow.Receive || race.IsPoll(e) }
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

func checkLoops(run *model.Run) {
	for _, call := range run.Effects {
		if !isSent(call) {
			continue
		}
		for _, retry := range retriesOf(run, call) {
			if retry.isCapped(run, call) {
				continue
			}
			f := run.Model.NewFinding(unboundedRetry, retry.at, "")
			f.Message = fmt.Sprintf("%s is tried again here each time that it fails, and nothing ends that", call.Name)
			f.Related = []result.Note{run.Note(call.Place, "the call is here")}
			f.Fix = "stop after a number of attempts or at a deadline, and leave the item where an operator will see it"
			run.Report(f)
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

// countsAttempts reports whether the test looks at how often or how long an item has been tried.
func countsAttempts(a *flow.Atom) bool {
	if isOfAnswer(a) || isSize(a.Left) || isSize(a.Right) {
		return false
	}
	switch a.Relation {
	case flow.Below:
		return true
	case flow.IsTrue:
		return a.Left.Name == "Redelivered" || a.Origin()&flow.FromClock != 0
	case flow.Equals:
		n, known := a.Right.Int()
		return known && n > 1 || isTally(a.Left) || isTally(a.Right)
	}
	return false
}

// isSize reports whether v is an amount of money, or the length of something other than a list of earlier attempts.
func isSize(v *flow.Value) bool {
	switch {
	case v == nil:
		return false
	case v.Kind == flow.Result && v.Name == "len":
		return !history.MatchString(v.Args[0].Name)
	}
	name := strings.ToLower(v.Name)
	return (v.Kind == flow.Column || v.Kind == flow.Field) && flow.IsAmount(name) && !history.MatchString(name)
}

// history matches the names of records of earlier attempts; an entry of a map, such as a header, has none of its own.
var history = regexp.MustCompile(`(?i)attempt|tries|retr|error|fail|death|^\[\]$`)

// isTally reports whether v is a stored count of attempts, or the next one.
func isTally(v *flow.Value) bool {
	if v.Kind == flow.Binary {
		v = v.Args[0]
	}
	return v.Kind == flow.Column && attemptsColumn.MatchString(v.Name)
}
