package idem_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemtest"
)

var (
	noWait   = idem.Config{Wait: -1}
	longWait = idem.Config{Wait: time.Minute}
	declined = idem.Reject("declined", "no funds")
)

func raise(code string) string {
	return fmt.Sprintf(`DO 'BEGIN RAISE SQLSTATE ''%s''; END'`, code)
}

var doScenarios = scenarios{
	"a duplicate is replayed, and another request refused": func(f fixture) {
		first := f.wantFirst(f.do(f.pay))
		f.wantReplay(f.do(f.pay), first)
		f.wantErr(f.withAmount(7).do(f.pay), idem.ErrMismatch)
		f.wantEffects(1)
	},
	"the work runs at the configured isolation level": func(f fixture) {
		var level pgx.TxIsoLevel
		f.wantFirst(f.do(f.payThen(func(ctx context.Context, tx pgx.Tx) error {
			return tx.QueryRow(ctx, "SHOW transaction_isolation").Scan(&level)
		})))
		if level != f.isolation {
			f.Fatalf("ran at %q", level)
		}
	},
	"duplicates from many processes have one effect": func(f fixture) {
		for round := range 3 {
			idemtest.Once(f, idemtest.Case[receipt]{
				Copies: 12,
				Send: func(context.Context) (receipt, error) {
					a := f.withID(fmt.Sprint(round)).with(longWait).do(f.pay)
					return a.receipt, a.err
				},
				Effects: func(context.Context) (int, error) { return f.effects(), nil },
			})
		}
	},
	"distinct keys do not fail each other": func(f fixture) {
		var clients sync.WaitGroup
		for client := range 8 {
			clients.Go(func() {
				for i := range 8 {
					if a := f.withID(fmt.Sprint(client, "-", i)).do(f.pay); a.err != nil {
						f.Error(a.err)
					}
				}
			})
		}
		clients.Wait()
		f.wantEffects(64)
	},
	"a duplicate waits, up to a limit": func(f fixture) {
		f = f.with(idem.Config{Wait: 10 * time.Millisecond})
		finish := f.stallDo(nil)
		f.wantErr(f.do(f.pay), idem.ErrInFlight)
		f.wantErr(f.with(noWait).do(f.pay), idem.ErrInFlight)
		waited := make(chan answer)
		go func() { waited <- f.with(longWait).do(f.pay) }()
		first := f.wantFirst(finish())
		f.wantReplay(<-waited, first)
		f.wantEffects(1)
	},
	"a duplicate takes over from a failure": func(f fixture) {
		f = f.with(longWait)
		finish := f.stallDo(errBoom)
		waited := make(chan answer)
		go func() { waited <- f.do(f.pay) }()
		f.wantErr(finish(), errBoom)
		f.wantFirst(<-waited)
		f.wantEffects(1)
	},
	"a retry in progress turns its duplicates away too": func(f fixture) {
		f.wantErr(f.do(f.payAndFail(errBoom)), errBoom)
		finish := f.stallDo(nil)
		f.wantErr(f.with(noWait).do(f.pay), idem.ErrInFlight)
		f.wantFirst(finish())
		f.wantEffects(1)
	},
	"each kind of failure is rolled back and counted once": func(f fixture) {
		f.wantErr(f.do(f.payAndFail(errors.New("not text: \x00\xff"+strings.Repeat("é", 600)))), nil)
		f.wantErr(f.do(f.payAndExec(raise("23505"))), nil)
		f.wantPanic(func() { f.do(f.payThen(func(context.Context, pgx.Tx) error { panic(errBoom) })) })
		f.wantErr(f.do(f.payAndExec(`INSERT INTO seats VALUES ('twice'), ('twice')`)), nil) // fails only at the commit
		f.wantErr(f.do(f.payAndExec(`SELECT pg_terminate_backend(pg_backend_pid())`)), nil)
		f.wantListed(idem.Failing, 5)
		f.wantEffects(0)

		corrected := f.withAmount(7)
		first := f.wantFirst(corrected.do(f.pay))
		f.wantReplay(corrected.do(f.pay), first)
		f.wantNotListed(idem.Failing)
		f.wantEffects(1)
	},
	"try later is rolled back and not counted": func(f fixture) {
		f.wantErr(f.do(f.payAndExec(raise("40001"))), idem.ErrTryLater)
		f.wantErr(f.do(f.payAndExec(raise("40P01"))), idem.ErrTryLater)
		f.wantErr(f.do(f.payAndFail(idem.ErrTryLater)), idem.ErrTryLater)
		ctx, cancel := context.WithCancel(f.Context())
		defer cancel()
		f.wantErr(f.doIn(ctx, f.payThen(func(context.Context, pgx.Tx) error { cancel(); return nil })), context.Canceled)
		f.wantErr(f.doIn(ctx, f.pay), idem.ErrTryLater)
		f.wantNotListed(idem.Failing)
		f.wantEffects(0)
		f.wantFirst(f.do(f.pay))
	},
	"a rejection is rolled back and replayed": func(f fixture) {
		f.wantRejection(f.do(f.payAndFail(fmt.Errorf("paying: %w", declined))), false)
		f.wantRejection(f.do(f.pay), true)
		f.wantErr(f.withAmount(7).do(f.pay), idem.ErrMismatch)
		f.wantEffects(0)
	},
	"a rejection may follow a SQL error": func(f fixture) {
		f.wantRejection(f.do(f.payThen(func(ctx context.Context, tx pgx.Tx) error {
			_, err := tx.Exec(ctx, raise("23514"))
			return errors.Join(err, declined)
		})), false)
		f.wantRejection(f.do(f.pay), true)
	},
	"a lost commit is unknown, and the same key tells": func(f fixture) {
		f.proxy.CutCommit(1)
		lost := f.do(f.pay)
		f.wantErr(lost, idem.ErrUnknown)
		if again := f.do(f.pay); again.err != nil || !again.replayed {
			f.Fatalf("the retry got %+v", again)
		}
		f.wantEffects(1)
	},
	"a key dies after enough failures over enough time": func(f fixture) {
		f = f.with(idem.Config{MaxAttempts: 2})
		for range 3 {
			f.wantErr(f.do(f.payAndFail(errBoom)), errBoom)
		}
		f.wantListed(idem.Failing, 3)
		f.age("16 minutes")
		f.wantErr(f.do(f.payAndFail(errBoom)), errBoom)
		f.wantErr(f.do(f.pay), idem.ErrDead)
		if dead, _ := f.listed(idem.Dead); dead.Attempts != 4 || dead.Operation != "payout" || dead.LastError != "boom" {
			f.Fatalf("the dead letter is %+v", dead)
		}

		must(f, f.guard.Free(f.Context(), "payout", f.key))
		f.wantErr(f.do(f.payAndFail(errBoom)), errBoom)
		f.wantListed(idem.Failing, 1)
		f.wantFirst(f.do(f.pay))
		if err := f.guard.Free(f.Context(), "payout", f.key); !errors.Is(err, idem.ErrNotStuck) {
			f.Fatalf("freeing a finished key: %v", err)
		}
		f.wantEffects(1)
	},
	"a frozen process loses its claim": func(f fixture) {
		thaw := f.stall(func(wait func()) answer {
			return f.with(idem.Config{Lease: 200 * time.Millisecond}).do(func(context.Context, pgx.Tx, payout) (receipt, error) {
				wait()
				return receipt{Entry: -1}, nil
			})
		})
		first := f.wantFirst(f.with(longWait).do(f.pay))
		f.wantErr(thaw(), nil)
		f.wantReplay(f.do(f.pay), first)
		f.wantEffects(1)
	},
}

