package race

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// Answer is what the caller gets on some path.
type Answer struct {
	// Seen says that the caller gets anything at all: an error that is only logged is not seen.
	Seen     bool
	Succeeds bool
	// Plain says that it gets only errors that are made on the spot, which it cannot tell from any other failure.
	Plain bool
	// marks are the statuses, or else the IDs of the errors, that it may get.
	marks []uint64
}

// IsAmong reports whether each failure that a may be is one that b may be too.
func (a Answer) IsAmong(b Answer) bool {
	return len(a.marks) > 0 && !slices.ContainsFunc(a.marks, func(mark uint64) bool { return !slices.Contains(b.marks, mark) })
}

// AnswerAfter returns what the caller gets on path, from what follows the event and the calls around frame.
func (s *Study) AnswerAfter(e *flow.Event, frame *flow.Frame, path cond.Cond) Answer {
	var answer Answer
	silent := path
	for _, later := range s.Events[e.Seq+1:] {
		if later.Verb != flow.Respond || !s.Meets(path, s.Reached(later)) {
			continue
		}
		for _, alt := range s.AlternativesUnder(s.And(path, s.Reached(later)), later.Key) {
			status, known := alt.Int()
			answer.Seen, answer.Succeeds = true, answer.Succeeds || !known || status < 400
			answer.marks = append(answer.marks, alt.ID)
		}
		silent = s.And(silent, s.Reached(later).Not())
	}
	if silent = s.And(silent, s.Healthy(s.Returned)); silent == cond.False {
		return answer
	}
	// What sends no status of its own ends in an error, or in the status that means success.
	var top *flow.Frame
	for f := frame; f != nil; f = f.Caller.Frame {
		if f.Error(s.Machine) != nil {
			top = f
		}
		if f.Thread == f {
			break
		}
	}
	responds := slices.ContainsFunc(s.Events, func(e *flow.Event) bool { return e.Verb == flow.Respond })
	if top == nil || top.Caller.Frame != nil && top.Root().Error(s.Machine) == nil {
		answer.Seen, answer.Succeeds = answer.Seen || responds, true
		return answer
	}
	answer.Seen, answer.Plain = true, !answer.Seen
	for _, alt := range s.AlternativesUnder(silent, top.Error(s.Machine)) {
		if s.Healthy(alt.Path) == cond.False || !s.Meets(s.Healthy(alt.Path), silent) {
			continue
		}
		answer.Succeeds = answer.Succeeds || s.Meets(alt.Path, s.IsNil(alt.Value))
		answer.marks, answer.Plain = append(answer.marks, alt.ID), answer.Plain && isAdHoc(alt.Value)
	}
	return answer
}

// isAdHoc reports whether err was made in this run, of no type of its own, and wraps only such errors.
func isAdHoc(err *flow.Value) bool {
	return err.Kind == flow.Error && err.Name == "" && err.Object == nil && !err.Distinct && !slices.ContainsFunc(err.Args[1:], func(inner *flow.Value) bool { return !isAdHoc(inner) })
}

// Escalates reports whether, on path, frame and each call around it fail, up to the one that answers the request.
func (s *Study) Escalates(e *flow.Event, frame *flow.Frame, path cond.Cond) bool {
	for f := frame; f != nil; f = f.Caller.Frame {
		if f != frame && slices.ContainsFunc(s.Events[e.Seq:], func(later *flow.Event) bool { return later.Verb == flow.Respond && later.Frame.Within(f) }) {
			return true
		}
		if err := f.Error(s.Machine); err == nil || s.Meets(path, s.Healthy(s.And(f.Returned, s.IsNil(err)))) {
			return false
		}
	}
	return false
}

// SinglesOut reports whether the code does anything for a duplicate of the insert that it does not for other failures.
func (s *Study) SinglesOut(insert *flow.Event) bool {
	failure := s.FailureOf(insert)
	asks := s.DependsOn(failure)
	for _, branch := range s.Branches {
		if branch.Seq <= insert.Seq || !asks(branch.Test) || !s.Meets(branch.Path, insert.Missed) {
			continue
		}
		given := func(c cond.Cond, failed bool) cond.Cond {
			if failed {
				return s.Assume(s.Assume(c, failure), insert.Missed)
			}
			return s.Assume(s.Assume(c, failure.Not()), insert.Missed)
		}
		both := s.All(insert.Path, given(branch.Path, true), given(branch.Path, false))
		if s.And(both, given(branch.Test, true)) != s.And(both, given(branch.Test, false)) {
			return true
		}
	}
	return false
}

// FailureOf returns the variable that says that the store or the network failed e.
func (s *Study) FailureOf(e *flow.Event) cond.Cond {
	atoms := s.Atoms()
	for v := s.Top(e.Failed); v > 0; v-- {
		if atoms[v].Relation == flow.Failure && atoms[v].Event == e {
			return atoms[v].Cond
		}
	}
	return cond.False
}

// Failing returns c for a run in which e fails, and nothing else does.
func (s *Study) Failing(c cond.Cond, e *flow.Event) cond.Cond {
	return s.Healthy(s.Assume(c, s.FailureOf(e)))
}
