package checkthenact

import (
	"cmp"
	"regexp"
	"slices"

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
