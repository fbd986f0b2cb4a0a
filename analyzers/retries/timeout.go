package retries

import (
	"fmt"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/schema"
)

var (
	stateColumn  = regexp.MustCompile(`(^|_)(status|state|phase|result)$`)
	finalFailure = regexp.MustCompile(`(?i)fail|reject|declin|cancel|error|unpaid|revers|refund|void`)
	amountColumn = regexp.MustCompile(`amount|cents|balance|price|total|(^|_)(m?sats?|fee|credits?|quota|funds)(_|$)`)
	paymentTable = regexp.MustCompile(`pay|charge|transfer|withdraw|refund|disburse|wires?$|remit|swap|melt|top_?up|transactions?$`)
)

func holdsAmounts(e *flow.Event) bool {
	return e.Schema != nil && slices.ContainsFunc(e.Schema.Columns, func(c schema.Column) bool { return amountColumn.MatchString(c.Name) })
}

func checkTimeouts(run *model.Run) {
	for _, call := range run.Events {
		if call.Verb != flow.Send && (call.Verb != flow.Ask || call.Channel != flow.Payment) || call.Channel == flow.Mail || call.Channel == flow.Message || call.Harmless {
			continue
		}
		for _, write := range run.Events[call.Seq+1:] {
			if !write.IsWrite() || write.Store != flow.Database {
				continue
			}
			if outcome := givesUp(run, call, write); outcome != "" {
				reportTimeout(run, call, write, outcome)
				break
			}
		}
	}
}

// givesUp says how the write takes a time-out of the call for a failure, or returns "".
func givesUp(run *model.Run, call, write *flow.Event) string {
	failure := run.FailureOf(call)
	path := run.Failing(run.And(call.Path, write.Path), call)
	if path == cond.False {
		return ""
	}
	path = run.And(run.And(path, failure), write.Path)
	for _, set := range write.Sets {
		// where is where the write has this meaning, and outcome puts that in words.
		where, outcome := cond.False, ""
		switch {
		case call.Verb == flow.Send && restores(run, call, write, set):
			where, outcome = write.Path, "gives "+write.Table+"."+set.Column+" back"
		case stateColumn.MatchString(set.Column) && isPayment(call, write):
			for _, alt := range run.AlternativesUnder(write.Path, set.Value) {
				if name := constantName(alt.Value); finalFailure.MatchString(name) && run.Meets(alt.Path, path) {
					where, outcome = run.Or(where, alt.Path), fmt.Sprintf("sets %s.%s to %s", write.Table, set.Column, name)
				}
			}
		}
		if where != cond.False && followsAnyError(run, call, where) {
			return outcome
		}
	}
	return ""
}

func isPayment(call, write *flow.Event) bool {
	return paymentTable.MatchString(write.Table) && (call.Channel == flow.Payment || holdsAmounts(write)) || call.Channel == flow.Payment && holdsAmounts(write)
}

// restores reports whether the assignment reverses one that came before the call.
func restores(run *model.Run, call, write *flow.Event, set flow.Assignment) bool {
	if !slices.Contains(write.Accumulated(), set.Column) || set.Sign < 0 {
		return false
	}
	return slices.ContainsFunc(run.Events[:call.Seq], func(debit *flow.Event) bool {
		return debit.IsWrite() && race.SameTable(debit, write) && slices.Contains(debit.Accumulated(), set.Column) && run.Together(debit, call) != cond.False
	}) && (call.Channel == flow.Payment || !strings.Contains(set.Column, "quota")) || call.Channel == flow.Payment && amountColumn.MatchString(set.Column)
}

// followsAnyError reports whether a time-out of the call leads there, with no look at what kind of error it is or at
// how often it has come, while an answer need not.
func followsAnyError(run *model.Run, call *flow.Event, where cond.Cond) bool {
	failed := run.Failing(run.And(call.Path, where), call)
	answered := run.Healthy(call.Path)
	if failed == cond.False || run.Implies(answered, run.Healthy(where)) || run.Implies(failed, run.Healthy(where)) && !looksAtAnswer(run, call, where) {
		return false
	}
	return !run.Decides(failed, run.Top(run.FailureOf(call))+1, func(a *flow.Atom) bool {
		return a.Origin()&(flow.FromFault|flow.FromResponse|flow.FromDeadline) != 0 || a.Relation == flow.Below && a.Origin()&(flow.FromRow|flow.FromRequest) != 0
	})
}

// looksAtAnswer reports whether, when the call is answered, the answer decides the way there.
func looksAtAnswer(run *model.Run, call *flow.Event, where cond.Cond) bool {
	return run.Decides(run.Healthy(run.And(call.Path, where)), run.Top(run.FailureOf(call)), func(a *flow.Atom) bool { return a.Origin()&flow.FromResponse != 0 })
}

// constantName returns a constant's text, or the name that its package gives to a number.
func constantName(v *flow.Value) string {
	if v = v.Unboxed(); v.Kind == flow.Result && len(v.Args) == 1 {
		v = v.Args[0].Unboxed()
	}
	if text, ok := v.Text(); ok || v.Kind != flow.Const || v.Type == nil {
		return map[bool]string{true: text}[ok]
	}
	if named := callgraph.Named(v.Type); named != nil && named.Obj().Pkg() != nil {
		scope := named.Obj().Pkg().Scope()
		for _, name := range scope.Names() {
			if c, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(c.Type(), named) && c.Val().Kind() == constant.Int && c.Val().String() == v.Name {
				return name
			}
		}
	}
	return ""
}

func reportTimeout(run *model.Run, call, write *flow.Event, outcome string) {
	f := run.Model.NewFinding(timeoutAsFailure, write.Toward(call.Place), "")
	f.Message = fmt.Sprintf("any error of %s, a time-out too, %s, though the provider may have carried the payment out", call.Name, outcome)
	f.Related = []result.Note{run.Note(call.Place, "the call is here"), run.Note(write.Place, "it is given up here")}
	f.Fix = "give up only on a definite refusal; on any other error keep the payment pending, and settle it by asking the provider for its status"
	run.Report(f)
}
