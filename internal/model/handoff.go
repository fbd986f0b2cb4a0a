package model

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// A run does not follow what it sends on a long-lived channel, so it cannot be harmless if a worker acts on that.

// findHandOffs returns, for each function that leads to a send on such a channel, one that may receive it and act.
func findHandOffs(graph *callgraph.Graph) map[*callgraph.Func]*callgraph.Func {
	var workers typeutil.Map
	for _, fn := range graph.Funcs {
		eachChannel(fn, func(channel ssa.Value, dir types.ChanDir) {
			if work := flow.Elem(channel.Type()); dir == types.RecvOnly && fn.Reach&callgraph.Effects != 0 && workers.At(work) == nil {
				workers.Set(work, fn)
			}
		})
	}
	handOffs := map[*callgraph.Func]*callgraph.Func{}
	var mark func(fn, worker *callgraph.Func)
	mark = func(fn, worker *callgraph.Func) {
		if handOffs[fn] == nil {
			handOffs[fn] = worker
			for _, caller := range fn.Callers {
				mark(caller, worker)
			}
		}
	}
	for _, fn := range graph.Funcs {
		eachChannel(fn, func(channel ssa.Value, dir types.ChanDir) {
			if worker, ok := workers.At(flow.Elem(channel.Type())).(*callgraph.Func); ok && dir == types.SendOnly && isKept(channel) {
				mark(fn, worker)
			}
		})
	}
	return handOffs
}

// eachChannel visits the sends and receives in fn, but for those of mere signals.
func eachChannel(fn *callgraph.Func, visit func(channel ssa.Value, dir types.ChanDir)) {
	use := func(channel ssa.Value, dir types.ChanDir) {
		if t, ok := channel.Type().Underlying().(*types.Chan); ok && !isSignal(t.Elem()) {
			visit(channel, dir)
		}
	}
	for _, block := range fn.SSA.Blocks {
		for _, instr := range block.Instrs {
			switch instr := instr.(type) {
			case *ssa.Send:
				use(instr.Chan, types.SendOnly)
			case *ssa.UnOp:
				if instr.Op == token.ARROW {
					use(instr.X, types.RecvOnly)
				}
			case *ssa.Select:
				for _, state := range instr.States {
					use(state.Chan, state.Dir)
				}
			}
		}
	}
}

func isSignal(t types.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	return ok && s.NumFields() == 0 || flow.IsError(t) || types.Identical(t, types.Typ[types.Bool])
}

// isKept reports whether the channel is read from a field or from a package's variable.
func isKept(channel ssa.Value) bool {
	if load, ok := channel.(*ssa.UnOp); ok {
		channel = load.X
	}
	switch channel.(type) {
	case *ssa.Field, *ssa.FieldAddr, *ssa.Global:
		return true
	}
	return false
}

// handOff says to which worker the operation's function sends work, or is "".
func (r *Run) handOff(op *Judged) string {
	if op.At.Frame == nil || op.At.Site != nil {
		return ""
	}
	if worker := r.Model.handOffs[op.At.Frame.Func]; worker != nil {
		return "it sends work on a channel, and " + worker.Callee.String() + " may act on it"
	}
	return ""
}
