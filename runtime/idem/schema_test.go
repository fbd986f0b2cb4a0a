package idem_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/internal/pgtest"
)

func TestMigrateFromManyInstances(t *testing.T) {
	strict := func(c *pgxpool.Config) { c.ConnConfig.RuntimeParams["default_transaction_isolation"] = "serializable" }
	f := database{pool: pgtest.Connect(t, pgtest.URL(t), strict)}.fixture(t)
	_, err := f.pool.Exec(t.Context(), ledgerSQL)
	must(t, err)
	if err := f.do(f.pay).err; err == nil || !strings.Contains(err.Error(), "Migrate") {
		t.Errorf("with no tables: %v", err)
	}

	var instances sync.WaitGroup
	for range 16 {
		instances.Go(func() {
			if err := f.guard.Migrate(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	instances.Wait()

	finish := f.stallDo(nil)
	must(t, f.guard.Migrate(t.Context())) // does not wait for the call
	f.wantFirst(finish())
}

func TestMigrateRefusesANewerFormat(t *testing.T) {
	f := newFixture(t)
	_, err := f.pool.Exec(t.Context(), `INSERT INTO idem_format VALUES (1000)`)
	must(t, err)
	if err := f.guard.Migrate(t.Context()); err == nil || !strings.Contains(err.Error(), "format 1000") {
		t.Errorf("got %v", err)
	}
}
