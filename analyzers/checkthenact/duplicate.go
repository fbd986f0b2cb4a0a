package checkthenact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/schema"
)

func (p pair) checkDuplicate(key *schema.Index, columns []string) {
	// Whether the row falls under a partial key may turn on what was not understood of the look-up.
	if p.read == p.write || p.read.Partial && len(key.Where) > 0 || p.isHandled() || p.isRunAgain() || p.savesByOwnID() {
		return
	}
	f := p.finding(unhandledDuplicate, columns...)
	f.Message = fmt.Sprintf("when two requests both find no row in %s(%s), the loser's unique violation reaches its caller as a plain failure",
		p.write.Table, strings.Join(race.Columns(p.wholeKey()), ", "))
	f.Fault = p.fault(f.Subject, p.write)
	f.Related = []result.Note{
		p.Note(p.read.Place, "looked up here: "+f.Subject),
		p.Note(p.write.Place, "inserted here"),
		{Position: key.Position, Message: "this key refuses the second row"},
	}
	f.Fix = "recognise the unique violation (SQLSTATE 23505, MySQL 1062), and give the loser what the look-up would have;\n" +
		"to read the row again, first leave the transaction that the violation has aborted"
	p.Report(f)
}

// isHandled reports whether the loser of the race gets what the look-up would have given it.
func (p pair) isHandled() bool {
	frame := p.decider()
	if frame == nil {
		return true
	}
	lost := p.And(p.path, p.write.Missed)
	loser := p.AnswerAfter(p.write, frame, lost)
	// Which status an error gets is often out of sight, in a table or a library.
	if loser.Succeeds && p.Escalates(p.write, frame, lost) && !p.SinglesOut(p.write) {
		loser.Succeeds = false
	}
	if !loser.Seen && p.write.Schema != nil && p.leavesLoserUnserved(frame, lost) {
		return false
	}
	if !loser.Seen && p.write.Schema != nil || loser.Seen && loser.Succeeds {
		return true
	}
	found := p.AnswerAfter(p.read, frame, p.Found(p.read))
	if found.Seen && found.Succeeds && p.read != p.write {
		return false
	}
	return loser.IsAmong(found) || found.Plain && race.KeysKnown(p.write) || p.SinglesOut(p.write)
}

// leavesLoserUnserved reports whether a function that returns no error goes on to send something, both for those who
// find the row and for the one who inserts it, but not for the loser.
func (p pair) leavesLoserUnserved(frame *flow.Frame, lost cond.Cond) bool {
	found, won := p.Found(p.read), p.And(p.path, p.write.Missed.Not())
	return slices.ContainsFunc(p.Effects, func(e *flow.Event) bool {
		reached := p.Reached(e)
		return e.Verb == flow.Send && e.Seq > p.write.Seq && e.Frame.Within(frame) && p.Meets(found, reached) && p.Meets(won, reached) && !p.Meets(lost, reached)
	})
}

// isRunAgain reports whether the loser simply tries again, and then finds the row.
func (p pair) isRunAgain() bool {
	for loop := p.read.Loop; loop != nil; loop = loop.Loop {
		if (loop.Polls() || !loop.Ranges) && loop.Contains(p.write.Place) && p.Meets(p.And(p.path, p.write.Missed), p.Healthy(loop.Again)) {
			return true
		}
	}
	if runner := p.RunnerOf(p.read); runner != 0 || !p.Detached {
		return runner == model.Poller
	}
	return p.Model.RunnersOf(p.read.Frame.Root().Func) == model.Poller
}

// savesByOwnID reports whether the pair is a repository's "update if stored, else insert", by an id whose maker is out
// of sight. A new entity makes up its own, which no other request has.
func (p pair) savesByOwnID() bool {
	keys := race.OwnKeys(p.read)
	return p.Detached && len(keys) == 1 && keys[0].Column == "id" && slices.ContainsFunc(p.Events[p.read.Seq:], func(e *flow.Event) bool {
		return e.Verb == flow.Update && race.SameTable(e, p.read) && p.OnlyIfFound(p.Together(p.read, e), p.read)
	})
}
