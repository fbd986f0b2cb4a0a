package libs

import (
	"slices"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/policy"
)

// What the policy says of the module's own functions and tables.

func names(entries []policy.Entry, callee *callgraph.Callee) bool {
	return slices.ContainsFunc(entries, func(e policy.Entry) bool { return e.Func != "" && e.MatchesFunc(callee.Pkg, callee.Local()) })
}

// policyRule lays the policy's word over what is known of a callee.
func (l *Library) policyRule(callee *callgraph.Callee, known *Rule) *Rule {
	proceed := func(c *flow.Call) *flow.Value {
		if known != nil && known.Meaning != nil {
			if result := known.Meaning(c); result != nil {
				return result
			}
		}
		return c.Proceed()
	}
	reach, word := l.wordOn(callee)
	if word == nil {
		return known
	}
	rule := &Rule{Reach: reach, Partial: known == nil || known.Partial, Meaning: func(c *flow.Call) *flow.Value { return word(c, proceed) }}
	if known != nil {
		rule.Reach |= known.Reach
	}
	return rule
}

// Around implements flow.Library.
func (l *Library) Around(c *flow.Call, do flow.Meaning) *flow.Value {
	if rule := l.rule(c.Callee); rule != nil && rule.Partial {
		if _, word := l.wordOn(c.Callee); word != nil {
			return word(c, do)
		}
	}
	return do(c)
}

// word makes a call as the policy describes it; proceed makes it as it is.
type word func(c *flow.Call, proceed flow.Meaning) *flow.Value

func (l *Library) wordOn(callee *callgraph.Callee) (callgraph.Reach, word) {
	switch {
	case names(l.policy.Guards, callee):
		return callgraph.Reads, trustedGuard
	case callee.Literal:
		return 0, nil
	case names(l.policy.Effects, callee):
		return callgraph.Acts, l.listedEffect
	case names(l.policy.Harmless, callee):
		return 0, harmless
	case names(l.policy.Locks, callee):
		return callgraph.Reads, func(c *flow.Call, _ flow.Meaning) *flow.Value { return l.takeLock(c, true) }
	}
	return 0, nil
}

// trustedGuard covers all that follows it.
func trustedGuard(c *flow.Call, proceed flow.Meaning) *flow.Value {
	c.Emit(&flow.Event{Verb: flow.Guard, Name: c.Callee.String(), Trusted: true, End: -1})
	return proceed(c)
}

func (l *Library) listedEffect(c *flow.Call, proceed flow.Meaning) *flow.Value {
	before := len(c.Events())
	results, seen := proceed(c), false
	for _, e := range c.Events()[before:] {
		if e.Verb == flow.Unresolved {
			e.Harmless = true
		} else if e.IsEffect() {
			e.Listed, seen = true, true
		}
	}
	if seen {
		return results
	}
	results = l.callOut(c, flow.Send, flow.Request)
	events := c.Events()
	events[len(events)-1].Listed = true
	return results
}

func harmless(c *flow.Call, proceed flow.Meaning) *flow.Value {
	before := len(c.Events())
	results := proceed(c)
	for _, e := range c.Events()[before:] {
		e.Harmless = true
	}
	return results
}

func (l *Library) applyTablePolicy(e *flow.Event) {
	matches := func(entry policy.Entry) bool { return entry.Table != "" && entry.MatchesTable(e.Table) }
	e.Listed = slices.ContainsFunc(l.policy.Effects, matches)
	e.Harmless = slices.ContainsFunc(l.policy.Harmless, matches)
}
