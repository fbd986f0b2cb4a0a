package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
)

// Which of the module's functions are entered, on what budget, and what stands in for the others.

// Proceed makes the call as if it had no meaning.
func (c *Call) Proceed() *Value {
	switch {
	case c.body == nil:
		return c.opaque()
	case c.Recv == nil:
		return c.proceedWith(c.Args)
	}
	return c.proceedWith(append([]*Value{c.Recv}, c.Args...))
}

// proceedWith enters the callee's body, or stands in for it. The receiver is the first of args.
func (c *Call) proceedWith(args []*Value) *Value {
	m := c.Machine
	if !m.worthEntering(c.body, args) {
		return c.skip()
	}
	limit := m.limit
	defer func() { m.limit = limit }()
	// A callee may not starve those that come after it.
	m.limit -= max(0, limit-m.spent()) / keptShare
	if m.frame == nil {
		return m.enter(c.routine, c.bindings, args)
	}
	// Of a large function that only reads, the first reads are what its caller decides by.
	if c.onlyReads(args) {
		m.allow(readingBudget)
	}
	if m.frame.plain > 0 || !isPlain(c.body, args) {
		return m.enter(c.routine, c.bindings, args)
	}
	return c.compute(args)
}

// allow narrows the budget to so many more steps. Declarations and a program's start are always followed in full.
func (m *Machine) allow(steps int) {
	if !m.SetUp && !m.declaring {
		m.limit = min(m.limit, m.spent()+steps)
	}
}

func (c *Call) onlyReads(args []*Value) bool {
	return c.body.Reach&(callgraph.Effects|callgraph.Registers) == 0 && !c.anyMayAct(args)
}

// compute gives a mere computation a small budget of its own, and leaves it unknown if that does not do.
func (c *Call) compute(args []*Value) (result *Value) {
	c.allow(plainBudget)
	if !c.costly[c.body] && c.bounded(plainBudget*workPerStep, func() { result = c.enter(c.routine, c.bindings, args) }) {
		return result
	}
	c.costly[c.body] = true
	return c.skip()
}

func isPlain(fn *callgraph.Func, args []*Value) bool {
	return knownReach(fn) == 0 && !hasCallback(args) && !fn.IsWrapper() && !passesBack(fn)
}

func knownReach(fn *callgraph.Func) callgraph.Reach { return fn.Reach &^ callgraph.Unknown }

// passesBack reports whether fn is a literal that calls a function which it was given or has captured.
func passesBack(fn *callgraph.Func) bool { return fn.CallsBack && fn.SSA.Parent() != nil }

const (
	maxDepth      = 96
	maxPlainDepth = 6
	keptShare     = 12 // one part in so many of the budget is kept from a callee
	readingBudget = 2_500
	plainBudget   = 1_200
	overdraft     = stepBudget / 4
	checkerCost   = 120
	cheapCost     = 400
	heavyCost     = 6_000
	maxHeavyCalls = 3
)

func (m *Machine) worthEntering(fn *callgraph.Func, args []*Value) bool {
	f := m.frame
	switch {
	case f == nil:
		return true
	case f.Depth >= maxDepth || fn.Double || m.isRecursive(fn, args):
		return false
	case m.spent() > m.limit:
		return m.worthOverspending(fn, args)
	case fn.IsWrapper() || hasCallback(args):
		return true
	case m.declaring:
		return knownReach(fn) == 0 && fn.Cost <= heavyCost && fn.Callee.Name != "init" && f.plain < maxPlainDepth
	case fn.Reach&callgraph.Registers != 0:
		return true
	case knownReach(fn) != 0:
		return fn.Cost <= heavyCost || m.entered[fn] < maxHeavyCalls
	case passesBack(fn):
		return true
	}
	return f.plain < maxPlainDepth && !fn.Telemetry && (fn.Reach != 0 || m.worthComputing(fn, args))
}

// worthOverspending reports whether fn is still entered once the budget is used up.
func (m *Machine) worthOverspending(fn *callgraph.Func, args []*Value) bool {
	handsOn := hasCallback(args) && fn.Reach&callgraph.Effects == 0
	return (fn.Cost <= cheapCost || handsOn) && m.spent() < m.limit+overdraft && m.frame.plain <= 1
}

// worthComputing reports whether anything may turn on a function that reaches no access.
func (m *Machine) worthComputing(fn *callgraph.Func, args []*Value) bool {
	if fn.SSA.Signature.Results().Len() == 0 && !m.mayFill(fn, args) || fn.Cost > checkerCost && m.onlyChecks(fn, args) {
		return false
	}
	// How an error is worded for the client matters only once there may have been a duplicate.
	return knownReach(m.frame.Func) != callgraph.Supports || m.inserted || slices.ContainsFunc(args, holdsObject)
}

