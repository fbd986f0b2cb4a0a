package idem

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A Database stands in for a pool in repositories. Make one with [DB].
type Database struct{ pool *pgxpool.Pool }

// DB wraps the pool that the guard was made with. Given the context of [Do]'s
// work or of a guarded HTTP handler, its methods run on the guard's
// transaction, which takes one statement at a time. Given any other context
// they run on the pool.
func DB(pool *pgxpool.Pool) *Database { return &Database{pool} }

// querier is what a pool and a transaction have in common.
type querier interface {
	Begin(context.Context) (pgx.Tx, error)
	Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
	Query(context.Context, string, ...any) (pgx.Rows, error)
	QueryRow(context.Context, string, ...any) pgx.Row
	SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
	CopyFrom(context.Context, pgx.Identifier, []string, pgx.CopyFromSource) (int64, error)
}

// target never falls back to the pool for work that outlives its call: that
// would write unguarded.
func (db *Database) target(ctx context.Context) querier {
	if tx := txFrom(ctx, db.pool); tx != nil {
		return tx
	}
	return db.pool
}

// Begin starts a transaction, or in guarded work a savepoint.
func (db *Database) Begin(ctx context.Context) (pgx.Tx, error) { return db.target(ctx).Begin(ctx) }

// BeginTx is Begin with options. A savepoint has none of its own, so guarded
// work may ask for nothing but the guard's Config.Isolation.
func (db *Database) BeginTx(ctx context.Context, options pgx.TxOptions) (pgx.Tx, error) {
	tx := txFrom(ctx, db.pool)
	if tx == nil {
		return db.pool.BeginTx(ctx, options)
	}
	if options != (pgx.TxOptions{}) && options != (pgx.TxOptions{IsoLevel: tx.loan.isolation}) {
		return nil, fmt.Errorf("idem: a savepoint cannot have the options %+v; set Config.Isolation instead", options)
	}
	return tx.Begin(ctx)
}

// Exec is [pgxpool.Pool.Exec].
func (db *Database) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return db.target(ctx).Exec(ctx, sql, args...)
}

// Query is [pgxpool.Pool.Query].
func (db *Database) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return db.target(ctx).Query(ctx, sql, args...)
}

// QueryRow is [pgxpool.Pool.QueryRow].
func (db *Database) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return db.target(ctx).QueryRow(ctx, sql, args...)
}

// SendBatch is [pgxpool.Pool.SendBatch].
func (db *Database) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	return db.target(ctx).SendBatch(ctx, batch)
}

// CopyFrom is [pgxpool.Pool.CopyFrom].
func (db *Database) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error) {
	return db.target(ctx).CopyFrom(ctx, table, columns, rows)
}
