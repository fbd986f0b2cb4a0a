package checkthenact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// dependents returns the effects after the read, other than the write, that go with the write and that decided says
// the read decides; the gravest first. One that is incidental, or that a claim or a key makes safe, is left out.
func (p pair) dependents(decided func(*flow.Event) bool) []*flow.Event {
	var effects []*flow.Event
	for _, e := range p.Effects {
		if e.Seq <= p.read.Seq || e == p.write || !p.Meets(p.path, p.Reached(e)) {
			continue
		}
		if !p.isIncidental(e) && decided(e) && !p.isFailureArm(e) && !p.isSafe(e) && !p.isDoneEitherWay(e, decided) {
			effects = append(effects, e)
		}
	}
	slices.SortStableFunc(effects, func(a, b *flow.Event) int {
		if movesMoney(a) != movesMoney(b) {
			return map[bool]int{true: -1, false: 1}[movesMoney(a)]
		}
		return cmp.Compare(p.distance(a), p.distance(b))
	})
	return effects
}

// isFailureArm reports whether the write is made only on the way to an error, while e, before it, is done for
// those who succeed too. The write then bans or gives up, and is no record of e.
func (p pair) isFailureArm(e *flow.Event) bool {
	decider := p.decider()
	if e.Seq > p.write.Seq || decider == nil || decider.Error(p.Machine) == nil {
		return false
	}
	succeeds := p.Healthy(p.And(decider.Returned, p.IsNil(decider.Error(p.Machine))))
	return !p.Meets(p.path, succeeds) && p.Meets(p.Reached(e), succeeds)
}

// isDoneEitherWay reports whether the other outcome of the test does the like in its place, so that the test
// chooses only the details.
func (p pair) isDoneEitherWay(e *flow.Event, decided func(*flow.Event) bool) bool {
	return !movesMoney(e) && slices.ContainsFunc(p.Effects, func(other *flow.Event) bool {
		alike := other.Verb == e.Verb && other.Table == e.Table && other.Name == e.Name && (e.Table != "" || e.Verb == flow.Next || other.Site == e.Site)
		return alike && other.Seq > p.read.Seq && !race.SameTable(e, p.read) && other.Frame.Within(p.decider()) &&
			p.Together(p.read, other) != cond.False && p.Together(e, other) == cond.False && !decided(other)
	})
}

func movesMoney(e *flow.Event) bool { return e.Channel == flow.Payment || len(e.Accumulated()) > 0 }

// decider returns the lowest call that holds both the read and the write.
func (p pair) decider() *flow.Frame { return flow.CommonFrame(p.read.Frame, p.write.Frame) }

// distance returns how many named functions lie between the one that decides and the effect.
func (p pair) distance(e *flow.Event) int { return depth(e, flow.CommonFrame(p.read.Frame, e.Frame)) }

// depth returns how many named functions lie between the call and the event inside it.
func depth(e *flow.Event, call *flow.Frame) int {
	distance := 0
	for f := e.Frame; f != call && f != nil; f = f.Caller.Frame {
		if f.IsWritten() && f.Func.SSA.Parent() == nil {
			distance++
		}
	}
	return distance
}

// isIncidental reports whether the effect is a far-off notice, which the code sends on the side and does not wait
// to see succeed. A second copy of one is no fault of this look-up's.
func (p pair) isIncidental(e *flow.Event) bool {
	if isBookkeeping(e) {
		return true
	}
	near := 1
	if e.Seq < p.write.Seq {
		near = 2
	}
	if movesMoney(e) || e.Verb == flow.Next || p.recordsSending(e) || p.distance(e) <= near || p.Serving(e) != nil && !p.write.Frame.Within(p.Serving(e).At.Frame) {
		return false
	}
	if e.Frame.Thread != p.write.Frame.Thread {
		return true
	}
	if e.Seq < p.write.Seq && !p.Meets(p.Failing(p.write.Path, e), p.Reached(e)) {
		return false
	}
	return !p.failsWith(e)
}

var (
	historyTable = regexp.MustCompile(`(^|_)(histor(y|ies)|revisions?)$`)
	settlingPost = regexp.MustCompile(`^HTTP .*/(cancel|delete|remove|revoke|stop|logout|purge|invalidate)/?$`)
	auditCall    = regexp.MustCompile(`\.(Create|Add|Record|Write|Send)\w*(Audit|Log|Metric)s?$`)
)

