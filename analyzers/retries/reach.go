package retries

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
)

// What can be told of the callers of a run.

// isRunBy reports whether that kind of runner leads to the root of a run. It is false for nil.
func (in *inspector) isRunBy(runner model.Runner, root *callgraph.Func) bool {
	return in.model.RunnersOf(root)&runner != 0
}

// servesClient reports whether e is part of a route or an RPC, or of a handler whose router is not known.
func servesClient(run *model.Run, e *flow.Event) bool {
	answers := func(param *ssa.Parameter) bool { return callgraph.IsType(param.Type(), "net/http", "ResponseWriter") }
	return run.RunnerOf(e)&model.Client != 0 || e.Frame != nil && e.Frame.Thread == nil && slices.ContainsFunc(e.Frame.Root().Func.SSA.Params, answers)
}

// detachedRoot returns the function at which e's run starts, if that has callers and the run serves no operation; or nil.
func detachedRoot(run *model.Run, e *flow.Event) *callgraph.Func {
	if e.Frame == nil || len(run.Operations) > 0 || e.Poller() != nil {
		return nil
	}
	if root := e.Frame.Root().Func; len(root.Callers) > 0 {
		return root
	}
	return nil
}

// mayHaveDeadline reports whether the run starts with a context from a caller that is out of sight.
func mayHaveDeadline(p flow.Place) bool {
	root := p.Frame.Root()
	isUnknown := func(v *flow.Value) bool { return v.Kind == flow.Symbol && v.Origin == flow.FromContext }
	return len(root.Func.Callers) > 0 && slices.ContainsFunc(root.Args, isUnknown)
}

// isDead reports whether nothing in the module calls the function, and nothing outside it can.
func isDead(root *flow.Frame) bool {
	c := root.Func.Callee
	if c.Obj == nil || c.Literal || c.Obj.Exported() || c.Name == "main" || c.Name == "init" {
		return false
	}
	return len(root.Func.Callers) == 0
}
