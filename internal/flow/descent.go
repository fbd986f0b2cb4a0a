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
	m := c.Machine
	if c.body == nil {
		return c.opaque()
	}
	args := c.Args
	if c.Recv != nil {
		args = append([]*Value{c.Recv}, args...)
	}
	if !m.worthEntering(c.body, args) {
		return c.skip()
	}
	limit := m.limit
	// A callee may not starve those that come after it.
	m.limit -= max(0, limit-m.spent()) / 12
	defer func() { m.limit = limit }()
	// Of a large function that only reads, the first reads are what its caller decides by.
	if m.frame != nil && c.body.Reach&(callgraph.Effects|callgraph.Registers) == 0 && !slices.ContainsFunc(args, m.mayAct) && !slices.ContainsFunc(c.bindings, m.mayAct) && !m.SetUp && !m.declaring {
		m.limit = min(m.limit, m.spent()+readingBudget)
	}
	if m.frame == nil || m.frame.plain > 0 || !isPlain(c.body, args) {
		return m.enter(c.routine, c.bindings, args)
	}
	// A mere computation gets a small budget of its own, and is left unknown if that does not do.
	var result *Value
	if !m.SetUp && !m.declaring {
		m.limit = min(m.limit, m.spent()+plainBudget)
	}
	if m.entered[c.body] >= 0 && m.bounded(plainBudget*workPerStep, func() { result = m.enter(c.routine, c.bindings, args) }) {
		return result
	}
	m.entered[c.body] = -1
	return c.skip()
}

func isPlain(fn *callgraph.Func, args []*Value) bool {
	return fn.Reach&^callgraph.Unknown == 0 && !hasCallback(args) && !fn.IsWrapper() && (!fn.CallsBack || fn.SSA.Parent() == nil)
}

const (
	maxDepth      = 96
	maxPlainDepth = 6
	readingBudget = 2_500
	plainBudget   = 1_200
	checkerCost   = 120
	cheapCost     = 400
	heavyCost     = 6_000
	maxHeavyCalls = 3
)

func (m *Machine) worthEntering(fn *callgraph.Func, args []*Value) bool {
	f := m.frame
	if f == nil {
		return true
	}
	if f.Depth >= maxDepth || m.isRecursive(fn, args) || fn.Double {
		return false
	}
	if m.spent() > m.limit {
		return (fn.Cost <= cheapCost || hasCallback(args) && fn.Reach&callgraph.Effects == 0) && m.spent() < m.limit+stepBudget/4 && f.plain <= 1
	}
	switch reach := fn.Reach &^ callgraph.Unknown; {
	case fn.IsWrapper() || hasCallback(args):
		return true
	case m.declaring:
		return reach == 0 && fn.Cost <= heavyCost && fn.Callee.Name != "init" && f.plain < maxPlainDepth
	case reach&callgraph.Registers != 0:
		return true
	case reach != 0:
		return fn.Cost <= heavyCost || m.entered[fn] < maxHeavyCalls
	case fn.CallsBack && fn.SSA.Parent() != nil:
		return true
	case fn.Telemetry:
		return false
	case fn.Reach != 0:
	case fn.SSA.Signature.Results().Len() == 0 && (!fn.Mutates || !slices.ContainsFunc(args, m.isChangeable)) && !slices.ContainsFunc(args, isBoxedPointer):
		return false
	case fn.Cost > checkerCost && m.onlyChecks(fn, args):
		return false
	case f.Func.Reach&^callgraph.Unknown == callgraph.Supports && !m.inserted:
		// How an error is worded for the client matters only once there may have been a duplicate.
		return false
	}
	return f.plain < maxPlainDepth
}

// onlyChecks reports whether fn gives only a yes, a no or a complaint about things that no access has yielded.
func (m *Machine) onlyChecks(fn *callgraph.Func, args []*Value) bool {
	results := fn.SSA.Signature.Results()
	if results.Len() != 1 || !isBasic(results.At(0).Type(), types.IsBoolean) && (!IsError(results.At(0).Type()) || !returnsNil(fn.SSA)) {
		return false
	}
	return !slices.ContainsFunc(args, func(v *Value) bool {
		return v.Kind == Error || m.Content(v).Has(FromRow|FromFault|FromResponse|FromLoop) || (fn.Mutates || isBoxedPointer(v)) && m.IsPrivate(v)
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
	acts := c.body.Reach&(callgraph.Effects|callgraph.Unknown) != 0 && c.body.Reach != callgraph.Unknown && !c.onStack(c.body) || c.body.CallsBack && slices.ContainsFunc(slices.Concat(c.Args, c.bindings), c.mayAct)
	if c.body.Reach&callgraph.Effects != 0 && !c.onStack(c.body) {
		c.noteCut()
	}
	if acts && !c.declaring {
		c.Emit(&Event{Verb: Unresolved, Name: c.Callee.String() + " is too deep to follow from here"})
	}
	return c.unfollowed()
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
