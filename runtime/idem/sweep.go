package idem

import (
	"context"
	"fmt"
	"time"
)

const sweepBatch = 500

// oldestSQL skips locked rows, so that sweepers share the work and never wait.
const oldestSQL = `claimed_at < now() - $1::text::interval ORDER BY claimed_at LIMIT $2::integer FOR UPDATE SKIP LOCKED`

// The row stays behind, emptied, so that the primary key goes on refusing
// claims before, during and after the move, at every isolation level.
const archiveSQL = `
WITH moved AS (
    INSERT INTO idem_archive (id, claimed_at, state, operation, scope, key, fingerprint, outcome)
    SELECT id, claimed_at, state, operation, scope, key, fingerprint, outcome
    FROM idem_keys WHERE state IN ('done', 'rejected') AND ` + oldestSQL + `
    RETURNING id
)
UPDATE idem_keys
SET state = 'archived', run = NULL, claimed_at = NULL, lease_until = NULL, attempts = NULL, operation = NULL,
    scope = NULL, key = NULL, fingerprint = NULL, outcome = NULL, last_error = NULL
WHERE id = ANY (ARRAY(SELECT id FROM moved))`

// A failing key has had no effect, so forgetting it loses only its count.
const forgetSQL = `
DELETE FROM idem_keys WHERE id = ANY (ARRAY(
    SELECT id FROM idem_keys WHERE state = 'failing' AND ` + oldestSQL + `))`

// Work that sent its own COMMIT and then crashed left a claim that no list shows.
const listStraysSQL = `
UPDATE idem_keys SET open_since = claimed_at WHERE id = ANY (ARRAY(
    SELECT id FROM idem_keys WHERE state = 'running' AND open_since IS NULL AND ` + oldestSQL + `))`

const expireSQL = `
DELETE FROM idem_archive WHERE id = ANY (ARRAY(
    SELECT id FROM idem_archive WHERE archived_at < now() - $1::text::interval
    ORDER BY archived_at LIMIT $2::integer FOR UPDATE SKIP LOCKED))`

// Swept counts what one [Guard.Sweep] did.
type Swept struct {
	Archived  int // outcomes moved to the archive
	Expired   int // outcomes deleted from the archive
	Forgotten int // failing keys that nobody retried for Config.ArchiveAfter
}

// Sweep calls Config.Alarm if too many keys need attention, then archives and
// expires old outcomes in short transactions until none is left. It never
// touches a dead or unknown key. Every instance may run it, at any time.
func (g *Guard) Sweep(ctx context.Context) (swept Swept, err error) {
	// The alarm comes first, so that a long backlog cannot delay it.
	stats, err := g.Stats(ctx)
	if err != nil {
		return swept, err
	}
	if at := g.config.AlarmAt; stats.Dead >= at.Dead || stats.Unknown >= at.Unknown || stats.Failing >= at.Failing {
		g.config.Alarm(ctx, stats)
	}

	drain := func(sql string, age time.Duration) (total int) {
		for rows := int64(sweepBatch); rows == sweepBatch && err == nil; {
			if rows, err = g.exec(ctx, sql, milliseconds(age), sweepBatch); err == nil {
				total += int(rows)
			}
		}
		return total
	}
	swept.Archived = drain(archiveSQL, g.config.ArchiveAfter)
	swept.Forgotten = drain(forgetSQL, g.config.ArchiveAfter)
	drain(listStraysSQL, g.config.ArchiveAfter)
	if g.config.ExpireAfter > 0 {
		swept.Expired = drain(expireSQL, g.config.ExpireAfter)
	}
	if err != nil {
		return swept, fmt.Errorf("idem: sweeping: %w", err)
	}
	return swept, nil
}
