package retries

import (
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/memo"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/race"
)

// What a poll sees, and what takes a row out of its sight.

var timeColumn = memo.Matcher(`(_at|_on|time|date|_until|_after)$`)

// isPoll reports whether e looks for work on its own, and not for the rows of some one request.
func isPoll(run *model.Run, e *flow.Event) bool {
	namesRows := func(t flow.Test) bool {
		return (t.Op == "=" || t.Op == "in") && t.Value.Has(flow.FromRow|flow.FromResponse)
	}
	return race.IsPoll(e) && !slices.ContainsFunc(e.Tests, namesRows) && !servesClient(run, e) && !run.RunsOnce(e)
}

func stateTests(e *flow.Event) []flow.Test {
	return slices.DeleteFunc(slices.Clone(e.Tests), func(t flow.Test) bool { return !race.IsStateTest(t) })
}

func sameTest(a, b flow.Test) bool {
	return a.Column == b.Column && a.Op == b.Op && (a.Value == nil || a.Value.ID == b.Value.ID)
}

// hasCap reports whether the poll leaves out rows that were tried too often, or are too old.
func hasCap(poll *flow.Event) bool {
	return slices.ContainsFunc(poll.Tests, func(t flow.Test) bool {
		switch t.Op {
		case "?":
			return attemptsColumn(t.Column)
		case "<", "<=":
			isDue := timeColumn(t.Column) || t.Value != nil && t.Value.Has(flow.FromClock)
			return !isDue
		case ">", ">=":
			return !flow.IsIdentity(poll, t.Column) && !flow.IsAmount(t.Column)
		}
		return false
	})
}

// move is what a write does to a row that a poll found. Of several, the greatest counts.
type move uint8

const (
	untouched move = iota
	putBack
	mayLeave
	leaves
)

// moveOf returns the most that the write may do to the poll's row.
func moveOf(run *model.Run, poll, write *flow.Event) move {
	if write.Verb == flow.Delete {
		return leaves
	}
	greatest := untouched
	for _, test := range stateTests(poll) {
		if set := write.Assigned(test.Column); set != nil {
			for _, alt := range run.AlternativesUnder(write.Path, set.Value) {
				greatest = max(greatest, moveBy(test, alt.Unboxed()))
			}
		}
	}
	return greatest
}

// moveBy returns what becomes of a row that passed the test, once the column holds v.
func moveBy(test flow.Test, v *flow.Value) move {
	switch {
	case race.Fails(test, v):
		return leaves
	case v.IsConstant():
		return putBack
	case v.Kind == flow.Column && v.Name == test.Column:
		return untouched
	}
	return mayLeave
}

// comesFrom reports whether v comes from the poll's row, as it was polled or read again.
func comesFrom(v *flow.Value, poll *flow.Event) bool {
	found := false
	v.Walk(func(v *flow.Value) bool {
		if read := v.Event; read != nil && v.Kind != flow.Error && v.Kind != flow.Fresh {
			found = found || read == poll || read.Seq > poll.Seq && race.SameRow(poll, read)
		}
		return !found && v.Has(flow.FromRow)
	})
	return found
}
