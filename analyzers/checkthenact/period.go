package checkthenact

import (
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// checkPeriod judges a write that starts a new period, in which money would not move again, and reports whether it is one.
// Without money that is a throttle, which is meant to be rough.
func (p pair) checkPeriod() bool {
	if !p.MaySpend(p.read, p.write) {
		return false
	}
	column := p.Demand(p.read, p.path).Postponed(p.write)
	if column == "" {
		return false
	}
	if p.isLocked() || p.isRepeated(func(again pair) bool {
		return race.SameRow(again.read, p.write) && p.Demand(again.read, again.path).Postponed(p.write) != ""
	}) {
		return true
	}
	effects := p.dependents(func(e *flow.Event) bool {
		return movesMoney(e) && p.Demand(p.read, p.Together(p.read, e)).Postponed(p.write) != ""
	})
	return (len(effects) > 0 || p.write.IsEffect()) && p.judgeSpending(column, effects, false)
}
