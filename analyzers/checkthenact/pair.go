package checkthenact

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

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

// handlerOf returns the operation's function if e is in that and the read is in middleware around it; or nil.
func (p pair) handlerOf(e *flow.Event) *flow.Frame {
	op := p.Serving(e)
	if op == nil || op.At.Frame == nil || !e.Frame.Within(op.At.Frame) || p.read.Frame.Within(op.At.Frame) {
		return nil
	}
	return op.At.Frame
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
		from = flow.Place{Frame: behindForwarders(handler, p.write.Frame)}
	}
	f := p.Model.NewFinding(check, p.write.Toward(from), subject)
	f.Key, f.Rank, f.Inputs = p.write.Table, slices.Index(ranks, check), race.Inputs(p.read)
	// To make a row that is missing is one fault, and to change it is another.
	if check != lateClaim && check != racyUpdate && p.write.Store == flow.Database && p.write.Verb == flow.Insert && p.write.Conflict == flow.Refuse {
		f.Key += " row"
	}
	return f
}

// behindForwarders returns the first call, from outer down to inner, that does more than pass its work on.
func behindForwarders(outer, inner *flow.Frame) *flow.Frame {
	if inner == outer {
		return outer
	}
	if caller := behindForwarders(outer, inner.Caller.Frame); caller != inner.Caller.Frame || !onlyForwards(caller.Func.SSA) {
		return caller
	}
	return inner
}

func onlyForwards(fn *ssa.Function) bool {
	calls := 0
	for _, instr := range fn.Blocks[0].Instrs {
		switch instr.(type) {
		case *ssa.Call:
			calls++
		case *ssa.MakeInterface, *ssa.Extract, *ssa.Return:
		default:
			return false
		}
	}
	return calls == 1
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
