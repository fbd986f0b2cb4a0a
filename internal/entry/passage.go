package entry

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// passage is a request's way through one layer. Besides those that the layer passes on, the rest of the chain gets
// the requests that bypass it. It is followed once for both, or each layer would double the work.
type passage struct {
	*flow.Machine
	layer
	rest   func(args []*flow.Value) *flow.Value
	goesOn func() cond.Cond // for gin

	depth            int
	args             []*flow.Value
	bypassed, served cond.Cond
	result           *flow.Value
	begin            int    // the first of the layer's events
	inner            [2]int // those of the rest of the chain
}

func newPassage(m *flow.Machine, l layer, goesOn func() cond.Cond, rest func([]*flow.Value) *flow.Value) *passage {
	return &passage{Machine: m, layer: l, goesOn: goesOn, rest: rest, begin: len(m.Events())}
}

// through runs the layer, which calls next or does not.
func (p *passage) through(args []*flow.Value, run func() *flow.Value) *flow.Value {
	present := cond.True
	if p.optional {
		present = p.Toss()
	}
	p.args, p.bypassed, p.depth = args, p.And(p.Path, present.Not()), p.Depth()
	result := flow.NilValue
	p.Only(present, func() { result = run() })
	left := p.And(p.bypassed, p.served.Not())
	if p.goesOn != nil {
		left = p.And(p.And(p.Path, p.served.Not()), p.goesOn())
	}
	if p.isRepeat(left) {
		left = cond.False
	}
	p.Only(left, func() { p.result = p.Choose(p.Path, p.rest(args), p.result) })
	if p.result == nil || !p.optional {
		return result
	}
	return p.Choose(present, result, p.result)
}

// next runs the rest of the chain for the current path, and for those that are known by now to go round the layer.
func (p *passage) next(args []*flow.Value) *flow.Value {
	if p.isRepeat(p.Path) {
		return p.result
	}
	own, others := p.Path, p.bypassed
	before := len(p.Events())
	if p.goesOn != nil && p.Depth() == p.depth+1 {
		others = p.Or(others, p.ReturnedSoFar())
	}
	others = p.And(others, p.served.Not())
	merged := make([]*flow.Value, len(args))
	for i, arg := range args {
		if merged[i] = arg; others != cond.False && i < len(p.args) {
			merged[i] = p.Choose(others, p.args[i], arg)
		}
	}
	p.Path = p.Or(own, others)
	p.served = p.Or(p.served, p.Path)
	goesOn, result := cond.True, flow.NilValue
	if p.goesOn != nil {
		goesOn = p.goesOn()
	}
	p.Only(goesOn, func() { result = p.rest(merged) })
	p.result, p.Path = result, own
	p.inner = [2]int{before, len(p.Events())}
	return result
}

// isRepeat reports whether the rest of the chain has been followed already, from a layer that claims and locks
// nothing. The way there on path then leads to the same effects, past the same guards.
func (p *passage) isRepeat(path cond.Cond) bool {
	if p.result == nil || p.inner[1] == p.inner[0] || path == cond.False {
		return false
	}
	events := p.Events()
	return !p.bringsOtherRequests(path) && !slices.ContainsFunc(slices.Concat(events[p.begin:p.inner[0]], events[p.inner[1]:]), func(e *flow.Event) bool {
		return e.Verb == flow.Guard || e.Verb == flow.Lock && e.Store != flow.Memory || e.IsWrite() && e.Conflict != flow.Overwrite && e.Store != flow.Memory
	})
}

// bringsOtherRequests reports whether path lets in requests that were not followed, and that may fare differently:
// those with another method or path, or, where there is a guard further in, those with no key.
func (p *passage) bringsOtherRequests(path cond.Cond) bool {
	guarded := slices.ContainsFunc(p.Events()[p.inner[0]:p.inner[1]], func(e *flow.Event) bool {
		return e.Verb == flow.Guard || e.Verb == flow.Insert && e.Conflict == flow.Ignore && e.Store != flow.Memory
	})
	atoms := (&flow.Trace{Machine: p.Machine}).Atoms()
	requests := p.Projector(1, func(v cond.Var) bool {
		a := &atoms[v]
		_, ofLine := lineTestOf(a)
		return ofLine || guarded && a.Relation == flow.Equals && a.Origin() == flow.FromRequest && a.Right.IsZero()
	})
	return !p.Implies(requests.Apply(path), requests.Apply(p.served))
}
