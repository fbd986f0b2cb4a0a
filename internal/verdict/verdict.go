// Package verdict judges one operation: which of its effects a duplicate request can reach, and what guards the others.
package verdict

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// Verdict is what can happen twice in an operation.
type Verdict struct {
	Effects []Effect
	Guards  []*Guard // those that cover some effect
	// Unresolved holds the calls that cannot be followed, and that no guard covers.
	Unresolved []*flow.Event
	Splits     []Split
}

// Effect is one effect, with what is known of a duplicate's way to it.
type Effect struct {
	*flow.Event
	Guards []*Guard
	// Open says that a duplicate can get it done, and Split that this is only because it cannot roll back with its claim.
	Open, Split bool
	// UnderRuntime says that every way to it is inside idemlint's own guard.
	UnderRuntime bool
	// Skip is the test that lets a request with no key past the guard, when that is the only open way.
	Skip *Skip
	// Miss says what comes close to guarding it, and MissAt where.
	Miss   string
	MissAt *flow.Event
}

// Split is a claim and an effect that can end differently.
type Split struct {
	Claim, Effect *flow.Event
	// Stuck says that the claim stays though the effect fails. Otherwise the effect stays though the claim rolls back.
	Stuck bool
}

// Open returns the effects that a duplicate can get done.
func (v *Verdict) Open() []Effect {
	return slices.DeleteFunc(slices.Clone(v.Effects), func(e Effect) bool { return !e.Open })
}

type judge struct {
	*race.Study
	events  []*flow.Event
	gates   []*Guard // every guard among the events, whether it covers anything or not
	verdict *Verdict
	given   cond.Cond
	explain bool
	// records holds, for each read that is asked about, the later writes to its table that are serialised with it.
	records map[*flow.Event][]record
}

// Judge returns the verdict on the events of one request, of which given is known to hold. With explain, it also
// finds out why each effect is open.
func Judge(study *race.Study, events []*flow.Event, given cond.Cond, explain bool) *Verdict {
	j := &judge{Study: study, events: events, given: given, verdict: &Verdict{}, explain: explain, records: map[*flow.Event][]record{}}
	gathered := false
	for _, e := range events {
		unresolved := isOutOfSight(e) && !e.Harmless
		if !unresolved && (!e.IsEffect() || isTimestamp(e)) {
			continue
		}
		if !gathered {
			j.gates, gathered = j.findGates(), true
		}
		switch effect := j.weigh(e); {
		case effect == nil:
		case !unresolved:
			j.verdict.Effects = append(j.verdict.Effects, *effect)
		case effect.Open:
			j.verdict.Unresolved = append(j.verdict.Unresolved, e)
		}
	}
	// What the policy lists, and then what pays, says most about the operation.
	slices.SortStableFunc(j.verdict.Effects, func(a, b Effect) int { return b.weight() - a.weight() })
	return j.verdict
}

func (e *Effect) weight() int {
	switch {
	case e.Listed:
		return 2
	case e.Verb == flow.Send && e.Channel == flow.Payment:
		return 1
	}
	return 0
}

// isOutOfSight reports whether e stands for code that was not followed.
func isOutOfSight(e *flow.Event) bool { return e.Verb == flow.Unresolved || e.Verb == flow.Next }

// isTimestamp reports whether the message is nothing but the time, as in a rate limiter's list.
func isTimestamp(e *flow.Event) bool {
	if e.Verb != flow.Send || e.Listed || !strings.HasPrefix(e.Name, "Redis ") || !strings.HasSuffix(e.Name, "PUSH") {
		return false
	}
	const content = flow.FromRequest | flow.FromContext | flow.FromRow | flow.FromResponse | flow.FromRandom
	return e.Payload.Has(flow.FromClock) && !e.Payload.Has(content)
}