// PgBouncer answers for a lost server with an error of its own, which must not
// be taken for PostgreSQL refusing the commit.
func TestCommitLostBehindPgBouncer(t *testing.T) {
	behind := pgtest.NewProxy(t, pgtest.URL(t))
	db := openDatabase(t, pgtest.PgBouncer(t, behind.URL), "", func(c *pgxpool.Config) {
		c.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	})
	db.proxy = behind
	doScenarios["a lost commit is unknown, and the same key tells"](db.fixture(t))
}

func TestWriteSkewUnderSerializableIsTryLater(t *testing.T) {
	f := openDatabase(t, pgtest.URL(t), pgx.Serializable).fixture(t)
	read := func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `SELECT sum(amount) FROM ledger`)
		return err
	}
	finish := f.stall(func(wait func()) answer {
		return f.do(f.payThen(func(ctx context.Context, tx pgx.Tx) error { defer wait(); return read(ctx, tx) }))
	})
	f.wantFirst(f.withID("other").do(f.payThen(read)))
	f.wantErr(finish(), idem.ErrTryLater)
	f.wantNotListed(idem.Failing)
	f.wantFirst(f.do(f.pay))
	f.wantEffects(2)
}

func TestAnUnstorableOutcomeIsRolledBack(t *testing.T) {
	type private struct{ entry int64 }
	f := newFixture(t)
	_, _, err := idem.Do(t.Context(), f.guard, "payout", f.key, f.request, func(ctx context.Context, tx pgx.Tx, req payout) (private, error) {
		r, err := f.pay(ctx, tx, req)
		return private{r.Entry}, err
	})
	if err == nil || !strings.Contains(err.Error(), "field entry") {
		t.Errorf("got %v", err)
	}
	f.wantEffects(0)
}
