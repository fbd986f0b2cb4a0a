package retries

import (
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/memo"
	"github.com/idemlint/idemlint/internal/race"
)

var birthColumn = memo.Matcher(`creat|insert|queued|received|expir|deadline`)

// sweep is a statement that gives up rows which were tried too often or for too long.
type sweep struct {
	states  []flow.Test
	deletes bool
	sets    []string
}

// sweepOf returns the sweep that e is, if it is one.
func sweepOf(e *flow.Event) (sweep, bool) {
	exhausted := func(t flow.Test) bool {
		tooOld := (t.Op == "<" || t.Op == "<=") && birthColumn(t.Column)
		return tooOld || attemptsColumn(t.Column) && (t.Op == ">" || t.Op == ">=" || t.Op == "?")
	}
	if e.Verb != flow.Update && e.Verb != flow.Delete || !slices.ContainsFunc(e.Tests, exhausted) {
		return sweep{}, false
	}
	s := sweep{deletes: e.Verb == flow.Delete}
	for _, test := range e.Tests {
		if race.IsStateTest(test) || test.Op == "notnull" {
			s.states = append(s.states, test)
		}
	}
	for _, set := range e.Sets {
		s.sets = append(s.sets, set.Column)
	}
	return s, true
}

// clears reports whether the sweep removes rows that are in the given states.
func (s sweep) clears(states []flow.Test) bool {
	removes := s.deletes
	for _, pending := range states {
		excludes := func(t flow.Test) bool {
			return t.Column == pending.Column && !sameTest(t, pending) && (pending.Op != "=" || race.Fails(t, pending.Value))
		}
		if slices.ContainsFunc(s.states, excludes) {
			return false
		}
		removes = removes || slices.Contains(s.sets, pending.Column)
	}
	return removes
}