// isBookkeeping reports whether a second e costs next to nothing: it adds a line with no amount to a history, draws
// a number, or ends something.
func isBookkeeping(e *flow.Event) bool {
	switch {
	case e.Listed:
		return false
	case e.Verb == flow.Send:
		return settlingPost.MatchString(e.Name) || auditCall.MatchString(e.Name)
	case e.Store != flow.Database || movesMoney(e) || e.Verb != flow.Insert:
		return drawsNumber(e)
	}
	holdsAmount := func(set flow.Assignment) bool {
		return isQuantity(set.Column)
	}
	return historyTable.MatchString(e.Table) && len(e.Sets) > 0 && !slices.ContainsFunc(e.Sets, holdsAmount) || drawsNumber(e)
}

var (
	quantityColumn = regexp.MustCompile(`points?|coins?|quantity|qty|stock|delta|value|score`)
	sequenceColumn = regexp.MustCompile(`^(nonce|(next|last)_(id|no|number|index|nonce))$`)
	sequenceTable  = regexp.MustCompile(`(^|_)(uniq_?ids?|ids?|seq|sequences?|serials?|counters?)$`)
)

func isQuantity(column string) bool {
	return flow.IsAmount(column) || quantityColumn.MatchString(column)
}

// drawsNumber reports whether e only takes the next number of a series, in which a gap does no harm.
func drawsNumber(e *flow.Event) bool {
	varies := func(set flow.Assignment) bool { return !set.Value.IsConstant() }
	if e.Verb == flow.Insert && !movesMoney(e) {
		return sequenceTable.MatchString(e.Table) && (len(e.Sets) <= 1 || !slices.ContainsFunc(e.Sets, varies))
	}
	return e.IsWrite() && !slices.ContainsFunc(e.Accumulated(), func(column string) bool {
		return !sequenceColumn.MatchString(column) && (!sequenceTable.MatchString(e.Table) || len(race.Keys(e)) > 0)
	})
}

var sentColumn = regexp.MustCompile(`notif|remind|(^|_)(sent|mailed|emailed)(_|$)`)

// recordsSending reports whether the write is there to note that the notice e has gone out.
func (p pair) recordsSending(e *flow.Event) bool {
	return e.Verb == flow.Send && e.Seq < p.write.Seq && slices.ContainsFunc(p.write.Sets, func(set flow.Assignment) bool {
		return sentColumn.MatchString(set.Column) && !set.IsCarried() && p.Demand(p.read, p.path).Tests(set.Column)
	})
}

// failsWith reports whether a function that reaches both the read and the effect fails when the effect does.
func (p pair) failsWith(e *flow.Event) bool {
	for f := flow.CommonFrame(p.read.Frame, e.Frame); f != nil; f = f.Caller.Frame {
		if err := f.Error(p.Machine); err != nil {
			return !p.Meets(p.Failing(p.And(f.Returned, p.IsNil(err)), e), p.Reached(e))
		}
		if f.Func.SSA.Parent() == nil {
			break
		}
	}
	return slices.ContainsFunc(p.Events[e.Seq:], func(later *flow.Event) bool {
		return later.Verb == flow.Respond && p.Failing(later.Path, e) != p.Reached(later)
	})
}

// isSafe reports whether the second of two racing runs cannot get the effect done.
func (p pair) isSafe(e *flow.Event) bool {
	switch {
	case e.Verb == flow.Send && e.Key != nil && p.Stable(e.Key) != cond.False:
		return true
	case e.Verb == flow.Send && e.Channel == flow.Message && race.IsPoll(p.read) && carriesIdentity(e.Payload, p.read):
		return true
	case e.IsWrite() && p.isOwnClaim(e):
		return true
	}
	return p.hasOwnLookUp(e) || p.ClaimFor(p.read, e) != nil || p.followsLockedChange(e)
}

// followsLockedChange reports whether e needs a state that is read later, of the same row or one that goes with it, and
// changed under a lock. Only one of two runs finds that state.
func (p pair) followsLockedChange(e *flow.Event) bool {
	return slices.ContainsFunc(p.Events[p.read.Seq+1:e.Seq], func(again *flow.Event) bool {
		if again.Verb != flow.Read || !again.Exclusive || !race.Derives(race.KeyValues(again), p.read) || !p.Implies(p.Together(p.read, e), p.Reached(again)) {
			return false
		}
		return slices.ContainsFunc(p.Events[again.Seq:], func(change *flow.Event) bool {
			return change.Verb == flow.Update && race.SameRow(again, change) && p.Together(e, change) != cond.False &&
				p.Demand(again, p.Together(again, e)).Spent(change) != "" && p.LockFor(again, change, false) != nil
		})
	})
}

