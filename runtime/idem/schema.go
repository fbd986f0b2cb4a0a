package idem

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// formatVersion covers the tables and what is in them: row ids, fingerprints
// and the encoding of outcomes.
const formatVersion = 1

// Schema creates the guard's tables, for those who run their own migrations.
// Applying it again changes nothing.
const Schema = `
CREATE TABLE IF NOT EXISTS idem_format (version integer PRIMARY KEY);
INSERT INTO idem_format VALUES (1) ON CONFLICT DO NOTHING;

-- Never delete from this table: a missing row lets its work run again.
-- Archiving empties a row of all but id and state.
CREATE TABLE IF NOT EXISTS idem_keys (
    id          uuid PRIMARY KEY,
    run         bigint,        -- the attempt that wrote the row last
    claimed_at  timestamptz,
    lease_until timestamptz,
    open_since  timestamptz,   -- set while a committed row has no outcome
    attempts    integer,
    state       text NOT NULL, -- running, failing, dead, unknown, done, rejected, archived
    operation   text,
    scope       text,
    key         text,
    fingerprint bytea,
    outcome     bytea,
    last_error  text
);
-- Neither index names state, so that storing an outcome is a heap-only update.
CREATE INDEX IF NOT EXISTS idem_keys_claimed ON idem_keys (claimed_at) WHERE claimed_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS idem_keys_open ON idem_keys (open_since) WHERE open_since IS NOT NULL;

-- Rows may be deleted from here at any time. Their keys then answer "expired".
CREATE TABLE IF NOT EXISTS idem_archive (
    id          uuid PRIMARY KEY,
    claimed_at  timestamptz NOT NULL,
    archived_at timestamptz NOT NULL DEFAULT now(),
    state       text NOT NULL,
    operation   text NOT NULL,
    scope       text NOT NULL,
    key         text NOT NULL,
    fingerprint bytea NOT NULL,
    outcome     bytea
);
CREATE INDEX IF NOT EXISTS idem_archive_archived ON idem_archive (archived_at);
`

// Migrate creates the guard's tables, in the first schema of the search path,
// unless they exist. Many instances may run it at once, and under traffic.
// It refuses tables of a format newer than this release knows.
func (g *Guard) Migrate(ctx context.Context) error {
	err := pgx.BeginTxFunc(ctx, g.pool, pgx.TxOptions{BeginQuery: beginReadCommitted}, func(tx pgx.Tx) error {
		// IF NOT EXISTS is itself a race between two sessions.
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1::bigint)`, hashNames("migrate").advisoryLock()); err != nil {
			return err
		}
		version, err := storedFormat(ctx, tx)
		switch {
		case err != nil:
			return err
		case version > formatVersion:
			return fmt.Errorf("the tables have format %d and this release knows %d; upgrade it", version, formatVersion)
		case version == formatVersion:
			return nil // even a CREATE INDEX with nothing to do would block calls
		}
		_, err = tx.Exec(ctx, Schema)
		return err
	})
	if err != nil {
		return fmt.Errorf("idem: migrating: %w", err)
	}
	return nil
}

// storedFormat is 0 where there are no tables.
func storedFormat(ctx context.Context, tx pgx.Tx) (version int, err error) {
	// The catalogue, not to_regclass, whose cache can miss a table made while
	// this transaction waited for the lock.
	const find = `SELECT EXISTS (SELECT FROM pg_tables WHERE tablename = 'idem_format' AND schemaname = ANY (current_schemas(false)))`
	var exists bool
	if err := tx.QueryRow(ctx, find).Scan(&exists); err != nil || !exists {
		return 0, err
	}
	err = tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM idem_format`).Scan(&version)
	return version, err
}
