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
	return read.Tx.Isolation == flow.Serializable || snapshot && write.Verb != flow.Insert && SameRow(read, write)
}

// LockFor returns a lock that is held from before the read until the write is committed, or nil.
// With shared, only one that all instances see will do.
func (s *Study) LockFor(read, write *flow.Event, shared bool) *flow.Event {
	path := s.And(s.Reached(read), s.Kept(write))
	for _, lock := range slices.Backward(s.Events[:read.Seq+1]) {
		if !s.isLock(lock) && !s.isLease(lock, write) || shared && lock.Store == flow.Memory || lock.Frame.Thread != write.Frame.Thread || !s.fits(lock, read, write) {
			continue
		}
		held := s.And(path, s.Reached(lock))
		if held == cond.False || s.isUnheeded(lock, read, held) || s.isReleased(lock, write, held) {
			continue
		}
		// A write locks its row only by the way, so one that some paths leave out was not meant to.
		if s.isLock(lock) && lock.Store == flow.Database && lock.IsWrite() && held != path {
			continue
		}
		return lock
	}
	return nil
}

func (s *Study) isLock(e *flow.Event) bool {
	switch e.Verb {
	case flow.Lock:
		return e.Exclusive
	case flow.Read:
		return e.Exclusive && (e.Tx != nil || s.Detached)
	case flow.Update:
		return e.Tx != nil && e.Store == flow.Database
	case flow.Insert:
		return e.Store != flow.Database && e.Conflict == flow.Ignore || e.Tx != nil && e.Conflict == flow.Overwrite
	}
	return false
}

// HoldsLock reports whether the run may be inside a lock when it gets to e.
func (s *Study) HoldsLock(e *flow.Event) bool {
	return slices.ContainsFunc(s.Events[:e.Seq], func(lock *flow.Event) bool {
		meant := lock.Exclusive || lock.Store == flow.Redis
		return meant && s.isLock(lock) && s.Together(lock, e) != cond.False && !s.isReleased(lock, e, s.Together(lock, e))
	})
}

// isLease reports whether e takes a row of a table of locks, whose loser never gets to the write. It holds the row
// until it deletes it, or until a time that it stores there.
func (s *Study) isLease(e, write *flow.Event) bool {
	if e.Store != flow.Database || e.Verb != flow.Insert && e.Verb != flow.Update || SameTable(e, write) {
		return false
	}
	expires := func(t flow.Test) bool {
		set := e.Assigned(t.Column)
		return set != nil && set.Value.Has(flow.FromClock) && t.Op != "="
	}
	takes := slices.ContainsFunc(e.Tests, expires)
	if e.Verb == flow.Insert {
		takes = e.Conflict == flow.Ignore && len(e.Merges) > 0 || e.Conflict != flow.Overwrite && s.ReleasedAfter(e, write)
	}
	return takes && s.Blocks(e, write)
}

// isUnheeded reports whether the run may go on without the lock: after a failed try, or when there was no row to lock.
func (s *Study) isUnheeded(lock, read *flow.Event, held cond.Cond) bool {
	switch {
	case lock == read:
		return s.OnlyIfMissed(held, lock) && s.Dialect(lock) != schema.MySQL
	case lock.Store == flow.Database && lock.Verb != flow.Lock:
		return s.OnlyIfMissed(held, lock)
	}
	return s.Meets(held, lock.Missed)
}

// fits reports whether two runs that read the same thing contend for the lock.
func (s *Study) fits(lock, read, write *flow.Event) bool {
	if lock == read {
		return true
	}
	// The snapshot is older than the wait, but for a table lock that comes first: that takes none.
	if lock.Tx != nil && lock.Tx == read.Tx && lock.Tx.Isolation == flow.RepeatableRead && s.Dialect(read) != schema.MySQL {
		return lock.Name == flow.TableLock && !slices.ContainsFunc(s.Events[:lock.Seq], func(e *flow.Event) bool { return e.Tx == lock.Tx && e.Table != "" })
	}
	keys := KeyValues(lock)
	if lock.Verb == flow.Insert && lock.Key == nil {
		for _, set := range lock.Sets {
			keys = append(keys, set.Value)
		}
	}
	if !slices.ContainsFunc(flow.Sources(keys...), func(v *flow.Value) bool { return v.Has(varying) }) {
		return lock.Verb != flow.Update || len(keys) > 0 || lock.Tx == nil
	}
	foundBefore := func(first *flow.Event) bool {
		return first.Verb == flow.Read && SameRow(first, read) && derives(keys, first)
	}
	if derives(keys, read) || len(KeyValues(read)) == 0 || slices.ContainsFunc(s.Events[:read.Seq], foundBefore) {
		return true
	}
	// The row is picked by what the locked row holds, or is one that belongs to it.
	return slices.ContainsFunc(KeyValues(read), func(key *flow.Value) bool { return lock.Verb == flow.Read && ReadsFrom(key, lock) }) ||
		write.Verb != flow.Insert && flow.Overlap(flow.Sources(keys...), flow.Sources(KeyValues(write)...))
}

func (s *Study) isReleased(lock, write *flow.Event, held cond.Cond) bool {
	until := write.Seq
	if write.Tx != nil && write.Tx.End >= 0 {
		until = write.Tx.End
	}
	if lock.Tx != nil {
		return lock.Tx != write.Tx && lock.Tx.End >= 0 && lock.Tx.End <= write.Seq
	}
	released := cond.False
	for _, e := range s.Events[lock.Seq+1 : max(until, lock.Seq+1)] {
		if e.Verb == flow.Unlock && e.Store == lock.Store && sameLock(e.Key, lock.Key) || Undoes(e, lock) {
			released = s.Or(released, s.Reached(e))
		}
	}
	return s.Implies(held, released)
}

func sameLock(a, b *flow.Value) bool {
	return a.ID == b.ID || a.Kind != flow.Pointer && a.Kind == b.Kind && flow.Shares(a, b)
}
