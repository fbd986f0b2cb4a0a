package idem

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Do runs work in one transaction with the claim on key and the outcome, so
// that it takes effect exactly once however often the request is repeated.
// A duplicate gets the stored outcome, with replayed set.
//
// The work must reach the database only through tx or [DB], and leave the
// commit to Do. If it returns an error or panics, all of it is rolled back and
// the key may run again, unless the error is from [Reject].
func Do[Req, Res any](ctx context.Context, g *Guard, operation string, key Key, req Req,
	work func(ctx context.Context, tx pgx.Tx, req Req) (Res, error),
) (res Res, replayed bool, err error) {
	return once[Req, Res](ctx, &attempt{guard: g, operation: operation, key: key}, req, &txRunner{
		work: func(ctx context.Context, tx pgx.Tx) ([]byte, error) {
			res, err := work(ctx, tx, req)
			if err != nil {
				return nil, err
			}
			return encodeOutcome(g.config.Codec, res)
		},
	})
}

// The transaction's status, as the server reports it after each statement.
const (
	txIdle    = 'I'
	txAborted = 'E'
)

var errWorkEndedTx = errors.New("the work ended the guard's transaction with its own COMMIT or ROLLBACK")

// A txRunner holds one connection from the claim of [Do] to its commit.
type txRunner struct {
	work func(context.Context, pgx.Tx) ([]byte, error)
	conn *pgxpool.Conn
	tx   pgx.Tx
	loan *loan
	// released is set once the guard has removed its savepoint. If that goes
	// missing any earlier, the work has replaced the transaction.
	released bool
}

func (r *txRunner) claim(ctx context.Context, a *attempt) (won bool, seen record, err error) {
	if r.conn, err = a.guard.pool.Acquire(ctx); err != nil {
		return false, seen, err
	}
	defer func() {
		if !won {
			r.release(ctx)
		}
	}()

	var claimed int64
	batch := new(pgx.Batch)
	batch.BeginTx(pgx.TxOptions{IsoLevel: a.guard.config.Isolation})
	a.queueClaim(batch, false, &claimed)
	batch.Queue("SAVEPOINT idem_work")
	results := r.conn.SendBatch(ctx, batch)
	r.tx = results.Tx()

	batch = new(pgx.Batch)
	switch err := results.Close(); {
	case hasCode(err, serializationFailure):
		// The winner committed after this snapshot was taken. An aborted
		// transaction cannot prepare the look-up, so it ends first.
		if err := r.tx.Rollback(ctx); err != nil {
			return false, seen, err
		}
	case err != nil:
		return false, seen, err
	case claimed == 1:
		return true, seen, nil
	default:
		batch.Queue("ROLLBACK")
	}
	queueLookUp(batch, a.id, &seen)
	err = r.conn.SendBatch(ctx, batch).Close()
	return false, seen, err
}

func (r *txRunner) run(ctx context.Context, a *attempt) (result record, err error) {
	defer r.release(ctx)
	returned := false
	defer func() {
		if !returned {
			_ = r.fail(ctx, a, errPanicked) // the panic goes on to the caller
		}
	}()
	outcome, err := r.runWork(ctx, a)
	returned = true

	rejection, refused := errors.AsType[*Rejection](err)
	switch {
	case r.status() == txIdle:
		err = errWorkEndedTx
	case refused:
		result = rejection.record()
		if err = r.undoWork(ctx); err == nil {
			err = r.commit(ctx, a, result)
		}
	case err == nil:
		result = record{state: done, outcome: outcome}
		err = r.commit(ctx, a, result)
	}
	if _, lost := errors.AsType[lostCommitError](err); lost {
		return record{}, mark(ErrUnknown, err)
	}
	if err != nil {
		return record{}, r.fail(ctx, a, err)
	}
	return result, nil
}

