package retries

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// givenUp is a finding that is right unless a poll, in any run, takes up the rows in that state.
type givenUp struct {
	finding model.Finding
	column  string
	state   *flow.Value
}

func (in *inspector) checkTimeouts(run *model.Run) {
	for _, call := range run.Events {
		if mayPayUnseen(call) {
			in.checkTimeout(run, call)
		}
	}
}

// mayPayUnseen reports whether an error of the call leaves it open whether money has moved.
func mayPayUnseen(call *flow.Event) bool {
	switch call.Verb {
	case flow.Ask:
		return call.Channel == flow.Payment
	case flow.Guard:
		return !call.Trusted && call.Failed != cond.False
	}
	return isSent(call) && (call.Channel == flow.Payment || call.Channel == flow.Request)
}

func (in *inspector) checkTimeout(run *model.Run, call *flow.Event) {
	decided := false
	for _, step := range run.Events[max(call.Seq+1, call.End):] {
		if !step.IsWrite() && step.Verb != flow.Send || !run.Meets(call.Path, step.Path) {
			continue
		}
		losses := lossesBy(run, call, step)
		if len(losses) == 0 {
			continue
		}
		// A caller that asks what kind of error it got relies on the function that is reported already.
		if decided && examinesError(call.Toward(step.Place)) {
			continue
		}
		isBlind := func(l loss) bool { return followsAnyError(run, call, l.where) && !asksAgain(run, call, step, l.where) }
		if at := slices.IndexFunc(losses, isBlind); at >= 0 {
			decided = true
			in.reportTimeout(run, call, step, losses[at])
		}
	}
}

// followsAnyError reports whether an error that is no answer leads there, with no look at what kind it is or at how
// often it has come, while success does not.
func followsAnyError(run *model.Run, call *flow.Event, where cond.Cond) bool {
	where = run.And(call.Path, where)
	failed, first := run.Failing(where, call), run.Top(run.FailureOf(call))
	if failed == cond.False {
		return false
	}
	accepted := whenAccepted(run, where, call)
	if run.Implies(failed, accepted) && !run.Decides(accepted, first, isOfAnswer) {
		return false
	}
	return !run.Decides(failed, first+1, func(a *flow.Atom) bool {
		switch origin := a.Origin(); {
		case isUnfollowed(a) || comparesColumn(a):
			return false
		case origin&(flow.FromFault|flow.FromResponse) != 0:
			return true
		case origin&flow.FromDeadline != 0:
			// To set deadlines aside is not enough for a status query: none of its errors says that the payment failed.
			return call.Verb != flow.Ask
		}
		return countsAttempts(a) && a.Origin()&(flow.FromRow|flow.FromRequest) != 0
	})
}

// comparesColumn reports whether the test is only of whether a row holds some value already.
func comparesColumn(a *flow.Atom) bool {
	return a.Relation == flow.Equals && (a.Left.Kind == flow.Column || a.Right.Kind == flow.Column) && !countsAttempts(a)
}

// asksAgain reports whether, after the failure, the way there depends on an answer to some later call.
func asksAgain(run *model.Run, call, step *flow.Event, where cond.Cond) bool {
	where = run.Assume(run.And(call.Path, where), run.FailureOf(call))
	return slices.ContainsFunc(run.Events[call.Seq+1:step.Seq], func(query *flow.Event) bool {
		if query.Verb != flow.Ask && query.Verb != flow.Send {
			return false
		}
		asked := run.And(where, run.Assume(query.Path, run.FailureOf(call)))
		return !run.Implies(run.Healthy(asked), run.Failing(asked, query))
	})
}

// examinesError reports whether the error of the call at p is passed to a predicate.
func examinesError(p flow.Place) bool {
	call, ok := p.Site.(*ssa.Call)
	if !ok {
		return false
	}
	var examined func(ssa.Value) bool
	examined = func(v ssa.Value) bool {
		return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
			switch user := user.(type) {
			case *ssa.Extract:
				return flow.IsError(user.Type()) && examined(user)
			case *ssa.Call:
				return flow.IsError(v.Type()) && types.Identical(user.Type(), types.Typ[types.Bool])
			}
			return false
		})
	}
	return examined(call)
}

func (in *inspector) reportTimeout(run *model.Run, call, step *flow.Event, l loss) {
	f := run.Model.NewFinding(timeoutAsFailure, step.Toward(call.Place), "")
	if !pays(run, call) {
		f.Rank++
	}
	f.Fix = "give up only on a definite refusal; on any other error keep the payment pending, and settle it by asking the provider for its status"
	switch call.Verb {
	case flow.Ask:
		f.Message = fmt.Sprintf("an error of %s, which is no answer, %s, though the provider may have carried the payment out", call.Name, l.words)
	case flow.Guard:
		f.Message = fmt.Sprintf("any error of %s, ErrUnknown too, %s, though the work may have taken effect", call.Name, l.words)
		f.Fix = "on idem.ErrUnknown keep the payment pending, and ask again with the same key"
	default:
		f.Message = fmt.Sprintf("any error of %s, a time-out too, %s, though the provider may have carried the payment out", call.Name, l.words)
	}
	f.Related = []result.Note{run.Note(call.Place, "the call is here"), run.Note(step.Place, "it is given up here")}
	if l.state == nil {
		run.Report(f)
		return
	}
	row := givenUp{f, l.column, l.state}
	in.note(run, step.Table, func(t *table) { t.givenUp = append(t.givenUp, row) })
}

func (in *inspector) reportGivenUp(t *table) {
	for _, row := range t.givenUp {
		// A poll for failed rows alone may only tell of them; one that takes them with the pending rows tries them again.
		takesUp := func(test flow.Test) bool {
			if test.Column != row.column || !race.ListsStates(test) {
				return false
			}
			return !race.Fails(test, row.state) && slices.ContainsFunc(test.Value.Args, isOpen)
		}
		if !slices.ContainsFunc(slices.Concat(t.polled...), takesUp) {
			in.model.Report(row.finding)
		}
	}
}

func isOpen(state *flow.Value) bool { return openState(state.Unboxed().Name) }