func (p pair) isOwnClaim(e *flow.Event) bool {
	if e.Conflict == flow.Overwrite {
		return len(e.Accumulated()) == 0 && (!race.KeysKnown(e) || !slices.ContainsFunc(e.Sets, isMadeUp) || len(p.Claims(e)) > 0 || hasStableTarget(e))
	}
	return slices.ContainsFunc(p.Claims(e), func(c race.Claim) bool { return !c.Assumed }) || e.Conflict == flow.Ignore && (hasStableTarget(e) || onlyEnsures(e))
}

// onlyEnsures reports whether an insert that ignores conflicts, under keys that are not known, writes the same row each time.
func onlyEnsures(insert *flow.Event) bool {
	return !race.KeysKnown(insert) && len(insert.Sets) > 0 && !slices.ContainsFunc(insert.Sets, isMadeUp)
}

// hasStableTarget reports whether the insert names the key that it may meet, and a second run would meet that.
func hasStableTarget(insert *flow.Event) bool {
	return len(insert.Target) > 0 && len(insert.Accumulated()) == 0 && !slices.ContainsFunc(insert.Target, func(column string) bool {
		set := insert.Assigned(column)
		return set == nil && flow.IsIdentity(insert, column) || set != nil && isMadeUp(*set)
	})
}

func isMadeUp(set flow.Assignment) bool { return set.Value.Has(flow.FromRandom) }

// hasOwnLookUp reports whether a later look-up of another table decides the effect, so that the race is that one's.
func (p pair) hasOwnLookUp(e *flow.Event) bool {
	return slices.ContainsFunc(p.Events[p.read.Seq+1:e.Seq], func(own *flow.Event) bool {
		if own.Verb != flow.Read || own.Store != flow.Database || race.SameTable(own, p.read) {
			return false
		}
		path := p.Together(own, e)
		if race.SameTable(own, e) && e.Verb == flow.Insert {
			return p.OnlyIfMissed(path, own) || own.Many && p.Demand(own, path).IsMade()
		}
		// Two requests that bring different keys for it both get past.
		return p.OnlyIfMissed(path, own) && race.Derives(race.KeyValues(own), p.read) && slices.ContainsFunc(p.Events[own.Seq:], func(record *flow.Event) bool { return race.Records(own, record) })
	})
}

func carriesIdentity(payload *flow.Value, read *flow.Event) bool {
	return slices.ContainsFunc(flow.Sources(payload), func(v *flow.Value) bool {
		return v.Event == read && (v.Kind == flow.Row || flow.IsIdentity(read, v.Name) || isEventID(v.Name))
	})
}

func isEventID(column string) bool {
	return column == "uuid" || strings.HasSuffix(column, "id") && (strings.Contains(column, "event") || strings.Contains(column, "message"))
}

// early returns the first of the effects that comes before the write, and stays when the write fails.
func (p pair) early(effects []*flow.Event) *flow.Event {
	for _, e := range effects {
		// Another row of the same table is a record too, and no work that the write stands for.
		isRecord := e.Verb == flow.Insert && p.write.Verb == flow.Insert && race.SameTable(e, p.write)
		if e.Seq < p.write.Seq && (e.Tx == nil || e.Tx != p.write.Tx) && !isRecord {
			return e
		}
	}
	return nil
}

// isTrippedBy reports whether the write answers a failure of e, as a circuit breaker does, and so records no work.
func (p pair) isTrippedBy(e *flow.Event) bool {
	if e.Verb != flow.Send || e.Seq > p.write.Seq {
		return false
	}
	if slices.ContainsFunc(p.write.Sets, marksBroken) && !p.Implies(p.Together(p.read, e), p.Reached(p.write)) {
		return true
	}
	return !p.Implies(p.Failing(p.And(e.Path, p.write.Path), e), p.Reached(p.write))
}

var brokenState = regexp.MustCompile(`(?i)^(error|disabled|inactive|unhealthy|banned|suspended|invalid)$`)

func marksBroken(set flow.Assignment) bool {
	state, known := set.Value.Text()
	return known && brokenState.MatchString(state) || set.Column == "enabled" && set.Value.IsZero()
}
