package idem

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// An attempt is one call's bid for a key, and the statements that it sends.
type attempt struct {
	guard       *Guard
	id          rowID
	operation   string
	key         Key
	fingerprint []byte
	window      time.Duration // see ProviderDeduplicates

	run      int64     // names this attempt in the row
	prior    record    // the row that it takes over, if any
	deadline time.Time // when its lease ends
}

// The primary key decides who runs. The advisory lock only turns duplicates
// away at once, where the index would hold them, and their connections, until
// the winner commits. The time-outs make the server end the transaction of a
// frozen process.
const claimSQL = `
INSERT INTO idem_keys AS k (id, operation, scope, key, fingerprint, run, state, attempts, claimed_at, lease_until, open_since)
SELECT $1::uuid, $2::text, $3::text, $4::text, $5::bytea, $6::bigint, 'running', 0, now(),
       now() + $7::text::interval, CASE WHEN $8::boolean THEN now() END
WHERE pg_try_advisory_xact_lock($9::bigint)
  AND set_config('idle_in_transaction_session_timeout', $7::text, true) IS NOT NULL
  AND set_config(` + busyTimeoutSQL + `, $7::text, true) IS NOT NULL
ON CONFLICT (id) DO `

// busyTimeoutSQL names the best time-out that the server has for a client
// that freezes in the middle of a statement, and so never looks idle.
const busyTimeoutSQL = `CASE
    WHEN current_setting('transaction_timeout', true) IS NOT NULL THEN 'transaction_timeout'
    WHEN version() LIKE '%linux%' THEN 'tcp_user_timeout'
    ELSE 'idle_in_transaction_session_timeout' END`

const claimNewSQL = claimSQL + `NOTHING`

// A run that may have reached the provider keeps its claimed_at, from which
// the provider's window is measured.
const takeOverSQL = claimSQL + `UPDATE
SET state = 'running', run = excluded.run, fingerprint = excluded.fingerprint, lease_until = excluded.lease_until,
    claimed_at = CASE WHEN k.state = 'failing' THEN excluded.claimed_at ELSE k.claimed_at END,
    open_since = coalesce(k.open_since, excluded.open_since)
WHERE k.run = $10::bigint AND ` + stateSQL + ` = $11::text`

// An upsert, because an UPDATE reads the index, and under SERIALIZABLE that
// read conflicts with the claims of unrelated keys.
const settleSQL = `
INSERT INTO idem_keys AS k (id, operation, scope, key, fingerprint, run, state, outcome, attempts, last_error, claimed_at, open_since)
VALUES ($1::uuid, $2::text, $3::text, $4::text, $5::bytea, $6::bigint, $7::text, $8::bytea, $9::integer,
        nullif($10::text, ''), now(), CASE WHEN $11::boolean THEN now() END)
ON CONFLICT (id) DO UPDATE
SET state = excluded.state, run = excluded.run, fingerprint = excluded.fingerprint, outcome = excluded.outcome,
    attempts = excluded.attempts, last_error = coalesce(excluded.last_error, k.last_error), lease_until = NULL,
    open_since = CASE WHEN $11::boolean THEN coalesce(k.open_since, now()) END
WHERE k.run IN ($12::bigint, $13::bigint) AND k.state NOT IN ('done', 'rejected', 'archived')`

// args are the first six of claimSQL and settleSQL, and then more.
func (a *attempt) args(more ...any) []any {
	return append([]any{a.id.String(), a.operation, a.key.Scope, a.key.ID, a.fingerprint, a.run}, more...)
}

// queueClaim starts the lease and sets claimed to 1 if the key is won. A claim
// that commits before its work runs is listed, so that a crash shows up.
func (a *attempt) queueClaim(batch *pgx.Batch, listed bool, claimed *int64) {
	lease := a.guard.config.Lease
	a.run = rand.Int64() | 1 // 0 stands for no run
	a.deadline = time.Now().Add(lease)
	sql, args := claimNewSQL, a.args(milliseconds(lease), listed, a.id.advisoryLock())
	if a.prior.state != absent {
		sql, args = takeOverSQL, append(args, a.prior.run, string(a.prior.state))
	}
	countRows(batch.Queue(sql, args...), claimed)
}

// settleArgs go with settleSQL, which writes result unless the row has an
// outcome, or belongs to neither the prior run nor the one given.
func (a *attempt) settleArgs(result record, run int64) []any {
	return a.args(string(result.state), result.outcome, result.attempts, result.lastError, !result.state.isFinal(), run, a.prior.run)
}

// settle writes result outside the work's transaction, riding out a short
// outage. It goes on after the caller has left, because the result is a fact.
func (a *attempt) settle(ctx context.Context, result record, run int64) (written bool, err error) {
	ctx, cancel := detach(ctx)
	defer cancel()
	for pause := firstPause; ; pause = nextPause(pause) {
		rows, err := a.guard.exec(ctx, settleSQL, a.settleArgs(result, run)...)
		if err == nil || refusedByServer(err) || sleep(ctx, pause) != nil {
			return err == nil && rows == 1, err
		}
	}
}

// workContext is what the work runs under.
func (a *attempt) workContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadline(context.WithValue(ctx, rowIDContextKey{}, a.id), a.deadline)
}

// failure is the record of one more failed attempt, left in the given state.
func (a *attempt) failure(state State, cause error) record {
	const maxErrorBytes = 1000
	text := strings.ReplaceAll(cause.Error(), "\x00", "")
	text = strings.ToValidUTF8(text[:min(len(text), maxErrorBytes)], "")
	result := record{state: state, attempts: a.prior.attempts + 1, lastError: text, openSince: a.prior.openSince}
	if a.prior.attempts == 0 {
		result.openSince = time.Now()
	}
	if state == Failing && a.guard.exhausted(result) {
		result.state = Dead
	}
	return result
}

// exhausted reports whether the key has failed both often enough and long enough to be given up.
func (g *Guard) exhausted(r record) bool {
	return r.attempts >= g.config.MaxAttempts && time.Since(r.openSince) >= g.config.DeadAfter
}
