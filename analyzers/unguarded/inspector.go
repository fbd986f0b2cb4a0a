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

const (
	missingGuard     = "missing-guard"
	optionalKey      = "optional-key"
	splitTransaction = "split-transaction"
)

type inspector struct{}

func start(*model.Model) model.Inspector { return inspector{} }

// Finish implements model.Inspector.
func (inspector) Finish() {}

// Inspect implements model.Inspector.
func (inspector) Inspect(run *model.Run) {
	for _, op := range run.Operations {
		if op.IsHeld() {
			checkOperation(run, op)
		}
	}
	// The runtime guard is held to its promise wherever it is used.
	if slices.ContainsFunc(run.Events, isRuntimeGuard) {
		checkNesting(run)
		for _, split := range verdict.Judge(run.Study, run.Events, cond.True, false).Splits {
			if isRuntimeGuard(split.Claim) {
				reportSplit(run, split)
			}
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

func checkOperation(run *model.Run, op *model.Judged) {
	var bare *verdict.Effect
	for _, effect := range op.Verdict.Open() {
		switch {
		case effect.Split:
		case effect.Skip != nil:
			reportOptionalKey(run, op, effect)
		case bare == nil || effect.Frame.Depth < bare.Frame.Depth:
			bare = &effect
		}
	}
	for _, split := range op.Verdict.Splits {
		reportSplit(run, split)
	}
	f := run.Model.NewFinding(missingGuard, op.At, op.Name)
	switch {
	case bare != nil:
		f.Message = fmt.Sprintf("%s must be idempotent, but a duplicate %s again: no guard is on the way", op.Name, bare.Describe())
		for _, step := range run.PathTo(bare.Place) {
			step.Message = "through " + step.Message
			f.Related = append(f.Related, step)
		}
		if last := len(f.Related) - 1; last >= 0 {
			f.Related[last].Message = "the effect is here: it " + bare.Describe()
		}
		if bare.MissAt != nil {
			f.Related = append(f.Related, run.Note(bare.MissAt.Place, bare.Miss))
		}
		f.Fix = "run the work in idem.Do (idem.Call for a call to a provider), or mount idemhttp.Require on the route;\n" +
			"or claim a key of the request's under a unique key, in the work's own transaction"
	case len(op.Verdict.Open()) == 0 && op.Shortfall() != "":
		f.Message = op.Name + " falls short: " + op.Shortfall()
		f.Fix = "run the work in idem.Do or under idemhttp.Require, which store the answer and replay it"
		for _, g := range op.Verdict.Guards {
			f.Related = append(f.Related, run.Note(g.Place, "its guard is here"))
		}
	default:
		return
	}
	run.Report(f)
}

func reportOptionalKey(run *model.Run, op *model.Judged, effect verdict.Effect) {
	f := run.Model.NewFinding(optionalKey, effect.Skip.Place, "")
	f.Message = fmt.Sprintf("a request with no key skips the guard here, so a retry of %s %s again", op.Name, effect.Describe())
	f.Related = []result.Note{run.Note(effect.Skip.Guard.Place, "the guard is here"), run.Note(effect.Place, "the effect is here")}
	f.Fix = "refuse a request that has no key, or derive one from what the request names"
	run.Report(f)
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
