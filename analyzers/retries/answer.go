package retries

import (
	"net/http"
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
	"github.com/idemlint/idemlint/internal/model"
)

// What the code makes of an outbound call's answer.

// isSent reports whether e is surely an outbound effect.
func isSent(e *flow.Event) bool {
	return e.Verb == flow.Send && !e.Harmless && !libs.HasUnknownMethod(e)
}

func isOfAnswer(a *flow.Atom) bool { return a.Origin()&flow.FromResponse != 0 && !isUnfollowed(a) }

// isUnfollowed reports whether the test is only of whether there is an error, which has too many sources to tell.
func isUnfollowed(a *flow.Atom) bool {
	return a.Relation == flow.Equals && a.Left.Kind == flow.Choice && a.Right.Kind == flow.Nil
}

// whenAccepted returns c for a run in which nothing fails, and the call gets the HTTP status that the code hopes for.
func whenAccepted(run *model.Run, c cond.Cond, call *flow.Event) cond.Cond {
	hoped := http.StatusOK
	for _, a := range run.Atoms()[run.Top(run.FailureOf(call)):] {
		if a.Relation != flow.Equals || !isStatus(a.Left) {
			continue
		}
		if status, _ := a.Right.Int(); status/100 == 2 {
			hoped = status
			break
		}
	}
	return whenAnswered(run, c, call, hoped)
}

// whenBusy returns c for a run in which the call is answered with a request to come back later.
func whenBusy(run *model.Run, c cond.Cond, call *flow.Event) cond.Cond {
	return run.Or(whenAnswered(run, c, call, http.StatusTooManyRequests), whenAnswered(run, c, call, http.StatusServiceUnavailable))
}

func whenAnswered(run *model.Run, c cond.Cond, call *flow.Event, status int) cond.Cond {
	atoms := run.Atoms()
	return run.Rewriter(run.Top(run.FailureOf(call)), func(v cond.Var) cond.Fate {
		switch holds, known := holdsFor(&atoms[v], status); {
		case !known:
			return cond.Keep
		case holds:
			return cond.Set
		}
		return cond.Clear
	}).Apply(run.Healthy(c))
}

func isStatus(v *flow.Value) bool { return v.Name == "StatusCode" && v.Has(flow.FromResponse) }

// holdsFor answers a test of an HTTP status.
func holdsFor(a *flow.Atom, status int) (holds, known bool) {
	switch {
	case !isOfAnswer(a):
	case a.Relation == flow.IsTrue && slices.Contains([]string{"IsSuccess", "IsSuccessState"}, a.Left.Name):
		return status < http.StatusMultipleChoices, true
	case a.Relation == flow.IsTrue && slices.Contains([]string{"IsError", "IsErrorState"}, a.Left.Name):
		return status >= http.StatusBadRequest, true
	case a.Relation == flow.Equals || a.Relation == flow.Below:
		left, knownLeft := numberFor(a.Left, status)
		right, knownRight := numberFor(a.Right, status)
		if a.Relation == flow.Equals {
			return left == right, knownLeft && knownRight
		}
		return left < right, knownLeft && knownRight
	}
	return false, false
}

func numberFor(v *flow.Value, status int) (int, bool) {
	if isStatus(v) {
		return status, true
	}
	if v.Kind == flow.Binary && v.Name == "/" && isStatus(v.Args[0]) {
		divisor, known := v.Args[1].Int()
		return status / max(divisor, 1), known
	}
	return v.Int()
}
