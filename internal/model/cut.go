package model

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// What a budget cuts off is followed by itself. It must not then be judged as if it had no callers.

// circumstance is a set of things that runs have shown about the calls of a function.
type circumstance uint8

const (
	atStart    circumstance = 1 << iota // it is called while a program starts
	afterStart                          // it is called later
	// cutUnderLock says that a call in it was not followed, while a lock was held.
	cutUnderLock
)

type circumstances map[*callgraph.Func]circumstance

func (r *Run) circumstances() circumstances {
	seen, visited := circumstances{}, map[*flow.Frame]bool{}
	r.Ask(func() {
		for _, e := range r.Events {
			for f := e.Frame; f != nil && !visited[f]; f = f.Caller.Frame {
				visited[f] = true
				seen[f.Func] |= r.when(f, f.Caller)
			}
			if e.Verb != flow.Unresolved || e.Store != 0 || e.Frame == nil {
				continue
			}
			if call, ok := e.Site.(*ssa.Call); ok && call.Call.StaticCallee() != nil {
				seen[r.Model.Graph.Func(call.Call.StaticCallee())] |= r.when(e.Frame, e.Place)
			}
			if seen[e.Frame.Func]&cutUnderLock == 0 && (r.Sheltered || r.HoldsLock(e)) {
				seen[e.Frame.Func] |= cutUnderLock
			}
		}
	})
	return seen
}

// when says whether a call that is made at the place, on the frame's goroutine, is part of a program's start.
func (r *Run) when(f *flow.Frame, at flow.Place) circumstance {
	if r.setUp && f.Thread == nil && at.Poller() == nil {
		return atStart
	}
	return afterStart
}

func (c circumstances) add(more circumstances) {
	for fn, seen := range more {
		c[fn] |= seen
	}
}

// isSheltered reports whether every caller of fn was holding a lock when it could be followed no further.
func (c circumstances) isSheltered(fn *callgraph.Func) bool {
	return len(fn.Callers) > 0 && !slices.ContainsFunc(fn.Callers, func(caller *callgraph.Func) bool { return c[caller]&cutUnderLock == 0 })
}

// isPartOfStart reports whether fn and all its callers were seen to run only while a program starts.
func (c circumstances) isPartOfStart(fn *callgraph.Func) bool {
	runsLater := func(fn *callgraph.Func) bool { return c[fn]&(atStart|afterStart) != atStart }
	return !runsLater(fn) && !slices.ContainsFunc(fn.Callers, runsLater)
}
