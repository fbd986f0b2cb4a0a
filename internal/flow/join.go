package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
)

// Middleware calls its next handler, and a transaction helper its callback, in several branches. To follow each of
// those calls by itself would multiply the work at every level. So a path waits at such a call until the function's
// other paths have gone as far as they can, and the call is then made once for all that wait for it.

// joinKey is what the calls that may be made as one have in common.
type joinKey struct {
	callee ssa.Value
	method *types.Func
}

type waitingCall struct {
	site *ssa.Call
	path cond.Cond
	rest []ssa.Instruction
}

func joinKeyOf(call *ssa.CallCommon) (key joinKey, ok bool) {
	source := call.Value
	if load, loaded := source.(*ssa.UnOp); loaded {
		source = load.X
	}
	switch source := source.(type) {
	case *ssa.Parameter, *ssa.FreeVar, *ssa.Alloc:
		return joinKey{source, call.Method}, !call.IsInvoke() || call.Method.Name() == "ServeHTTP" || passesFunc(call)
	case *ssa.Function:
		if source.Blocks != nil {
			return joinKey{callee: source}, passesFunc(call)
		}
		// A cursor's Next says whether there is more; a router's does not.
		return joinKey{callee: source}, source.Name() == "Next" && len(call.Args) == 1 && !returnsBool(source)
	}
	return key, false
}

// passesFunc reports whether the call hands on a function that its caller was given.
func passesFunc(call *ssa.CallCommon) bool {
	return slices.ContainsFunc(call.Args, func(arg ssa.Value) bool {
		_, isFunc := arg.Type().Underlying().(*types.Signature)
		return isFunc && isParameter(arg)
	})
}

// findJoins lists the calls outside loops that have a twin, and middleware's calls of Next.
func (c *code) findJoins() {
	groups := map[joinKey][]*ssa.Call{}
	for _, u := range c.body {
		if u.loop != nil {
			continue
		}
		for _, instr := range u.block.Instrs {
			if call, ok := instr.(*ssa.Call); ok {
				if key, ok := joinKeyOf(&call.Call); ok {
					groups[key] = append(groups[key], call)
				}
			}
		}
	}
	for key, calls := range groups {
		for _, call := range calls {
			if fn, ok := key.callee.(*ssa.Function); len(calls) > 1 || ok && fn.Blocks == nil {
				if c.joins == nil {
					c.joins = map[*ssa.Call]joinKey{}
				}
				c.joins[call] = key
			}
		}
	}
	// A block may now run more than once, each time for other paths.
	for i := range c.escapes {
		c.escapes[i] = c.escapes[i] || c.joins != nil
	}
}

// runBody runs a function's blocks, and the calls that its paths wait at.
func (m *Machine) runBody(f *Frame) {
	for m.run(f.code.body); len(f.waiting) > 0; m.run(f.code.body) {
		key := f.code.joins[f.waiting[0].site]
		var group []waitingCall
		f.waiting = slices.DeleteFunc(f.waiting, func(w waitingCall) bool {
			if f.code.joins[w.site] == key {
				group = append(group, w)
			}
			return f.code.joins[w.site] == key
		})
		m.callJointly(group)
	}
}

func (m *Machine) callJointly(group []waitingCall) {
	last := group[len(group)-1].site
	var fn *Value
	args, all := make([]*Value, len(last.Call.Args)), cond.False
	for _, w := range group {
		all, fn = m.Or(all, w.path), m.Choose(w.path, m.Under(w.path, m.get(w.site.Call.Value)), fn)
		for i, arg := range w.site.Call.Args {
			args[i] = m.Choose(w.path, m.Under(w.path, m.get(arg)), args[i])
		}
	}
	m.Path, m.frame.at = all, last
	result := m.dispatch(&last.Call, fn, args)
	returned := m.Path
	for _, w := range group {
		m.Path = m.And(returned, w.path)
		m.set(w.site, result)
		m.execute(w.rest)
	}
}

func returnsBool(fn *ssa.Function) bool {
	return fn.Signature.Results().Len() > 0 && isBasic(fn.Signature.Results().At(0).Type(), types.IsBoolean)
}
