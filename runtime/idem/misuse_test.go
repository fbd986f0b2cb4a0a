package idem_test

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/idemlint/idemlint/runtime/idem"
)

// What careless work can do to the transaction, and what the guard makes of it.
var misuseScenarios = scenarios{
	"careless work is never reported as success": func(f fixture) {
		careless := []func(context.Context, pgx.Tx){
			func(ctx context.Context, tx pgx.Tx) { _, _ = tx.Exec(ctx, raise("23505")) },
			func(ctx context.Context, tx pgx.Tx) { _ = tx.Commit(ctx) },
			func(ctx context.Context, tx pgx.Tx) { _ = tx.Rollback(ctx) },
			func(ctx context.Context, tx pgx.Tx) { _, _ = tx.Begin(ctx) },
			func(ctx context.Context, tx pgx.Tx) { _, _ = tx.Query(ctx, "SELECT generate_series(1, 10)") },
		}
		for i, act := range careless {
			f.wantErr(f.do(f.payThen(func(ctx context.Context, tx pgx.Tx) error { act(ctx, tx); return nil })), nil)
			f.wantListed(idem.Failing, i+1)
		}
		f.wantEffects(0)
	},
	"work that ends the transaction in SQL leaves the key unknown": func(f fixture) {
		for _, sql := range []string{"COMMIT", "COMMIT AND CHAIN", "ROLLBACK", "ROLLBACK AND CHAIN"} {
			f := f.withID(sql)
			f.wantErr(f.do(f.payAndExec(sql)), idem.ErrUnknown)
			f.wantErr(f.do(f.pay), idem.ErrUnknown)
			f.wantListed(idem.Unknown, 1)
		}
		f.wantEffects(2)
	},
	"work that commits in SQL and loses its connection does not run again": func(f fixture) {
		f.wantErr(f.do(f.payThen(func(ctx context.Context, tx pgx.Tx) error {
			f.proxy.CutCommit(1)
			_, err := tx.Exec(ctx, "COMMIT")
			return err
		})), nil)
		f.wantErr(f.with(noWait).do(f.pay), idem.ErrInFlight)
		f.age("8 days")
		f.wantErr(f.do(f.pay), idem.ErrUnknown)
		f.sweep(idem.Config{})
		f.wantListed(idem.Unknown, 0)
		f.wantEffects(1)
	},
	"whatever is kept past the call is dead": func(f fixture) {
		var (
			keptCtx      context.Context
			kept, nested pgx.Tx
			objects      pgx.LargeObjects
		)
		f.wantFirst(f.do(f.payThen(func(ctx context.Context, tx pgx.Tx) error {
			keptCtx, kept = context.WithoutCancel(ctx), tx
			return nil
		})))
		f.wantErr(f.withID("nested").do(f.payThen(func(ctx context.Context, tx pgx.Tx) (err error) {
			nested, err = tx.Begin(ctx)
			return errors.Join(err, errBoom)
		})), errBoom)
		f.wantFirst(f.withID("objects").do(f.payThen(func(_ context.Context, tx pgx.Tx) error {
			objects = tx.LargeObjects()
			return nil
		})))

		_, txErr := f.pay(keptCtx, kept, f.request)
		_, nestedErr := f.pay(keptCtx, nested, f.request)
		_, dbErr := idem.DB(f.pool).Exec(keptCtx, paySQL, f.key.Scope, 1)
		_, objectErr := objects.Create(keptCtx, 0)
		for i, err := range []error{txErr, nestedErr, dbErr, objectErr, kept.Commit(keptCtx)} {
			if !errors.Is(err, pgx.ErrTxClosed) {
				f.Errorf("use %d: %v", i, err)
			}
		}
		f.wantEffects(2)
	},
	"a guard inside Do is refused, and Do inside Call is not": func(f fixture) {
		inner := f.withID("inner")
		f.wantErr(f.do(f.payThen(func(ctx context.Context, _ pgx.Tx) error { return inner.doIn(ctx, f.pay).err })), nil)
		f.wantEffects(0)
		f.wantFirst(f.call(func(ctx context.Context, _ payout) (receipt, error) {
			a := inner.doIn(ctx, f.pay)
			return a.receipt, a.err
		}))
	},
	"work that outlasts its lease is a counted failure": func(f fixture) {
		f = f.with(idem.Config{Lease: 100 * time.Millisecond})
		f.wantErr(f.do(func(ctx context.Context, _ pgx.Tx, _ payout) (receipt, error) {
			<-ctx.Done()
			return receipt{Entry: 1}, nil
		}), context.DeadlineExceeded)
		f.wantListed(idem.Failing, 1)
	},
}
