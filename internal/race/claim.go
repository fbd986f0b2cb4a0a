package race

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/schema"
)

// Kept returns where e is reached and not rolled back, when nothing fails.
func (s *Study) Kept(e *flow.Event) cond.Cond {
	if e.Tx == nil {
		return s.Reached(e)
	}
	return s.Healthy(s.Lasts(e))
}

// Blocks reports whether the loser of the gate never gets e done, though its winner does.
func (s *Study) Blocks(gate, e *flow.Event) bool {
	return s.OnlyIfFound(s.And(s.Reached(gate), s.Kept(e)), gate)
}

// ClaimFor returns a claim on read's key or row whose loser never gets e done, or nil.
func (s *Study) ClaimFor(read, e *flow.Event) *flow.Event {
	return s.claimFor(read, e, func(keys []*flow.Value) bool { return derives(keys, read) })
}

// RowClaimFor is like ClaimFor, for a claim that all contend for who read the same row: no part of its key is their own.
func (s *Study) RowClaimFor(read, e *flow.Event) *flow.Event {
	return s.claimFor(read, e, func(keys []*flow.Value) bool {
		return derives(keys, read) && !slices.ContainsFunc(flow.Sources(keys...), func(part *flow.Value) bool {
			return part.Has(flow.FromRequest) && !derives([]*flow.Value{part}, read)
		})
	})
}

func (s *Study) claimFor(read, e *flow.Event, fit func(keys []*flow.Value) bool) *flow.Event {
	for _, gate := range s.Events {
		if gate == e || gate == read || gate.Seq > e.Seq && (gate.Tx == nil || gate.Tx != e.Tx) {
			continue
		}
		if s.claims(gate, read, fit) && s.Meets(s.Reached(gate), s.Reached(read)) && s.Blocks(gate, e) && !s.isLateLock(gate, read, e) && !s.isMadeOnce(gate, e) {
			return gate
		}
	}
	return nil
}

func (s *Study) claims(gate, read *flow.Event, fit func(keys []*flow.Value) bool) bool {
	switch {
	case gate.Verb == flow.Guard:
		return gate.Key != nil && fit([]*flow.Value{gate.Key})
	case gate.Verb == flow.Update && SameRow(read, gate) && Repeats(read, gate):
		return true
	case gate.Verb == flow.Insert && gate.Conflict == flow.Overwrite || !gate.IsWrite():
		return false
	}
	return slices.ContainsFunc(s.Claims(gate), func(c Claim) bool {
		// Where the keys are not known, only code that expects a duplicate shows that there is one.
		return fit(c.Keys) && (!c.Assumed || gate.Conflict == flow.Ignore || s.SinglesOut(gate))
	})
}

// isMadeOnce reports whether the gate only creates a row that is missing, so that those who find it get to e too.
func (s *Study) isMadeOnce(gate, e *flow.Event) bool {
	return slices.ContainsFunc(s.Events[:gate.Seq], func(lookUp *flow.Event) bool {
		if lookUp.Verb != flow.Read || !Records(lookUp, gate) {
			return false
		}
		found := s.And(s.Reached(lookUp), lookUp.Missed.Not())
		return !s.Meets(found, s.Reached(gate)) && s.Meets(found, s.Kept(e))
	})
}

// isLateLock reports whether the gate is given back after e, and so is a lock, and was taken after the read.
func (s *Study) isLateLock(gate, read, e *flow.Event) bool {
	return gate.Seq > read.Seq && s.ReleasedAfter(gate, e)
}

// ReleasedAfter reports whether the claim is always given back once e has been done.
func (s *Study) ReleasedAfter(claim, e *flow.Event) bool {
	released := cond.False
	for _, later := range s.Events[max(claim.Seq, e.Seq)+1:] {
		if Undoes(later, claim) {
			released = s.Or(released, s.Reached(later))
		}
	}
	if released == cond.False {
		return false
	}
	// It is kept, if at all, for reasons that have nothing to do with how the work went.
	done := s.All(s.Reached(claim), s.Kept(e), e.Missed.Not())
	return s.Meets(done, released) && !s.Decides(s.And(done, released), s.Top(e.Failed)+1, func(a *flow.Atom) bool {
		return a.Left != nil && (a.Origin() == 0 || a.Origin()&^flow.FromState != 0)
	})
}

// Undoes reports whether the write frees what the claim took.
func Undoes(write, claim *flow.Event) bool {
	switch {
	case !SameTable(write, claim):
		return false
	case claim.Verb == flow.Insert:
		return write.Verb == flow.Delete
	case claim.Verb == flow.Update && write.Verb == flow.Update:
		column := SelfSpent(claim)
		set := write.Assigned(column)
		return set != nil && set.Value.IsConstant() && !Fails(*claim.Tested(column), set.Value)
	}
	return false
}

// Repeats reports whether the write's own conditions fail once another run has made the same write: it tests a
// column that it changes, such as the status, the balance or a version.
func Repeats(read, write *flow.Event) bool {
	if write.Verb == flow.Delete {
		return true
	}
	return slices.ContainsFunc(write.Tests, func(test flow.Test) bool {
		set := write.Assigned(test.Column)
		if set == nil || test.Stale || set.IsCarried() {
			return false
		}
		switch {
		case set.Sign != 0 || set.Base(write) != nil || test.Op == "?":
			return true
		case test.Op == "=" && !test.Value.IsConstant():
			return test.Value.ID != set.Value.ID && !flow.IsIdentity(write, test.Column) && (ReadsFrom(test.Value, read) || !flow.Shares(test.Value, set.Value))
		}
		return !set.Value.IsConstant() || Fails(test, set.Value)
	})
}

// Isolated reports whether the database itself keeps two runs of the read and the write apart.
func (s *Study) Isolated(read, write *flow.Event) bool {
	if read.Tx == nil || read.Tx != write.Tx {
		return false
	}
	snapshot := read.Tx.Isolation == flow.RepeatableRead && s.Dialect(read) != schema.MySQL
	return read.Tx.Isolation >= flow.PerhapsSerializable || snapshot && write.Verb != flow.Insert && SameRow(read, write)
}
