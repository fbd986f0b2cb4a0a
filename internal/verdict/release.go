package verdict

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// isFreed reports whether the claim is given back though e has been done, so that a retry does it again.
func (j *judge) isFreed(claim, e *flow.Event) bool {
	released := cond.False
	for _, later := range j.Events[max(claim.Seq, e.Seq)+1:] {
		if race.Undoes(later, claim) || putsBack(later, claim) {
			released = j.Or(released, j.Lasts(later))
		}
	}
	if released == cond.False {
		return false
	}
	done := j.All(claim.Path, j.Hit(claim), j.Lasts(e), j.Hit(e))
	healthy := j.Healthy(done)
	freedOnSuccess := healthy != cond.False && j.Implies(healthy, j.Healthy(released))
	if freedOnSuccess || j.ReleasedAfter(claim, e) {
		return true
	}
	// The failure of a later step frees the key for all the steps.
	for _, later := range j.Effects {
		if later.Seq > e.Seq && e.Verb != flow.Unresolved && !inOneTx(later, e) {
			otherFailed := j.And(j.Failing(done, later), j.Reached(later))
			if otherFailed != cond.False && j.Implies(otherFailed, j.Failing(released, later)) {
				return true
			}
		}
	}
	return false
}

// putsBack reports whether the write restores the row whose deletion was the claim.
func putsBack(write, claim *flow.Event) bool {
	if claim.Verb != flow.Delete || write.Verb != flow.Insert || !race.SameTable(write, claim) {
		return false
	}
	keys := race.Keys(claim)
	return len(keys) > 0 && !slices.ContainsFunc(keys, func(key flow.Test) bool {
		set := write.Assigned(key.Column)
		return set == nil || set.Value.ID != key.Value.ID
	})
}

// mayFree reports whether a call that cannot be followed may well give the claim back: a script on its store, or
// anything at all when the key holds a random token, as a lock's does.
func mayFree(call, claim *flow.Event) bool {
	if call.Verb != flow.Unresolved || claim.Store != flow.Redis {
		return false
	}
	return call.Store == flow.Redis || claim.Payload != nil && claim.Payload.Has(flow.FromRandom)
}
