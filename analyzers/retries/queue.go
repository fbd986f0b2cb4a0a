package retries

import (
	"fmt"
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
)

// queuePoll is a poll that drains its table.
type queuePoll struct {
	finding model.Finding
	states  []flow.Test
	limited bool
}

func (in *inspector) checkQueues(run *model.Run) {
	for _, e := range run.Events {
		if e.Table == "" || !isPoll(run, e) || !isRepeated(run, e) || !drains(run, e) {
			continue
		}
		poll := queuePoll{
			finding: run.Model.NewFinding(unboundedQueue, e.Place, e.Table),
			states:  stateTests(e),
			limited: e.Limited || e.Partial || !e.Many,
		}
		record := e.HoldsAmounts() || e.Schema != nil && e.Schema.Column("quantity") != nil
		pruned := e.Schema == nil || e.Schema.Pruned
		in.note(run, e.Table, func(t *table) {
			t.queuePolls = append(t.queuePolls, poll)
			t.record = t.record || record
			t.pruned = t.pruned || pruned
		})
	}
}

// isRepeated reports whether a loop or a timer makes the poll, and not the arrival of a message.
func isRepeated(run *model.Run, poll *flow.Event) bool {
	return poll.Poller() != nil && run.Serving(poll) == nil
}

// drains reports whether the rows that the poll finds are worked on, and marked done or deleted.
func drains(run *model.Run, poll *flow.Event) bool {
	later := run.Events[poll.Seq+1:]
	isWork := func(e *flow.Event) bool {
		return e.IsEffect() && !race.SameTable(poll, e) && run.Meets(e.Path, poll.Path)
	}
	finishes := func(write *flow.Event) bool {
		return write.IsWrite() && race.SameRow(poll, write) && moveOf(run, poll, write) >= mayLeave
	}
	if !slices.ContainsFunc(later, isWork) {
		return false
	}
	leases := moveOf(run, poll, poll) >= mayLeave && (poll.Many || run.OnlyIfFound(run.Together(poll, later[0]), poll))
	return leases || slices.ContainsFunc(later, finishes)
}

// showsFinished reports whether a route or RPC reads rows that the poll no longer sees.
func (in *inspector) showsFinished(t *table, poll queuePoll) bool {
	keepsToPending := func(test flow.Test) bool {
		return slices.ContainsFunc(poll.states, func(pending flow.Test) bool { return sameTest(test, pending) })
	}
	return slices.ContainsFunc(t.shown, func(read showing) bool {
		return !slices.ContainsFunc(read.states, keepsToPending) && (read.root == nil || in.isRunBy(model.Client, read.root))
	})
}

func (in *inspector) reportQueue(name string, t *table) {
	const (
		batch   = "take a batch with ORDER BY and LIMIT"
		archive = "archive finished rows after some days, in small batches"
		alarm   = ", and raise an alarm on the size of the backlog"
	)
	// That it grows is said once.
	grows := !t.pruned && !t.record
	for _, poll := range t.queuePolls {
		f := poll.finding
		switch {
		case poll.limited && !grows || in.showsFinished(t, poll):
			continue
		case poll.limited:
			f.Message = fmt.Sprintf("nothing deletes or archives the finished rows of the queue %s, so it grows without end", name)
			f.Fix = archive + alarm
		case grows:
			f.Message = fmt.Sprintf("nothing deletes or archives the finished rows of the queue %s, and this poll of it has no LIMIT", name)
			f.Fix = batch + ";\n" + archive + alarm
		default:
			f.Message = fmt.Sprintf("this poll of the queue %s has no LIMIT, so after an outage it loads the whole backlog", name)
			f.Fix = batch + alarm
		}
		in.model.Report(f)
		grows = false
	}
}
