package idem

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var errGuardOwnsTx = errors.New("idem: the work called Commit or Rollback on the guard's transaction; return a result or an error instead")

// A loan is the time for which the work may use the guard's transaction. The
// guard commits in a batch, behind pgx's back, so pgx's own Tx would stay
// usable on a connection that by then serves another call.
type loan struct {
	isolation  pgx.TxIsoLevel
	ended      atomic.Bool
	triedToEnd bool // the work called Commit or Rollback
	savepoints int  // begun directly on the transaction, and still open
	exposed    bool // pgx's own Tx escaped inside a LargeObjects
}

func (l *loan) misuse() error {
	switch {
	case l.triedToEnd:
		return errGuardOwnsTx
	case l.savepoints > 0:
		return errors.New("idem: the work began a transaction and neither committed nor rolled it back")
	}
	return nil
}

// closedTx fails every method with pgx.ErrTxClosed.
var closedTx = func() pgx.Tx {
	batch := new(pgx.Batch)
	batch.BeginTx(pgx.TxOptions{})
	return pgx.FailedBatchResults(batch, pgx.ErrTxClosed).Tx()
}()

// A lentTx is the guard's transaction, or a savepoint in it, as work sees it.
type lentTx struct {
	loan  *loan
	inner pgx.Tx
	depth int
}

// txContextKey includes the pool, so that a DB on another database is left alone.
type txContextKey struct{ pool *pgxpool.Pool }

func lend(ctx context.Context, g *Guard, tx pgx.Tx) (context.Context, *lentTx) {
	lent := &lentTx{loan: &loan{isolation: g.config.Isolation}, inner: tx}
	return context.WithValue(ctx, txContextKey{g.pool}, lent), lent
}

// txFrom is nil outside guarded work.
func txFrom(ctx context.Context, pool *pgxpool.Pool) *lentTx {
	tx, _ := ctx.Value(txContextKey{pool}).(*lentTx)
	return tx
}

func (t *lentTx) isLive() bool { return t != nil && !t.loan.ended.Load() }

func (t *lentTx) target() pgx.Tx {
	if t.isLive() {
		return t.inner
	}
	return closedTx
}

func (t *lentTx) Begin(ctx context.Context) (pgx.Tx, error) {
	savepoint, err := t.target().Begin(ctx)
	if err != nil {
		return nil, err
	}
	if t.depth == 0 {
		t.loan.savepoints++
	}
	return &lentTx{loan: t.loan, inner: savepoint, depth: t.depth + 1}, nil
}

func (t *lentTx) Commit(ctx context.Context) error   { return t.finish(ctx, pgx.Tx.Commit) }
func (t *lentTx) Rollback(ctx context.Context) error { return t.finish(ctx, pgx.Tx.Rollback) }

func (t *lentTx) finish(ctx context.Context, end func(pgx.Tx, context.Context) error) error {
	if t.depth == 0 && t.isLive() {
		t.loan.triedToEnd = true
		return errGuardOwnsTx
	}
	err := end(t.target(), ctx)
	// A savepoint that failed to end still holds its writes, so it stays open.
	if t.depth == 1 && err == nil {
		t.loan.savepoints--
	}
	return err
}

func (t *lentTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return t.target().Exec(ctx, sql, args...)
}

func (t *lentTx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return t.target().Query(ctx, sql, args...)
}

func (t *lentTx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return t.target().QueryRow(ctx, sql, args...)
}

func (t *lentTx) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	return t.target().SendBatch(ctx, batch)
}

func (t *lentTx) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error) {
	return t.target().CopyFrom(ctx, table, columns, rows)
}

func (t *lentTx) Prepare(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error) {
	return t.target().Prepare(ctx, name, sql)
}

func (t *lentTx) LargeObjects() pgx.LargeObjects {
	t.loan.exposed = true
	return t.target().LargeObjects()
}

func (t *lentTx) Conn() *pgx.Conn { return t.target().Conn() }
