package idem

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// How the guard sends statements of its own.

// beginReadCommitted is for the guard's own transactions, which a stricter default
// on the server would only make fail.
const beginReadCommitted = "BEGIN ISOLATION LEVEL READ COMMITTED"

// exec runs one statement in a transaction of its own and counts its rows.
// COMMIT travels with it, so a process that freezes leaves no lock behind.
func (g *Guard) exec(ctx context.Context, sql string, args ...any) (rows int64, err error) {
	batch := new(pgx.Batch)
	batch.Queue(beginReadCommitted)
	countRows(batch.Queue(sql, args...), &rows)
	batch.Queue("COMMIT")
	err = g.pool.SendBatch(ctx, batch).Close()
	return rows, err
}

// countRows sets rows to the number that the query changes, once its batch is sent.
func countRows(query *pgx.QueuedQuery, rows *int64) {
	query.Exec(func(tag pgconn.CommandTag) error {
		*rows = tag.RowsAffected()
		return nil
	})
}

// detach gives the guard's closing statements a time limit of their own:
// cancelling a COMMIT would turn a known outcome into an unknown one.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
}

// milliseconds is d as PostgreSQL reads it, in a setting or an interval.
func milliseconds(d time.Duration) string {
	return strconv.FormatInt(d.Milliseconds(), 10) + "ms"
}
