package model

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/result"
)

// A function that is too deep to follow from its caller gets a run of its own, in which nothing shows who calls it.

// Runner is a set of the kinds of thing that have a function run.
type Runner uint8

// The runners.
const (
	AnyOperation Runner = 1 << iota
	Client              // a route or an RPC
	Poller              // a loop that is part of no operation
)

// RunnersOf returns who was seen to run fn, or a function that leads to it. It is whole once the inspectors finish.
func (m *Model) RunnersOf(fn *callgraph.Func) Runner {
	var all Runner
	fn.IsCalledFrom(func(caller *callgraph.Func) bool {
		all |= m.runners[caller]
		return false
	})
	return all
}

// RunnerOf returns who has e done in this run.
func (r *Run) RunnerOf(e *flow.Event) Runner {
	switch op := r.Serving(e); {
	case op != nil && (op.Kind == result.Route || op.Kind == result.RPC):
		return AnyOperation | Client
	case op != nil:
		return AnyOperation
	case e.Poller() != nil:
		return Poller
	}
	return 0
}

func (r *Run) noteRunners() {
	runners, visited := map[*callgraph.Func]Runner{}, map[*flow.Frame]bool{}
	for _, e := range r.Events {
		runner := r.RunnerOf(e)
		for f := e.Frame; runner != 0 && f != nil && !visited[f]; f = f.Caller.Frame {
			// What starts a consumer's loop is no part of the operation.
			if runner != Poller && (f.Begin >= len(r.Events) || r.Serving(r.Events[f.Begin]) == nil) {
				break
			}
			runners[f.Func], visited[f] = runners[f.Func]|runner, true
			if runner == Poller && f.Caller.Poller() == nil {
				break
			}
		}
	}
	model := r.Model
	r.Then(func() {
		for fn, runner := range runners {
			model.runners[fn] |= runner
		}
	})
}