func (m *Machine) mayFill(fn *callgraph.Func, args []*Value) bool {
	return fn.Mutates && slices.ContainsFunc(args, m.isChangeable) || slices.ContainsFunc(args, isBoxedPointer)
}

// onlyChecks reports whether fn gives only a yes, a no or a complaint about things that no access has yielded.
func (m *Machine) onlyChecks(fn *callgraph.Func, args []*Value) bool {
	results := fn.SSA.Signature.Results()
	if results.Len() != 1 {
		return false
	}
	answers := isBasic(results.At(0).Type(), types.IsBoolean) || IsError(results.At(0).Type()) && returnsNil(fn.SSA)
	return answers && !slices.ContainsFunc(args, func(v *Value) bool {
		if v.Kind == Error || m.Content(v).Has(FromRow|FromFault|FromResponse|FromLoop) {
			return true
		}
		return (fn.Mutates || isBoxedPointer(v)) && m.IsPrivate(v)
	})
}

func isBoxedPointer(v *Value) bool {
	return v.Kind == Boxed && v.Args[0].Kind == Pointer && v.Args[0].cell.parent == nil && !v.Args[0].cell.written
}

func returnsNil(fn *ssa.Function) bool {
	return slices.ContainsFunc(fn.Blocks, func(b *ssa.BasicBlock) bool {
		ret, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Return)
		if !ok {
			return false
		}
		_, isNil := ret.Results[0].(*ssa.Const)
		return isNil
	})
}

// isChangeable reports whether what a callee stores through v may matter to this request.
func (m *Machine) isChangeable(v *Value) bool {
	v = v.Unboxed()
	if v.cell != nil {
		return v.Kind != List && v.cell.owner == m.heap && !v.cell.root().shared
	}
	return v.Kind != Const && v.Kind != Concat && v.Kind != Link && v.Has(FromRow|FromRequest) || v.Kind == Choice
}

// isRecursive allows a function twice on the stack where it is given other callbacks, as a transaction helper is.
func (m *Machine) isRecursive(fn *callgraph.Func, args []*Value) bool {
	allowed := 0
	switch {
	case fn.IsWrapper() || fn.SSA.Parent() != nil:
		allowed = 8
	case hasCallback(args):
		allowed = 4
	case fn.Cost <= cheapCost:
		allowed = 1
	}
	for f := m.frame; f != nil; f = f.Caller.Frame {
		if f.Func == fn {
			if allowed--; allowed < 0 {
				return true
			}
		}
	}
	return false
}

func hasCallback(args []*Value) bool {
	return slices.ContainsFunc(args, func(v *Value) bool { return v.Unboxed().Kind == Func })
}

// skip stands in for a function of the module that is not followed here.
func (c *Call) skip() *Value {
	// A recursive call does nothing that the call under way does not show.
	recursive := c.onStack(c.body)
	effects := c.body.Reach&callgraph.Effects != 0 && !recursive
	if effects || c.isStarved() {
		c.noteCut()
	}
	doubtful := c.body.Reach&callgraph.Unknown != 0 && knownReach(c.body) != 0 && !recursive
	if acts := effects || doubtful || c.body.CallsBack && c.anyMayAct(c.Args); acts && !c.declaring {
		c.Emit(&Event{Verb: Unresolved, Name: c.Callee.String() + " is too deep to follow from here"})
	}
	return c.unfollowed()
}

// isStarved reports whether a function with effects has no budget left for the look-ups and tests that decide them.
func (m *Machine) isStarved() bool {
	return m.spent() > m.limit && m.frame.Func.Reach&callgraph.Effects != 0
}

// cutReach is how many calls above a cut are taken to have lost something by it.
const cutReach = 3

// noteCut marks the calls around a function that was not followed, so that they are followed again by themselves.
func (m *Machine) noteCut() {
	for f, left := m.frame, cutReach; f != nil && left > 0; f = f.Caller.Frame {
		if f.cut = true; f.IsWritten() && f.Func.SSA.Parent() == nil {
			left--
		}
	}
}

// anyMayAct reports whether the callee is handed, or has captured, a function that may have an effect.
func (c *Call) anyMayAct(args []*Value) bool {
	return slices.ContainsFunc(args, c.mayAct) || slices.ContainsFunc(c.bindings, c.mayAct)
}

// mayAct reports whether v is, or is a variable that holds, a function that may have an effect.
func (m *Machine) mayAct(v *Value) bool {
	if v.Kind == Pointer {
		v = m.Load(v)
	}
	return v.Kind == Func && (v.Fn == nil || m.Graph.Func(v.Fn).CallsBack || m.Graph.Func(v.Fn).Reach&callgraph.Acts != 0)
}

func (m *Machine) onStack(fn *callgraph.Func) bool {
	for f := m.frame; f != nil; f = f.Caller.Frame {
		if f.Func == fn {
			return true
		}
	}
	return false
}
