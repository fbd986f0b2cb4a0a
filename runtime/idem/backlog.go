package idem

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// backlogSQL is the keys with no outcome. It reads a partial index, so its cost
// does not grow with the keys that have one. A claim that was given back
// untried is free rather than failing.
const backlogSQL = `
SELECT operation, scope, key, ` + stateSQL + ` AS state, attempts, open_since, coalesce(last_error, '') AS last_error
FROM idem_keys k WHERE open_since IS NOT NULL AND (state <> 'failing' OR attempts > 0)`

// Stats counts the keys in each [State].
type Stats struct {
	Running, Failing, Dead, Unknown int
}

// Stats returns the counts for a metrics endpoint.
func (g *Guard) Stats(ctx context.Context) (stats Stats, err error) {
	const sql = `
SELECT count(*) FILTER (WHERE state = 'running'), count(*) FILTER (WHERE state = 'failing'),
       count(*) FILTER (WHERE state = 'dead'), count(*) FILTER (WHERE state = 'unknown')
FROM (` + backlogSQL + `) backlog`
	if err := g.pool.QueryRow(ctx, sql).Scan(&stats.Running, &stats.Failing, &stats.Dead, &stats.Unknown); err != nil {
		return stats, fmt.Errorf("idem: counting keys: %w", err)
	}
	return stats, nil
}

// An Entry is a key with no outcome.
type Entry struct {
	Operation string
	Key       Key
	Attempts  int
	Since     time.Time // its first attempt
	LastError string    // empty after a crash
}

// List returns up to limit keys in the given state, oldest first.
func (g *Guard) List(ctx context.Context, state State, limit int) ([]Entry, error) {
	const sql = `
SELECT operation, scope, key, attempts, open_since, last_error
FROM (` + backlogSQL + `) backlog WHERE state = $1::text ORDER BY open_since LIMIT $2::bigint`
	rows, _ := g.pool.Query(ctx, sql, string(state), limit) // CollectRows returns the error
	entries, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (e Entry, err error) {
		err = row.Scan(&e.Operation, &e.Key.Scope, &e.Key.ID, &e.Attempts, &e.Since, &e.LastError)
		return e, err
	})
	if err != nil {
		return nil, fmt.Errorf("idem: listing %s keys: %w", state, err)
	}
	return entries, nil
}
