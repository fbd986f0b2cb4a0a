package checkthenact

import (
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
)

// checkMove judges a write that replaces an amount which an effect moves elsewhere, and reports whether it is one.
func (p pair) checkMove() bool {
	for _, set := range p.write.Sets {
		if set.Sign != 0 || set.IsCarried() || set.Base(p.write) != nil {
			continue
		}
		moves := func(e *flow.Event) bool { return p.movesColumn(e, set.Column) }
		if !slices.ContainsFunc(p.Effects, moves) {
			continue
		}
		if effects := p.dependents(moves); len(effects) > 0 || moves(p.write) {
			return p.isLocked() || p.judgeSpending(set.Column, effects, false)
		}
	}
	return false
}

// movesColumn reports whether the amount that e pays, adds or takes is worked out from a column of the row that was read.
func (p pair) movesColumn(e *flow.Event, column string) bool {
	var amounts []*flow.Value
	if e.Channel == flow.Payment && flow.IsAmount(column) {
		amounts = append(amounts, e.Payload)
	}
	for _, name := range e.Accumulated() {
		if set := e.Assigned(name); set != nil {
			amounts = append(amounts, set.Value)
		}
	}
	return slices.ContainsFunc(flow.Sources(amounts...), func(v *flow.Value) bool {
		return v.Kind == flow.Column && v.Event == p.read && v.Name == column
	})
}
