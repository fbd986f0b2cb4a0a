package idem_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
)

// The ledger has no unique key, so nothing but the guard stops a second row.
const ledgerSQL = `
CREATE TABLE ledger (id bigserial, scope text, amount bigint);
CREATE TABLE seats (scope text UNIQUE DEFERRABLE INITIALLY DEFERRED)`

type payout struct{ Amount int64 }

type receipt struct{ Entry int64 }

type (
	txWork   = func(context.Context, pgx.Tx, payout) (receipt, error)
	callWork = func(context.Context, payout) (receipt, error)
)

var errBoom = errors.New("boom")

// A database is one way of reaching PostgreSQL.
type database struct {
	pool      *pgxpool.Pool
	proxy     *pgtest.Proxy
	isolation pgx.TxIsoLevel
}

func openDatabase(t *testing.T, url string, isolation pgx.TxIsoLevel, adjust ...func(*pgxpool.Config)) database {
	proxy := pgtest.NewProxy(t, url)
	db := database{pool: pgtest.Connect(t, proxy.URL, adjust...), proxy: proxy, isolation: isolation}
	_, err := db.pool.Exec(t.Context(), idem.Schema+ledgerSQL)
	must(t, err)
	return db
}

// A fixture is a guard and a key that no other test uses.
type fixture struct {
	*testing.T
	database
	guard   *idem.Guard
	key     idem.Key
	request payout
}

func (db database) fixture(t *testing.T) fixture {
	name := t.Name()
	f := fixture{T: t, database: db, key: idem.Key{Scope: name[max(0, len(name)-200):], ID: "k"}, request: payout{Amount: 100}}
	return f.with(idem.Config{})
}

func newFixture(t *testing.T, adjust ...func(*pgxpool.Config)) fixture {
	return openDatabase(t, pgtest.URL(t), "", adjust...).fixture(t)
}

// with makes a new guard, which shares no memory with the old: another process, in effect.
func (f fixture) with(config idem.Config) fixture {
	config.Isolation = f.isolation
	guard, err := idem.New(f.pool, config)
	must(f.T, err)
	f.guard = guard
	return f
}

func (f fixture) withID(id string) fixture { f.key.ID = id; return f }

func (f fixture) withAmount(amount int64) fixture { f.request.Amount = amount; return f }

type answer struct {
	receipt  receipt
	replayed bool
	err      error
}

func (f fixture) do(work txWork) answer { return f.doIn(f.Context(), work) }

func (f fixture) doIn(ctx context.Context, work txWork) (a answer) {
	a.receipt, a.replayed, a.err = idem.Do(ctx, f.guard, "payout", f.key, f.request, work)
	return a
}

func (f fixture) call(work callWork, options ...idem.CallOption) (a answer) {
	a.receipt, a.replayed, a.err = idem.Call(f.Context(), f.guard, "payout", f.key, f.request, work, options...)
	return a
}

const paySQL = `INSERT INTO ledger (scope, amount) VALUES ($1, $2) RETURNING id`

func (f fixture) pay(ctx context.Context, tx pgx.Tx, req payout) (r receipt, err error) {
	err = tx.QueryRow(ctx, paySQL, f.key.Scope, req.Amount).Scan(&r.Entry)
	return r, err
}

// payThen pays, and ends as then does.
func (f fixture) payThen(then func(context.Context, pgx.Tx) error) txWork {
	return func(ctx context.Context, tx pgx.Tx, req payout) (receipt, error) {
		r, err := f.pay(ctx, tx, req)
		if err != nil {
			return r, err
		}
		return r, then(ctx, tx)
	}
}

func (f fixture) payAndFail(err error) txWork {
	return f.payThen(func(context.Context, pgx.Tx) error { return err })
}

func (f fixture) payAndExec(sql string) txWork {
	return f.payThen(func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, sql)
		return err
	})
}

// send has an effect that nothing rolls back, and then returns err.
func (f fixture) send(err error) callWork {
	return func(ctx context.Context, req payout) (r receipt, _ error) {
		sendErr := f.pool.QueryRow(ctx, paySQL, f.key.Scope, req.Amount).Scan(&r.Entry)
		return r, errors.Join(sendErr, err)
	}
}

