package retries

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/memo"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
)

// The ways in which code writes a payment off.

var (
	stateColumn  = memo.Matcher(`(^|_)(status|state|phase|result|outcome)$`)
	failedColumn = memo.Matcher(`^(is_)?failed(_at)?$`)
	failedState  = memo.Matcher(`(?i)fail|reject|declin|cancel|error|unpaid|revers|refund|void`)
	openState    = memo.Matcher(`(?i)pending|retry|unknown|transient|temporar|queued|review|^new$`)
	paymentTable = memo.Matcher(`pay|charge|transfer|withdraw|refund|disburse|wires?$|remit|melt|top_?up|transactions?$`)
	notice       = memo.Matcher(`notif|webhook|callback|mail|sms|receipt|outbox|sync`)
	undoes       = memo.Matcher(`(?i)refund|revers|void|cancel`)
	refunds      = memo.Matcher(`(?i)refund|revers`)
)

// loss is one meaning of an event that gives a payment up.
type loss struct {
	where cond.Cond
	words string
	// state is what a row's column is set to, if that is how it is given up.
	column string
	state  *flow.Value
}

// lossesBy returns the ways in which step gives up what the call may have carried out.
func lossesBy(run *model.Run, call, step *flow.Event) []loss {
	var losses []loss
	givesBack := func(words string) { losses = append(losses, loss{where: step.Path, words: words}) }
	switch {
	case step.Verb == flow.Send:
		isRefund := step.Channel == flow.Payment && refunds(step.Name)
		if isRefund && call.Verb != flow.Ask && !undoes(call.Name) {
			givesBack("gives the money back with " + step.Name)
		}
	case !step.IsWrite() || step.Store == flow.Memory || step.IsLog():
	case reversesEntry(run, call, step):
		givesBack("gives the money back with an entry in " + step.Table)
	default:
		for _, set := range step.Sets {
			if restores(run, call, step, set) {
				givesBack("gives " + strings.TrimSuffix(step.Table+"."+set.Column, ".") + " back")
			} else if isPayment(run, call, step) {
				losses = append(losses, failedStates(run, step, set)...)
			}
		}
	}
	return losses
}

// pays reports whether the call is known to be about money: by itself, or by the work that it guards.
func pays(run *model.Run, call *flow.Event) bool {
	guarded := run.Events[call.Seq:max(call.Seq+1, call.End)]
	return slices.ContainsFunc(guarded, func(e *flow.Event) bool { return e.Channel == flow.Payment })
}

func isPayment(run *model.Run, call, write *flow.Event) bool {
	if paymentTable(write.Table) {
		return write.HoldsAmounts() || pays(run, call)
	}
	return write.HoldsAmounts() && pays(run, call)
}

// precedes reports whether the run makes a write that pick accepts before the call, to the table of later.
func precedes(run *model.Run, call, later *flow.Event, pick func(*flow.Event) bool) bool {
	return slices.ContainsFunc(run.Events[:call.Seq], func(e *flow.Event) bool {
		return e.IsWrite() && race.SameTable(e, later) && pick(e) && run.Together(e, call) != cond.False
	})
}

// restores reports whether the assignment gives back what was taken for the call.
func restores(run *model.Run, call, write *flow.Event, set flow.Assignment) bool {
	if set.Direction(write) <= 0 || !slices.Contains(write.Accumulated(), set.Column) {
		return false
	}
	isMoney := flow.IsAmount(set.Column + write.Table)
	if pays(run, call) && isMoney {
		return true
	}
	// A quota pays for an answer, and a call that timed out gave none.
	if !isMoney || strings.Contains(set.Column, "quota") {
		return false
	}
	return precedes(run, call, write, func(debit *flow.Event) bool {
		taken := debit.Assigned(set.Column)
		if taken == nil || !slices.Contains(debit.Accumulated(), set.Column) {
			return false
		}
		// An amount that is added may be negative, unless it is the very one that is added again.
		otherAmount := taken.Value.ID != set.Value.ID && taken.Sign != 0
		return taken.Direction(debit) < 0 || debit.Site != write.Site || otherAmount
	})
}

// reversesEntry reports whether the insert books the opposite of an entry that was made for the call.
func reversesEntry(run *model.Run, call, insert *flow.Event) bool {
	if insert.Verb != flow.Insert || !insert.HoldsAmounts() {
		return false
	}
	return precedes(run, call, insert, func(entry *flow.Event) bool {
		return entry.Verb == flow.Insert && slices.ContainsFunc(insert.Sets, func(set flow.Assignment) bool {
			first := entry.Assigned(set.Column)
			if first == nil || first.Value.ID == set.Value.ID {
				return false
			}
			text, _ := set.Value.Text()
			return refunds(text) || text == "credit" || flow.IsAmount(set.Column) && flow.Shares(first.Value, set.Value)
		})
	})
}

// failedStates returns the final failures that the assignment may record.
func failedStates(run *model.Run, write *flow.Event, set flow.Assignment) []loss {
	if notice(write.Table + "." + set.Column) {
		return nil
	}
	isState := stateColumn(set.Column)
	if !isState && !failedColumn(set.Column) {
		return nil
	}
	var losses []loss
	for _, alt := range run.AlternativesUnder(write.Path, set.Value) {
		state := alt.Unboxed()
		if state.Kind == flow.Result && len(state.Args) == 1 && state.Args[0].IsConstant() {
			state = state.Args[0].Unboxed()
		}
		column := write.Table + "." + set.Column
		if !isState {
			if state.Has(flow.FromClock) || state.IsConstant() && !state.IsZero() {
				losses = append(losses, loss{where: alt.Path, words: "sets " + column})
			}
		} else if name := stateName(run, write, state); failedState(name) && !openState(name) {
			losses = append(losses, loss{alt.Path, fmt.Sprintf("sets %s to %s", column, name), set.Column, state})
		}
	}
	return losses
}
