package retries

import (
	"slices"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/result"
)

// A function that is too deep to follow from an operation gets a run of its own, in which nothing shows who calls it.

// entered is a set of functions that some kind of operation was seen to run.
type entered map[*callgraph.Func]bool

// reaches reports whether fn is in the set, or is called from there. It is false for nil.
func (set entered) reaches(fn *callgraph.Func) bool {
	return isCalledFrom(fn, func(caller *callgraph.Func) bool { return set[caller] })
}

// isCalledFrom reports whether pick accepts fn, or a function that leads to it.
func isCalledFrom(fn *callgraph.Func, pick func(*callgraph.Func) bool) bool {
	seen := entered{nil: true}
	var search func(*callgraph.Func) bool
	search = func(fn *callgraph.Func) bool {
		if seen[fn] {
			return false
		}
		seen[fn] = true
		return pick(fn) || slices.ContainsFunc(fn.Callers, search)
	}
	return search(fn)
}

func (in *inspector) noteOperations(run *model.Run) {
	served, byClient := entered{}, entered{}
	for _, e := range run.Events {
		if run.Serving(e) == nil {
			continue
		}
		for f := e.Frame; f != nil && !served[f.Func]; f = f.Caller.Frame {
			// What starts a consumer's loop is no part of the operation.
			if f.Begin >= len(run.Events) || run.Serving(run.Events[f.Begin]) == nil {
				break
			}
			served[f.Func], byClient[f.Func] = true, servesClient(run, e)
		}
	}
	run.Then(func() {
		for fn := range served {
			in.served[fn], in.servedToClients[fn] = true, in.servedToClients[fn] || byClient[fn]
		}
	})
}

// servesClient reports whether e is part of a route or an RPC.
func servesClient(run *model.Run, e *flow.Event) bool {
	op := run.Serving(e)
	return op != nil && (op.Kind == result.Route || op.Kind == result.RPC)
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
