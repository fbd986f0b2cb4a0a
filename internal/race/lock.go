package race

import (
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/schema"
)

// LockFor returns a lock that is held from before the read until the write is committed, or nil.
// With shared, only one that all instances see will do.
func (s *Study) LockFor(read, write *flow.Event, shared bool) *flow.Event {
	path := s.And(s.Reached(read), s.Kept(write))
	for _, lock := range slices.Backward(s.Events[:read.Seq+1]) {
		if !s.isLock(lock) && !s.isLease(lock, write) || shared && lock.Store == flow.Memory || !waitsFor(lock.Frame, write.Frame) || !s.fits(lock, read, write) {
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

// waitsFor reports whether the work is on the holder's goroutine, or on one that is started from there and waited for.
func waitsFor(holder, work *flow.Frame) bool {
	for thread := work.Thread; thread != holder.Thread; thread = thread.Caller.Frame.Thread {
		if thread == nil || !callsWait(thread.Caller.Frame.Func.SSA) {
			return false
		}
	}
	return true
}

func callsWait(fn *ssa.Function) bool {
	return slices.ContainsFunc(fn.Blocks, func(block *ssa.BasicBlock) bool {
		return slices.ContainsFunc(block.Instrs, func(instr ssa.Instruction) bool {
			call, ok := instr.(ssa.CallInstruction)
			return ok && call.Common().StaticCallee() != nil && call.Common().StaticCallee().Name() == "Wait" && call.Common().StaticCallee().Blocks == nil
		})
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
		return first.Verb == flow.Read && SameRow(first, read) && Derives(keys, first)
	}
	if Derives(keys, read) || len(KeyValues(read)) == 0 || slices.ContainsFunc(s.Events[:read.Seq], foundBefore) {
		return true
	}
	if lock.Tx != nil && lock.Tx == write.Tx && isReplayOf(read, write, keys) {
		return true
	}
	// The row is picked by what the locked row holds, or is one that belongs to it.
	return slices.ContainsFunc(KeyValues(read), func(key *flow.Value) bool { return lock.Verb == flow.Read && ReadsFrom(key, lock) }) ||
		write.Verb != flow.Insert && flow.Overlap(flow.Sources(keys...), flow.Sources(KeyValues(write)...))
}

// deliveryColumn matches the keys that only two copies of one request share.
var deliveryColumn = regexp.MustCompile(`idempot|^(event|message|request)_?(id|uuid)$`)

// isReplayOf reports whether the read looks for an earlier copy of the request, which had the same owner.
func isReplayOf(read, insert *flow.Event, owner []*flow.Value) bool {
	return insert.Verb == flow.Insert && slices.ContainsFunc(Columns(OwnKeys(read)), deliveryColumn.MatchString) &&
		slices.ContainsFunc(insert.Sets, func(set flow.Assignment) bool { return flow.Overlap(flow.Sources(owner...), flow.Sources(set.Value)) })
}

func (s *Study) isReleased(lock, write *flow.Event, held cond.Cond) bool {
	until := write.Seq
	if write.Tx != nil && write.Tx.End >= 0 {
		until = write.Tx.End
	}
	if lock.Tx != nil {
		return lock.Tx != write.Tx && lock.Tx.End >= 0 && (lock.Tx.End <= write.Seq || lock.Tx.End < until)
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
	return a != nil && b != nil && (a.ID == b.ID || a.Kind != flow.Pointer && a.Kind == b.Kind && flow.Shares(a, b))
}
