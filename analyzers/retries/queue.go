package retries

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

var timeColumn = regexp.MustCompile(`(_at|_on|time|date|_until|_after)$`)

// table is what the whole module does with one table.
type table struct {
	polls []queuePoll
	// pending holds the tests by which each route's read leaves out the finished rows.
	reads [][]flow.Test
	// record says that it holds amounts or claims, which must be kept.
	deleted, record bool
}

type queuePoll struct {
	finding model.Finding
	states  []flow.Test
	limited bool
}

type tables map[string]*table

func (ts tables) named(name string) *table {
	if ts[name] == nil {
		ts[name] = &table{}
	}
	return ts[name]
}

func stateTests(e *flow.Event) []flow.Test {
	return slices.DeleteFunc(slices.Clone(e.Tests), func(t flow.Test) bool { return !race.IsStateTest(t) })
}

func (in *inspector) noteTables(run *model.Run) {
	for _, e := range run.Events {
		if e.Store != flow.Database || e.Table == "" {
			continue
		}
		name, op := e.Table, run.Serving(e)
		switch {
		case e.Verb == flow.Delete:
			run.Then(func() { in.named(name).deleted = true })
		case e.Verb == flow.Insert && len(run.Claims(e)) > 0 && race.KeysKnown(e):
			run.Then(func() { in.named(name).record = true })
		case e.Verb == flow.Read && op != nil && (op.Kind == result.Route || op.Kind == result.RPC):
			states := stateTests(e)
			run.Then(func() { in.named(name).reads = append(in.named(name).reads, states) })
		}
		if race.IsPoll(e) && e.Poller() != nil && op == nil && drains(run, e) {
			poll := queuePoll{run.Model.NewFinding(unboundedQueue, e.Place, name), stateTests(e), e.Limited || e.Partial || !e.Many}
			record, pruned := holdsAmounts(e), e.Schema == nil || e.Schema.Pruned
			run.Then(func() {
				t := in.named(name)
				t.polls, t.record, t.deleted = append(t.polls, poll), t.record || record, t.deleted || pruned
			})
		}
	}
}

// drains reports whether the rows that the poll finds are worked on, and marked done or deleted.
func drains(run *model.Run, poll *flow.Event) bool {
	all := func(v *flow.Value) []*flow.Value { return []*flow.Value{v} }
	leased, _ := leaves(poll, poll, all)
	later := run.Events[poll.Seq+1:]
	return slices.ContainsFunc(later, func(e *flow.Event) bool {
		return e.IsEffect() && !race.SameTable(poll, e) && run.Meets(e.Path, poll.Path)
	}) &&
		(leased && poll.Many || leased && run.OnlyIfFound(run.Together(poll, later[0]), poll) || slices.ContainsFunc(later, func(write *flow.Event) bool {
			out, _ := leaves(poll, write, all)
			return write.IsWrite() && race.SameRow(poll, write) && out
		}))
}

// showsFinished reports whether a route or RPC reads rows that the poll no longer sees.
func (t *table) showsFinished(poll queuePoll) bool {
	return slices.ContainsFunc(t.reads, func(read []flow.Test) bool {
		return !slices.ContainsFunc(read, func(test flow.Test) bool {
			return slices.ContainsFunc(poll.states, func(pending flow.Test) bool {
				return pending.Column == test.Column && pending.Op == test.Op && (test.Value == nil || test.Value.ID == pending.Value.ID)
			})
		})
	})
}

func (in *inspector) reportQueues() {
	for _, name := range slices.Sorted(maps.Keys(in.tables)) {
		t := in.tables[name]
		for _, poll := range t.polls {
			f := poll.finding
			switch {
			case t.showsFinished(poll):
				continue
			case !poll.limited:
				f.Message = fmt.Sprintf("this poll of the queue %s has no LIMIT, so after an outage it loads the whole backlog", name)
				f.Fix = "take a batch with ORDER BY and LIMIT, and raise an alarm on the size of the backlog"
			case !t.deleted && !t.record:
				f.Message = fmt.Sprintf("nothing deletes or archives the finished rows of the queue %s, so it grows without end", name)
				f.Fix = "archive finished rows after some days, in small batches, and raise an alarm on the size of the backlog"
			default:
				continue
			}
			in.model.Report(f)
		}
	}
}
