package unguarded

import (
	"fmt"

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
	checkRuntimeGuards(run)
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
	switch {
	case bare != nil:
		reportBare(run, op, bare)
	case len(op.Verdict.Open()) == 0 && op.Shortfall() != "":
		reportShortfall(run, op)
	}
}

// reportBare reports an effect that has no guard on the way to it.
func reportBare(run *model.Run, op *model.Judged, effect *verdict.Effect) {
	f := run.Model.NewFinding(missingGuard, op.At, op.Name)
	f.Message = fmt.Sprintf("%s must be idempotent, but a duplicate %s again: no guard is on the way", op.Name, effect.Describe())
	for _, step := range run.PathTo(effect.Place) {
		step.Message = "through " + step.Message
		f.Related = append(f.Related, step)
	}
	if last := len(f.Related) - 1; last >= 0 {
		f.Related[last].Message = "the effect is here: it " + effect.Describe()
	}
	if effect.MissAt != nil {
		f.Related = append(f.Related, run.Note(effect.MissAt.Place, effect.Miss))
	}
	f.Fix = "run the work in idem.Do (idem.Call for a call to a provider), or mount idemhttp.Require on the route;\n" +
		"or claim a key of the request's under a unique key, in the work's own transaction"
	run.Report(f)
}

// reportShortfall reports guards that give less than the policy asks for.
func reportShortfall(run *model.Run, op *model.Judged) {
	f := run.Model.NewFinding(missingGuard, op.At, op.Name)
	f.Message = op.Name + " falls short: " + op.Shortfall()
	for _, g := range op.Verdict.Guards {
		f.Related = append(f.Related, run.Note(g.Place, "its guard is here"))
	}
	f.Fix = "run the work in idem.Do or under idemhttp.Require, which store the answer and replay it"
	run.Report(f)
}

func reportOptionalKey(run *model.Run, op *model.Judged, effect verdict.Effect) {
	f := run.Model.NewFinding(optionalKey, effect.Skip.Place, "")
	f.Message = fmt.Sprintf("a request with no key skips the guard here, so a retry of %s %s again", op.Name, effect.Describe())
	f.Related = []result.Note{run.Note(effect.Skip.Guard.Place, "the guard is here"), run.Note(effect.Place, "the effect is here")}
	f.Fix = "refuse a request that has no key, or derive one from what the request names"
	run.Report(f)
}
