package checkthenact

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
)

// pair is a read, and a later write to what it read.
type pair struct {
	*model.Run
	inspector   *inspector
	read, write *flow.Event
	path        cond.Cond // where both are reached
}

func (p pair) check() {
	if p.write.Verb == flow.Insert && p.Meets(p.path, p.read.Missed) && !p.OnlyIfMissed(p.path, p.read) {
		p.path = p.withoutUnreadRows()
	}
	records := p.RecordsInTheEnd(p.read, p.write)
	absent := records && p.isOnlyIfAbsent(p.path)
	if records && !absent && p.write.Conflict != flow.Refuse {
		p.checkLateRecord()
	}
	switch {
	case p.read.Sums || records && !absent && p.summedColumn() != "":
		p.checkSum()
	case absent:
		p.checkInsert()
	case p.read.Verb == flow.Read && (p.write.Verb != flow.Insert || p.write.Conflict == flow.Overwrite) && race.SameRow(p.read, p.write) && p.Meets(p.path, p.read.Missed.Not()):
		p.checkUpdate()
	case p.read.Verb == flow.Read && p.OnlyIfMissed(p.path, p.read):
		p.checkArrival()
	}
}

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

// handlerOf returns the operation's function if e is in that and the read is in middleware around it; or nil.
func (p pair) handlerOf(e *flow.Event) *flow.Frame {
	op := p.Serving(e)
	if op == nil || op.At.Frame == nil || !e.Frame.Within(op.At.Frame) || p.read.Frame.Within(op.At.Frame) {
		return nil
	}
	return op.At.Frame
}

// readsOwnRow reports whether no other run has the read's key.
func (p pair) readsOwnRow() bool {
	return slices.ContainsFunc(race.Keys(p.read), func(key flow.Test) bool { return p.isNewID(key.Value) || p.isOwnStamp(key) })
}

// isNewID reports whether v is the id of a row that this run has inserted.
func (p pair) isNewID(v *flow.Value) bool {
	isOther := func(alt flow.Alternative) bool { return !alt.Has(flow.FromSerial) || alt.Unboxed().Kind != flow.Column }
	return v.Has(flow.FromSerial) && !slices.ContainsFunc(p.AlternativesUnder(p.path, v), isOther)
}

// isOwnStamp reports whether this run has marked rows as its own, with the worker's name that it now looks for.
func (p pair) isOwnStamp(key flow.Test) bool {
	return !key.Value.Has(flow.FromRequest|flow.FromRow) && slices.ContainsFunc(p.Events[:p.read.Seq], func(stamp *flow.Event) bool {
		set := stamp.Assigned(key.Column)
		return stamp.Verb == flow.Update && set != nil && set.Value.ID == key.Value.ID && race.SameTable(stamp, p.read)
	})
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

// isRepeated reports whether a later read of the same thing decides again, as decides says, and so takes this one's place.
func (p pair) isRepeated(decides func(again pair) bool) bool {
	for _, again := range p.Events[p.read.Seq+1 : max(p.write.Seq, p.read.Seq+1)] {
		if again.Verb == flow.Read && race.SameTable(p.read, again) {
			if path := p.And(p.path, p.Reached(again)); path != cond.False && decides(pair{p.Run, p.inspector, again, p.write, path}) {
				return true
			}
		}
	}
	return false
}

func (p pair) isLocked() bool {
	return p.Sheltered || p.read != p.write && p.LockFor(p.read, p.write, false) != nil
}

// finding starts the finding of a check, on the key or column that the read decides.
func (p pair) finding(check string, columns ...string) model.Finding {
	subject := p.write.Table
	if p.write.Store == flow.Database && len(columns) > 0 {
		subject += "(" + strings.Join(columns, ", ") + ")"
	}
	from := p.read.Place
	// What middleware has read, the handler misuses.
	if handler := p.handlerOf(p.write); handler != nil {
		from = flow.Place{Frame: handler}
	}
	f := p.Model.NewFinding(check, p.write.Toward(from), subject)
	f.Key, f.Rank, f.Inputs = p.write.Table, slices.Index(ranks, check), race.Inputs(p.read)
	// To make a row that is missing is one fault, and to change it is another.
	if check != lateClaim && p.write.Store == flow.Database && p.write.Verb == flow.Insert && p.write.Conflict == flow.Refuse && check != racyUpdate {
		f.Key += " row"
	}
	return f
}

// fault names the code that is wrong: the read, its tests of the column, the write, the effect, and any lock that
// was meant to cover them.
func (p pair) fault(column string, effect *flow.Event) string {
	var name strings.Builder
	for _, place := range append(p.Demand(p.read, p.path).Places(column), p.read.Place, p.write.Place, effect.Place) {
		fmt.Fprint(&name, place.Written().Pos(), " ")
	}
	return name.String() + column + fmt.Sprint(p.attemptedLocks())
}

// attemptedLocks returns where the function that decides takes a lock before the write.
func (p pair) attemptedLocks() []token.Pos {
	var places []token.Pos
	for _, lock := range p.Events[:p.write.Seq] {
		if (lock.Verb == flow.Lock || lock.Store == flow.Redis && lock.Conflict == flow.Ignore) && lock.Frame.Within(p.decider()) {
			places = append(places, lock.Written().Pos())
		}
	}
	return places
}
