package idem_test

import (
	"context"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
)

// writeEveryWay adds six ledger rows as a repository would, and takes a seventh back.
func (f fixture) writeEveryWay(ctx context.Context) error {
	db, scope := idem.DB(f.pool), f.key.Scope
	var id int64
	_, execErr := db.Exec(ctx, paySQL, scope, 1)
	rows, _ := db.Query(ctx, paySQL, scope, 2)
	_, queryErr := pgx.CollectRows(rows, pgx.RowTo[int64])
	rowErr := db.QueryRow(ctx, paySQL, scope, 3).Scan(&id)
	batch := new(pgx.Batch)
	batch.Queue(paySQL, scope, 4)
	batchErr := db.SendBatch(ctx, batch).Close()
	_, copyErr := db.CopyFrom(ctx, pgx.Identifier{"ledger"}, []string{"scope"}, pgx.CopyFromRows([][]any{{scope}}))
	committed := pgx.BeginTxFunc(ctx, db, pgx.TxOptions{IsoLevel: f.isolation}, func(tx pgx.Tx) error {
		return tx.QueryRow(ctx, paySQL, scope, 6).Scan(&id)
	})
	undone := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		_, err := f.payAndExec(raise("23505"))(ctx, tx, f.request)
		return err
	})
	if undone == nil {
		return errors.New("the failing transaction succeeded")
	}
	return errors.Join(execErr, queryErr, rowErr, batchErr, copyErr, committed)
}

var dbScenarios = scenarios{
	"DB follows the guard's transaction": func(f fixture) {
		f.wantErr(f.do(f.payThen(func(ctx context.Context, _ pgx.Tx) error {
			must(f, f.writeEveryWay(ctx))
			return errBoom
		})), errBoom)
		f.wantEffects(0)
		f.wantFirst(f.do(f.payThen(func(ctx context.Context, _ pgx.Tx) error { return f.writeEveryWay(ctx) })))
		f.wantEffects(7)
	},
	"DB is the pool outside a call": func(f fixture) {
		must(f, f.writeEveryWay(f.Context()))
		f.wantEffects(6)
	},
	"DB refuses options that a savepoint cannot have": func(f fixture) {
		f.wantFirst(f.do(f.payThen(func(ctx context.Context, _ pgx.Tx) error {
			if _, err := idem.DB(f.pool).BeginTx(ctx, pgx.TxOptions{AccessMode: pgx.ReadOnly}); err == nil {
				return errors.New("a read-only savepoint was granted")
			}
			return nil
		})))
	},
}

func TestDBOnAnotherPoolStaysThere(t *testing.T) {
	f, other := newFixture(t), pgtest.Pool(t, ledgerSQL)
	f.wantFirst(f.do(f.payThen(func(ctx context.Context, _ pgx.Tx) error {
		_, err := idem.DB(other).Exec(ctx, paySQL, f.key.Scope, 1)
		return err
	})))
	f.wantEffects(1)
	f.pool = other
	f.wantEffects(1)
}