// stall starts a call, and returns once its work has called wait.
func (f fixture) stall(start func(wait func()) answer) (finish func() answer) {
	f.Helper()
	reached, opened, result := make(chan struct{}), make(chan struct{}), make(chan answer, 1)
	go func() { result <- start(func() { close(reached); <-opened }) }()
	select {
	case <-reached:
	case early := <-result:
		f.Fatalf("the call ended before its work ran: %+v", early)
	}
	finish = sync.OnceValue(func() answer { close(opened); return <-result })
	f.Cleanup(func() { finish() })
	return finish
}

func (f fixture) stallDo(err error) func() answer {
	return f.stall(func(wait func()) answer {
		return f.do(f.payThen(func(context.Context, pgx.Tx) error { wait(); return err }))
	})
}

func (f fixture) stallCall() func() answer {
	return f.stall(func(wait func()) answer {
		return f.call(func(ctx context.Context, req payout) (receipt, error) {
			defer wait()
			return f.send(nil)(ctx, req)
		})
	})
}

// age moves the key's times back, in place of waiting.
func (f fixture) age(interval string) {
	_, err := f.pool.Exec(f.Context(), fmt.Sprintf(`
		UPDATE idem_keys SET claimed_at = claimed_at - %[1]s, lease_until = lease_until - %[1]s, open_since = open_since - %[1]s
		WHERE scope = $1`, "interval '"+interval+"'"), f.key.Scope)
	must(f.T, err)
}

func (f fixture) wantFirst(a answer) receipt {
	f.Helper()
	if a.err != nil || a.replayed || a.receipt.Entry == 0 {
		f.Fatalf("got %+v, want a first answer", a)
	}
	return a.receipt
}

func (f fixture) wantReplay(a answer, want receipt) {
	f.Helper()
	if a != (answer{receipt: want, replayed: true}) {
		f.Fatalf("got %+v, want a replay of %+v", a, want)
	}
}

// wantErr takes any error if want is nil.
func (f fixture) wantErr(a answer, want error) {
	f.Helper()
	if a.err == nil || want != nil && !errors.Is(a.err, want) || a.receipt != (receipt{}) {
		f.Fatalf("got %+v, want the error %v", a, want)
	}
}

func (f fixture) wantRejection(a answer, replayed bool) {
	f.Helper()
	got, ok := errors.AsType[*idem.Rejection](a.err)
	if !ok || *got != (idem.Rejection{Code: "declined", Message: "no funds"}) || a.replayed != replayed {
		f.Fatalf("got %+v, want the rejection with replayed=%v", a, replayed)
	}
}

func (f fixture) effects() int {
	return pgtest.Count(f, f.pool, `SELECT count(*) FROM ledger WHERE scope = $1`, f.key.Scope)
}

func (f fixture) wantEffects(want int) {
	f.Helper()
	if got := f.effects(); got != want {
		f.Fatalf("%d effects, want %d", got, want)
	}
}

func (f fixture) listed(state idem.State) (idem.Entry, bool) {
	entries, err := f.guard.List(f.Context(), state, 1000)
	must(f.T, err)
	if i := slices.IndexFunc(entries, func(e idem.Entry) bool { return e.Key == f.key }); i >= 0 {
		return entries[i], true
	}
	return idem.Entry{}, false
}

func (f fixture) wantListed(state idem.State, attempts int) {
	f.Helper()
	if entry, ok := f.listed(state); !ok || entry.Attempts != attempts {
		f.Fatalf("listed as %s: %v, %+v; want %d attempts", state, ok, entry, attempts)
	}
}

func (f fixture) wantNotListed(state idem.State) {
	f.Helper()
	if entry, ok := f.listed(state); ok {
		f.Fatalf("listed as %s: %+v", state, entry)
	}
}

func (f fixture) wantPanic(run func()) {
	f.Helper()
	defer func() {
		if got, _ := recover().(error); !errors.Is(got, errBoom) {
			f.Fatalf("recovered %v, want the work's own panic", got)
		}
	}()
	run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
