package idem

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// State is where a key stands.
type State string

// The states of a key with no outcome, which [Guard.List] takes.
const (
	Running State = "running" // a [Call] is under way
	Failing State = "failing" // the last attempt failed, and the key may run again
	Dead    State = "dead"    // it failed too often; see [Guard.Free]
	Unknown State = "unknown" // it may have taken effect; see [Guard.Resolve]
)

const (
	absent   State = "" // no row, or one that is not committed yet
	done     State = "done"
	rejected State = "rejected"
	expired  State = "archived" // with nothing left in the archive
)

func (s State) isFinal() bool { return s == done || s == rejected || s == expired }

// A record is a key's row as one call saw it, or means to write it.
type record struct {
	state       State
	fingerprint []byte
	outcome     []byte
	run         int64
	attempts    int
	lastError   string
	// These two are the server's ages put on this process's clock, so the
	// two clocks need not agree.
	claimedAt, openSince time.Time
}

func (r *Rejection) record() record {
	outcome, _ := json.Marshal(r) // two strings always encode
	return record{state: rejected, outcome: outcome}
}

func (r record) rejection() error {
	rejection := new(Rejection)
	if err := json.Unmarshal(r.outcome, rejection); err != nil {
		return fmt.Errorf("idem: reading the stored rejection: %w", err)
	}
	return rejection
}

// stateSQL is the state of row k. Nobody is left to write down that a crashed
// run is over, so readers infer it from the lease.
const stateSQL = `CASE WHEN k.state = 'running' AND k.lease_until < now() THEN 'unknown' ELSE k.state END`

const lookUpSQL = `
SELECT coalesce(a.state, ` + stateSQL + `), coalesce(a.fingerprint, k.fingerprint), coalesce(a.outcome, k.outcome),
       coalesce(k.run, 0), coalesce(k.attempts, 0), coalesce(now() - k.claimed_at, '0'), coalesce(now() - k.open_since, '0')
FROM idem_keys k LEFT JOIN idem_archive a ON a.id = k.id AND k.state = 'archived'
WHERE k.id = $1::uuid`

// queueLookUp reads the key's row into seen. It has to follow the claim's
// transaction, whose snapshot can be older than the winner's commit.
func queueLookUp(batch *pgx.Batch, id rowID, seen *record) {
	asked := time.Now()
	batch.Queue(lookUpSQL, id.String()).QueryRow(func(row pgx.Row) error {
		var claimedFor, openFor time.Duration
		err := row.Scan(&seen.state, &seen.fingerprint, &seen.outcome, &seen.run, &seen.attempts, &claimedFor, &openFor)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		seen.claimedAt, seen.openSince = asked.Add(-claimedFor), asked.Add(-openFor)
		return err
	})
}