// runWork returns an outcome only if the transaction is fit to commit.
func (r *txRunner) runWork(ctx context.Context, a *attempt) ([]byte, error) {
	ctx, cancel := a.workContext(ctx)
	defer cancel()
	ctx, tx := lend(ctx, a.guard, r.tx)
	r.loan = tx.loan
	defer r.loan.ended.Store(true)

	outcome, err := r.work(ctx, tx)
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, ctx.Err() // it may have stopped half-way without saying so
	case r.conn.Conn().IsClosed():
		return nil, errors.New("idem: the work lost its connection, yet reported success")
	case r.conn.Conn().PgConn().IsBusy():
		return nil, errors.New("idem: the work left rows or a batch unclosed")
	case r.status() == txAborted:
		return nil, errors.New("idem: the work ignored a SQL error, which aborted the transaction; run a statement that may fail under Begin")
	}
	return outcome, r.loan.misuse()
}

// A lostCommitError is a COMMIT that got no answer, and may have succeeded.
type lostCommitError struct{ error }

func (e lostCommitError) Unwrap() error { return e.error }

// commit stores result and commits, in one round trip.
func (r *txRunner) commit(ctx context.Context, a *attempt, result record) error {
	ctx, cancel := detach(ctx)
	defer cancel()
	batch := new(pgx.Batch)
	// Deferred constraints fire here, while the savepoint can still undo the
	// work and keep the claim, so that the failure is counted.
	batch.Queue("SET CONSTRAINTS ALL IMMEDIATE")
	batch.Queue("RELEASE idem_work").Exec(func(pgconn.CommandTag) error {
		r.released = true
		return nil
	})
	batch.Queue(settleSQL, a.settleArgs(result, a.run)...)
	batch.Queue("COMMIT")
	err := r.conn.SendBatch(ctx, batch).Close()
	if err != nil && !refusedByServer(err) {
		return lostCommitError{err}
	}
	return err
}

func (r *txRunner) undoWork(ctx context.Context) error {
	ctx, cancel := detach(ctx)
	defer cancel()
	_, err := r.conn.Exec(ctx, "ROLLBACK TO idem_work")
	return err
}

// fail rolls the work back, counts the attempt if cause is the request's own
// fault, and returns the error for the caller.
func (r *txRunner) fail(ctx context.Context, a *attempt, cause error) error {
	if r.status() == txIdle && !r.released {
		return r.abandon(ctx, a)
	}
	if isTransient(ctx, cause) {
		return mark(ErrTryLater, cause)
	}
	failure := a.failure(Failing, cause)
	err := r.undoWork(ctx)
	if hasCode(err, noSuchSavepoint) && !r.released {
		return r.abandon(ctx, a)
	}
	if err != nil || r.commit(ctx, a, failure) != nil {
		// The claim is gone, so count on another connection. A row that shows
		// this run has committed, and must not be set free.
		r.release(ctx)
		if _, err := a.settle(ctx, failure, a.prior.run); err != nil {
			return fmt.Errorf("%w (and the attempt was not counted: %w)", cause, err)
		}
	}
	return cause
}

// abandon leaves the key unknown, as any part of the work may have committed.
func (r *txRunner) abandon(ctx context.Context, a *attempt) error {
	r.release(ctx)
	_, err := a.settle(ctx, a.failure(Unknown, errWorkEndedTx), a.run)
	return mark(ErrUnknown, errors.Join(errWorkEndedTx, err))
}

func (r *txRunner) status() byte { return r.conn.Conn().PgConn().TxStatus() }

// release gives the connection back, rolled back. It may be called twice.
func (r *txRunner) release(ctx context.Context) {
	if r.conn == nil {
		return
	}
	// Rollback also closes pgx's own Tx, which is worth a round trip after a
	// commit only if the work can still reach it.
	exposed := r.loan != nil && r.loan.exposed
	if r.status() != txIdle || exposed {
		ctx, cancel := detach(ctx)
		_ = r.tx.Rollback(ctx) // on failure pgx closes the connection, to the same effect
		cancel()
	}
	r.conn.Release()
	r.conn = nil
}
