package unguarded

import (
	"fmt"
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/verdict"
)

// checkRuntimeGuards holds the runtime guard to its promise wherever it is used, in a required operation or not.
func checkRuntimeGuards(run *model.Run) {
	if !slices.ContainsFunc(run.Events, isRuntimeGuard) {
		return
	}
	checkNesting(run)
	for _, split := range verdict.Judge(run.Study, run.Events, cond.True, false).Splits {
		if isRuntimeGuard(split.Claim) {
			reportSplit(run, split)
		}
	}
}

func isRuntimeGuard(e *flow.Event) bool { return e.Verb == flow.Guard && !e.Trusted }

// checkNesting reports a runtime guard inside the transaction of another.
func checkNesting(run *model.Run) {
	for _, outer := range run.Events {
		if !isRuntimeGuard(outer) || outer.Tx == nil || outer.End <= outer.Seq {
			continue
		}
		for _, inner := range run.Events[outer.Seq+1 : outer.End] {
			if !isRuntimeGuard(inner) {
				continue
			}
			f := run.Model.NewFinding(splitTransaction, inner.Written(), "")
			f.Message = fmt.Sprintf("%s cannot share the transaction of %s, which is open here: the runtime refuses it, or with a new context it commits for itself", inner.Name, outer.Name)
			f.Related = []result.Note{run.Note(outer.Place, "the outer guard is here")}
			f.Fix = "keep one guard; under the outer one, send idem.ProviderKey with a call to a provider"
			run.Report(f)
		}
	}
}

func reportSplit(run *model.Run, split verdict.Split) {
	claim, effect := split.Claim, split.Effect
	at := effect.Toward(claim.Place)
	if split.Stuck {
		at = claim.Toward(effect.Place)
	} else if claim.Frame == nil || claim.Name == "idemhttp.Require" {
		at = handlerOf(run, effect)
	}
	f := run.Model.NewFinding(splitTransaction, at, claim.Table)
	f.Related = []result.Note{run.Note(claim.Place, "the key is claimed here"), run.Note(effect.Place, "the effect is here: it "+effect.Describe())}
	switch {
	case split.Stuck:
		f.Message = fmt.Sprintf("the claim commits by itself and stays when the work that %s fails, so the retry is refused for work that never happened", effect.Describe())
		f.Fix = "claim the key in the work's own transaction, or free it when the work fails"
	case effect.Verb == flow.Send:
		f.Message = fmt.Sprintf("this %s inside the claim's transaction: if that rolls back, the call stands and the retry makes it again", effect.Describe())
		f.Fix = "commit the claim before the call (idem.Call), or give the provider a key that is the same on every attempt (idem.ProviderKey)"
	default:
		f.Message = fmt.Sprintf("this %s outside the claim's transaction: if that rolls back, the write stands and the retry makes it again", effect.Describe())
		f.Fix = "make the write on the claim's transaction; under the runtime guard, give the repository idem.DB(pool) and the guard's context"
	}
	run.Report(f)
}

// handlerOf returns the call in the operation's own function that leads to the effect.
func handlerOf(run *model.Run, effect *flow.Event) flow.Place {
	if op := run.Serving(effect); op != nil && op.At.Frame != nil && effect.Frame.Within(op.At.Frame) {
		return effect.Toward(op.At)
	}
	return effect.Place
}
