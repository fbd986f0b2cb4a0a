package idem_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/internal/pgtest"
)

func TestRoundTrips(t *testing.T) {
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol,
	} {
		t.Run(mode.String(), func(t *testing.T) {
			var wire pgtest.Wire
			f := newFixture(t, wire.Attach, func(c *pgxpool.Config) { c.MaxConns, c.ConnConfig.DefaultQueryExecMode = 1, mode })
			trips := func(call func()) int {
				before := wire.Trips()
				call()
				return wire.Trips() - before
			}
			var unguarded, first, replay int
			// Twice, because a connection prepares each statement on first use.
			for _, f := range []fixture{f.withID("warm-up"), f} {
				unguarded = trips(func() {
					must(t, pgx.BeginFunc(t.Context(), f.pool, func(tx pgx.Tx) error {
						_, err := f.pay(t.Context(), tx, f.request)
						return err
					}))
				})
				var stored receipt
				first = trips(func() { stored = f.wantFirst(f.do(f.pay)) })
				replay = trips(func() { f.wantReplay(f.do(f.pay), stored) })
			}
			if unguarded != 3 || first != unguarded || replay != 2 {
				t.Errorf("unguarded %d, first call %d, replay %d; want 3, 3, 2", unguarded, first, replay)
			}
		})
	}
}

// The slow call does not end until the unrelated ones have, so a duplicate that
// sat on a connection would hang this test rather than slow it.
func TestStormLeavesThePoolFree(t *testing.T) {
	const duplicates, unrelated = 1000, 50
	for _, origin := range []string{"same process", "another process"} {
		t.Run(origin, func(t *testing.T) {
			f := newFixture(t, func(c *pgxpool.Config) { c.MaxConns = 3 }).with(longWait)
			finish := f.stallDo(nil)
			if origin == "another process" {
				f = f.with(longWait)
			}
			acquiredBefore := f.pool.Stat().AcquireCount()

			answers := make(chan answer, duplicates)
			var started sync.WaitGroup
			started.Add(duplicates)
			for range duplicates {
				go func() { started.Done(); answers <- f.do(f.pay) }()
			}
			started.Wait()
			for i := range unrelated {
				f.wantFirst(f.withID(fmt.Sprint(i)).do(f.pay))
			}
			if len(answers) != 0 {
				t.Fatalf("a duplicate was answered early: %+v", <-answers)
			}

			first := f.wantFirst(finish())
			for range duplicates {
				f.wantReplay(<-answers, first)
			}
			f.wantEffects(1 + unrelated)
			used := f.pool.Stat().AcquireCount() - acquiredBefore - unrelated - 1
			t.Logf("%d duplicates took a connection %d times", duplicates, used)
			if used > duplicates/4 {
				t.Errorf("the duplicates went to the pool one by one")
			}
		})
	}
}

func TestReplaysDoNotBlockEachOther(t *testing.T) {
	f := newFixture(t).with(noWait)
	first := f.wantFirst(f.do(f.pay))
	answers := make(chan answer)
	for range 100 {
		go func() { answers <- f.do(f.pay) }()
	}
	for range 100 {
		f.wantReplay(<-answers, first)
	}
}
