package verdict

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
	"github.com/idemlint/idemlint/internal/race"
)

// identifies returns where the key that e uses comes from the request, and is the same for its retry.
func (j *judge) identifies(e *flow.Event, key *flow.Value) cond.Cond {
	return j.And(j.Identifies(key), j.recurs(e, key))
}

// recurs returns where the keys that e uses hold nothing that has moved on by the time of a retry.
func (j *judge) recurs(e *flow.Event, keys ...*flow.Value) cond.Cond {
	moves := map[*flow.Value]bool{}
	var mayMove func(v *flow.Value) bool
	mayMove = func(v *flow.Value) bool {
		// A chain such as a request's carries a context, which is no part of what is read from it.
		if v == nil || v.Kind == flow.Link || v.Kind == flow.Func {
			return false
		}
		known, ok := moves[v]
		if !ok {
			known = j.movesOn(e, v) || slices.ContainsFunc(v.Args, mayMove)
			moves[v] = known
		}
		return known
	}
	all := cond.True
	for _, key := range keys {
		if j.isPosition(e, key) {
			return cond.False
		}
		if !mayMove(key) {
			continue
		}
		all = j.And(all, j.Where(key, func(v *flow.Value, ask func(*flow.Value) cond.Cond) cond.Cond {
			if !mayMove(v) || j.movesOn(e, v) {
				return cond.Of(!mayMove(v))
			}
			parts := cond.True
			for i := 0; i < len(v.Args) && parts != cond.False; i++ {
				if mayMove(v.Args[i]) {
					parts = j.And(parts, ask(v.Args[i]))
				}
			}
			return parts
		}))
	}
	return all
}

func (j *judge) movesOn(e *flow.Event, v *flow.Value) bool {
	switch v.Kind {
	case flow.Column:
		return isTotal(v) || j.isRaised(e, v) || !j.Meets(v.Event.Path, e.Path)
	case flow.Binary:
		// The number after the last one that was stored where e stores.
		return slices.ContainsFunc(flow.Sources(v), func(last *flow.Value) bool {
			return last.Kind == flow.Column && race.SameTable(last.Event, e) && !isNamedByIdentity(last.Event)
		})
	case flow.Result:
		if v.Name == "len" && v.Has(flow.FromRow) {
			return true
		}
	case flow.Symbol:
		return v.Has(flow.FromResponse) && !slices.ContainsFunc(j.Events[:e.Seq], j.answersAlike)
	}
	return libs.IsPerAttempt(v)
}

// isPosition reports whether the key holds a number that depends on whether a list has rows, as the length of
// one that a loop has read does.
func (j *judge) isPosition(e *flow.Event, key *flow.Value) (found bool) {
	key.Walk(func(v *flow.Value) bool {
		if v.Kind == flow.Choice && !found {
			_, first := v.Args[0].Int()
			_, second := v.Args[1].Int()
			found = first && second && slices.ContainsFunc(j.Events[:e.Seq], func(read *flow.Event) bool {
				return read.Verb == flow.Read && read.Many && j.Assume(v.When, read.Missed) != v.When
			})
		}
		return !found && v.Kind != flow.Link
	})
	return found
}

// isTotal reports whether the column is computed by the statement, as a count, a maximum or a sequence's next value is.
func isTotal(column *flow.Value) bool {
	return column.Name == flow.CountColumn || column.Name == flow.SumColumn || strings.HasPrefix(column.Name, "#") || column.Event.Table == ""
}

func isNamedByIdentity(read *flow.Event) bool {
	return slices.ContainsFunc(race.Keys(read), func(t flow.Test) bool { return flow.IsIdentity(read, t.Column) })
}

// isRaised reports whether every run that gets e done also adds to the column.
func (j *judge) isRaised(e *flow.Event, column *flow.Value) bool {
	return slices.ContainsFunc(j.events, func(write *flow.Event) bool {
		if write.Verb != flow.Update && write.Conflict != flow.Overwrite || !race.SameTable(write, column.Event) {
			return false
		}
		raises := slices.ContainsFunc(slices.Concat(write.Sets, write.Merges), func(set flow.Assignment) bool {
			return set.Column == column.Name && (set.Sign != 0 || set.Base(write) != nil)
		})
		return raises && j.Implies(j.And(j.Kept(e), e.Missed.Not()), j.Reached(write))
	})
}

// answersAlike reports whether the event is an outbound call that gives a retry the same answer.
func (j *judge) answersAlike(call *flow.Event) bool {
	if call.Verb == flow.Send {
		return call.Key != nil && j.Identifies(call.Key) != cond.False
	}
	return call.Verb == flow.Ask && call.Payload != nil && call.Payload.Has(flow.FromRequest|flow.FromRow|flow.FromContext)
}
