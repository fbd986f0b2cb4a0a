package checkthenact

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// What is done only because a look-up found nothing.

// isOnlyIfAbsent reports whether the path is taken only while the row that the write inserts is not there: the read
// finds nothing, or only a row in some other state.
func (p pair) isOnlyIfAbsent(path cond.Cond) bool {
	if p.OnlyIfMissed(path, p.read) {
		return true
	}
	isLookUp := p.read.Verb == flow.Read && p.read.Store == flow.Database && p.write.Conflict == flow.Refuse
	// Where a row must be there, it may be the last of a history that the insert adds to, or only a pattern to copy.
	return isLookUp && (p.Meets(path, p.read.Missed) || !p.read.Many && p.paysAlong()) && len(p.Demand(p.read, path).Stoppers(p.write)) > 0
}

func (p pair) paysAlong() bool {
	return slices.ContainsFunc(p.Effects, func(e *flow.Event) bool { return e.Seq > p.read.Seq && movesMoney(e) && p.Meets(p.path, p.Reached(e)) })
}

func (p pair) needsAbsence(e *flow.Event) bool {
	return p.isOnlyIfAbsent(p.Together(p.read, e)) && !p.isHandlersOwn(e) && !p.followsSearch(e) && !p.goesWithOtherState(e)
}

// goesWithOtherState reports whether, where e is done, the new row gets a state that the read does not look for.
func (p pair) goesWithOtherState(e *flow.Event) bool {
	return slices.ContainsFunc(p.read.Tests, func(test flow.Test) bool {
		set := p.write.Assigned(test.Column)
		return set != nil && !test.Maybe && race.IsStateTest(test) && set.Value.Unboxed().Kind == flow.Choice &&
			race.Fails(test, p.Under(p.And(p.write.Path, e.Path), set.Value.Unboxed()).Unboxed())
	})
}

// followsSearch reports whether e comes after a loop that looks up one key after another until it finds a free one.
// It is then done whatever the first look-up finds.
func (p pair) followsSearch(e *flow.Event) bool {
	loop := p.read.Loop
	return loop != nil && !loop.Ranges && !loop.Waits && !loop.Contains(e.Place) && p.Meets(p.Found(p.read), p.Healthy(loop.Again))
}

// isHandlersOwn reports whether e is done by a handler that the middleware which makes the read calls, found or not.
func (p pair) isHandlersOwn(e *flow.Event) bool {
	handler := p.handlerOf(e)
	return handler != nil && p.Meets(p.Healthy(handler.Returned), p.Found(p.read))
}

// withoutUnreadRows returns the path, less the ways on which a row was found and its getter still failed, if then
// only a miss is left. Code that takes any error for "not there", or a count of one for "there", means the look-up
// to decide.
func (p pair) withoutUnreadRows() cond.Cond {
	path, decider := p.path, p.decider()
	for _, a := range p.Atoms() {
		if a.Relation == flow.Equals && a.Left.Event == p.read && a.Left.Name == flow.CountColumn && a.Right.Name == "1" {
			path = p.And(path, p.Or(p.read.Missed, a.Cond))
		}
	}
	for f := p.read.Frame; f != decider && f != nil; f = f.Caller.Frame {
		if err := f.Error(p.Machine); err != nil {
			path = p.And(path, p.Or(p.read.Missed, p.IsNil(err)))
		}
	}
	if p.OnlyIfMissed(path, p.read) {
		return path
	}
	return p.path
}
