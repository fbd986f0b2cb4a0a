package verdict

import (
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// record is a write to what a look-up read, which no other instance can come between.
type record struct {
	*flow.Event
	lock *flow.Event // nil where the database keeps them apart by itself
	// conditional says that only its own conditions do, so that its loser must be turned away.
	conditional bool
}

func (j *judge) recordsOf(read *flow.Event) []record {
	records, known := j.records[read]
	if known {
		return records
	}
	keys := race.KeyValues(read)
	stable := len(keys) > 0 && !slices.ContainsFunc(keys, func(key *flow.Value) bool { return j.Stable(key) != cond.True })
	stable = stable && j.recurs(read, keys...) == cond.True
	for _, write := range j.Events[read.Seq+1:] {
		if !stable || !write.IsWrite() || !race.Records(read, write) && !race.SameRow(read, write) {
			continue
		}
		if j.Isolated(read, write) {
			records = append(records, record{Event: write})
		} else if lock := j.LockFor(read, write, true); lock != nil {
			records = append(records, record{Event: write, lock: lock})
		} else if write.Verb != flow.Insert && race.Repeats(read, write) {
			records = append(records, record{Event: write, conditional: true})
		}
	}
	j.records[read] = records
	return records
}

// lockedLookUp returns a look-up that decides e, and whose record is written before any other copy can look.
func (j *judge) lockedLookUp(e *flow.Event, open cond.Cond) *Guard {
	for _, read := range j.events {
		if read.Seq >= e.Seq || read.Verb != flow.Read || read.Store == flow.Memory {
			continue
		}
		for _, r := range j.recordsOf(read) {
			if won := j.recorded(read, r, e); j.Meets(open, won) {
				return &Guard{Event: read, Kind: LookedUp, Keys: race.KeyValues(read), Columns: race.Columns(race.OwnKeys(read)), won: won}
			}
		}
	}
	return nil
}

// recorded returns where the record makes the read turn a later copy away from e.
func (j *judge) recorded(read *flow.Event, r record, e *flow.Event) cond.Cond {
	// A record that can fail or roll back after the effect stands lets the retry in.
	together := r.Event == e || inOneTx(r.Event, e)
	unsettled := r.Seq > e.Seq || mayRollBackAt(r.Event, e)
	if !together && unsettled || !race.Records(read, r.Event) && !j.MaySpend(read, r.Event) || !j.Meets(r.Path, e.Path) {
		return cond.False
	}
	path := j.Together(read, e)
	absent := race.Records(read, r.Event) && j.OnlyIfMissed(path, read)
	if !absent && (!race.SameRow(read, r.Event) || j.Demand(read, path).Spent(r.Event) == "") {
		return cond.False
	}
	won := j.All(read.Path, read.Failed.Not(), j.Lasts(r.Event), r.Failed.Not())
	switch {
	case r.conditional:
		return j.And(won, r.Missed.Not())
	case r.lock == nil:
		return won
	case r.lock.Store != flow.Database || r.lock.Verb == flow.Lock:
		won = j.And(won, r.lock.Missed.Not())
	}
	return j.All(won, r.lock.Path, r.lock.Failed.Not())
}
