package coverage

import (
	"fmt"
	"slices"
	"time"

	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/policy"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/schema"
	"github.com/idemlint/idemlint/internal/verdict"
)

const (
	unlistedOperation   = "unlisted-operation"
	unverifiedOperation = "unverified-operation"
	stalePolicy         = "stale-policy"
)

type inspector struct {
	model  *model.Model
	tables map[string]bool // those that the code goes to
}

func start(m *model.Model) model.Inspector { return &inspector{model: m, tables: map[string]bool{}} }

// Inspect implements model.Inspector.
func (in *inspector) Inspect(run *model.Run) {
	for _, op := range run.Operations {
		if op.Unlisted {
			reportUnlisted(run, op)
		}
		if op.IsHeld() && op.Status == result.Unverified {
			reportUnverified(run, op)
		}
	}
	var tables []string
	for _, e := range run.Events {
		if e.Table != "" && !slices.Contains(tables, e.Table) {
			tables = append(tables, e.Table)
		}
	}
	run.Then(func() {
		for _, table := range tables {
			in.tables[table] = true
		}
	})
}

func reportUnlisted(run *model.Run, op *model.Judged) {
	effect := op.Verdict.Effects[slices.IndexFunc(op.Verdict.Effects, func(e verdict.Effect) bool { return e.Listed })]
	f := run.Model.NewFinding(unlistedOperation, op.At, op.Name)
	f.Message = fmt.Sprintf("%s %s, which the policy lists as an effect, and is neither required nor exempt", op.Name, effect.Describe())
	f.Related = []result.Note{run.Note(effect.Place, "the effect is here")}
	f.Fix = fmt.Sprintf("add \"- %s: %s\" under require, or under exempt with a reason", policyKey(op.Kind), op.Name)
	run.Report(f)
}

// policyKey returns the key by which the policy names an operation of that kind.
func policyKey(kind result.OperationKind) string {
	switch kind {
	case result.Route:
		return "route"
	case result.RPC:
		return "rpc"
	}
	return "func"
}

func reportUnverified(run *model.Run, op *model.Judged) {
	f := run.Model.NewFinding(unverifiedOperation, op.At, op.Name)
	f.Message = fmt.Sprintf("%s must be idempotent, and cannot be judged: %s", op.Name, op.Reason)
	if calls := op.Verdict.Unresolved; len(calls) > 0 {
		f.Related = []result.Note{run.Note(calls[0].Place, "this call cannot be followed")}
	}
	f.Fix = "put a guard in front of the call, or name what is called in the policy, under effects or harmless"
	run.Report(f)
}

// Finish implements model.Inspector.
func (in *inspector) Finish() {
	p := in.model.Policy
	for _, e := range slices.Concat(p.Require, p.Exempt) {
		switch {
		case !slices.ContainsFunc(in.model.Operations, func(op *model.Operation) bool { return op.Matches(e) }):
			in.reportStale(e, "matches no operation", "correct the entry, or remove it; idemlint audit lists the operations")
		case e.Expired(in.model.Today):
			in.reportStale(e, "was exempt until "+e.Until.Format(time.DateOnly)+", and no longer is", "guard the operation and remove the exemption, or give it a new date")
		}
	}
	for _, e := range slices.Concat(p.Effects, p.Harmless, p.Guards, p.Locks) {
		if !in.exists(e) {
			in.reportStale(e, "matches nothing in the module", "correct the entry, or remove it")
		}
	}
}

func (in *inspector) exists(e policy.Entry) bool {
	if e.Table == "" {
		return in.model.Graph.HasCallee(e.MatchesFunc)
	}
	for table := range in.tables {
		if e.MatchesTable(table) {
			return true
		}
	}
	return slices.ContainsFunc(in.model.Schema.Tables(), func(t *schema.Table) bool { return e.MatchesTable(t.Name) })
}

func (in *inspector) reportStale(e policy.Entry, fault, fix string) {
	in.model.Report(model.Finding{
		Finding: result.Finding{Check: stalePolicy, Position: e.Position, Subject: e.String(), Message: fmt.Sprintf("%q %s", e.String(), fault), Fix: fix},
		Key:     fmt.Sprint(e.Position.Line),
	})
}
