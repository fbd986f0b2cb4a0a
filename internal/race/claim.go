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
	return s.claimFor(read, e, func(keys []*flow.Value) bool { return Derives(keys, read) })
}

// RowClaimFor is like ClaimFor, for a claim that all contend for who read the same row: no part of its key is their own.
func (s *Study) RowClaimFor(read, e *flow.Event) *flow.Event {
	return s.claimFor(read, e, func(keys []*flow.Value) bool {
		return Derives(keys, read) && !slices.ContainsFunc(flow.Sources(keys...), func(part *flow.Value) bool {
			return part.Has(flow.FromRequest) && !Derives([]*flow.Value{part}, read)
		})
	})
}

func (s *Study) claimFor(read, e *flow.Event, fit func(keys []*flow.Value) bool) *flow.Event {
	claimed := cond.False
	for _, gate := range s.Events {
		if gate == e || gate == read || gate.Seq > e.Seq && (gate.Tx == nil || gate.Tx != e.Tx) {
			continue
		}
		if s.claims(gate, read, fit) && s.Meets(s.Reached(gate), s.Reached(read)) && s.Blocks(gate, e) && !s.isLateLock(gate, read, e) && !s.isMadeOnce(gate, e) {
			if claimed = s.Or(claimed, s.Reached(gate)); !s.isBypassed(s.And(s.Reached(read), s.Kept(e)), claimed) {
				return gate
			}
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

// isBypassed reports whether, for a row in some state, the path is open and the claims are all skipped.
func (s *Study) isBypassed(path, claimed cond.Cond) bool {
	return !s.Implies(path, claimed) && slices.ContainsFunc(s.Atoms(), func(a flow.Atom) bool {
		ofState := a.Relation == flow.IsTrue || a.Relation == flow.Equals && a.Right.Kind == flow.Const && a.Right.NonZero
		skips := func(state cond.Cond) bool {
			return !s.Meets(claimed, state) && s.Meets(s.And(path, s.Found(a.Left.Event)), state)
		}
		return ofState && a.Left.Kind == flow.Column && (skips(a.Cond) || skips(a.Cond.Not()))
	})
}

// isMadeOnce reports whether the gate only creates a row that is missing, so that those who find it get to e too.
func (s *Study) isMadeOnce(gate, e *flow.Event) bool {
	return slices.ContainsFunc(s.Events[:gate.Seq], func(lookUp *flow.Event) bool {
		if lookUp.Verb != flow.Read || !Records(lookUp, gate) {
			return false
		}
		found := s.Found(lookUp)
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

// Claim is a write that picks one winner among all that come with the same key.
type Claim struct {
	*flow.Event
	// Keys are the values that it is claimed under, and Columns their names.
	Keys    []*flow.Value
	Columns []string
	Index   *schema.Index
	// Holds is where the key is the same for every copy of a request.
	Holds cond.Cond
	// State is the column whose test the write itself makes false, for an update.
	State string
	// Assumed says that the schema is not known, and the statement is trusted.
	Assumed bool
}

// Claims returns the ways in which e is a claim.
func (s *Study) Claims(e *flow.Event) []Claim {
	switch {
	case e.Missed == cond.False || e.IfAbsent:
		return nil
	case e.Store != flow.Database && (e.Verb == flow.Delete || e.Verb == flow.Insert && e.Conflict == flow.Ignore):
		return []Claim{{Event: e, Keys: []*flow.Value{e.Key}, Holds: s.Identifies(e.Key)}}
	case e.Verb == flow.Insert && e.Store == flow.Database:
		return s.uniqueClaims(e)
	case e.Verb == flow.Update || e.Verb == flow.Delete:
		claim := Claim{Event: e, Keys: KeyValues(e), Columns: Columns(OwnKeys(e)), Holds: cond.True, State: SelfSpent(e)}
		for _, key := range claim.Keys {
			claim.Holds = s.And(claim.Holds, s.Stable(key))
		}
		if claim.State != "" || e.Verb == flow.Delete {
			return []Claim{claim}
		}
	}
	return nil
}

// SelfSpent returns a column that an update tests and changes so that it cannot match again, or "".
func SelfSpent(e *flow.Event) string {
	for _, test := range e.Tests {
		set := e.Assigned(test.Column)
		if set == nil || test.Stale || test.Maybe || test.Value != nil && test.Value.Has(flow.FromRow) && !test.Value.Has(flow.FromRequest) {
			continue
		}
		// A version or state that the caller names is changed by the first copy of its request.
		named := test.Op == "=" && test.Value.Has(flow.FromRequest) && (set.Sign != 0 && flow.IsTally(set.Column) || set.Sign == 0 && !flow.Shares(test.Value, set.Value))
		if named || set.Sign == 0 && Fails(test, set.Value) {
			return test.Column
		}
	}
	return ""
}

func (s *Study) uniqueClaims(e *flow.Event) []Claim {
	var claims []Claim
	if e.Schema != nil {
		for i := range e.Schema.Indexes {
			claim := Claim{Event: e, Index: &e.Schema.Indexes[i], Holds: cond.True}
			named := cond.False
			if collides(e, claim.Index, func(part schema.Part, v *flow.Value) bool {
				claim.Keys, claim.Columns = append(claim.Keys, v), append(claim.Columns, part.Column)
				claim.Holds, named = s.All(claim.Holds, s.Stable(v), s.isSet(v)), s.Or(named, s.Identifies(v))
				set := e.Assigned(part.Column)
				return !set.Maybe || !claim.Index.Primary
			}) {
				if claim.Holds = s.And(claim.Holds, named); claim.Holds != cond.False {
					claims = append(claims, claim)
				}
			}
		}
	}
	if len(claims) > 0 || KeysKnown(e) || e.Conflict == flow.Overwrite {
		return claims
	}
	// A target that no key matches is an error, so the statement shows the key.
	claim := Claim{Event: e, Holds: cond.True, Columns: e.Target, Assumed: len(e.Target) == 0}
	for _, set := range e.Sets {
		if slices.Contains(e.Target, set.Column) {
			claim.Keys, claim.Holds = append(claim.Keys, set.Value), s.And(claim.Holds, s.Stable(set.Value))
		} else if claim.Assumed && s.Identifies(set.Value) != cond.False {
			claim.Keys = append(claim.Keys, set.Value)
		}
	}
	if len(claim.Keys) == 0 || claim.Holds == cond.False {
		return nil
	}
	return []Claim{claim}
}

// isSet returns where v is not NULL, as far as the code shows.
func (s *Study) isSet(v *flow.Value) cond.Cond {
	return s.Where(v, func(v *flow.Value, _ func(*flow.Value) cond.Cond) cond.Cond {
		if v.Kind == flow.Field && v.Has(flow.FromRequest) && flow.IsPointer(v.Type) {
			return s.IsNil(v).Not()
		}
		return cond.Of(v.Unboxed().Kind != flow.Nil)
	})
}
