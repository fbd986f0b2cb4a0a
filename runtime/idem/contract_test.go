package idem_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/internal/pgtest"
)

type scenarios map[string]func(fixture)

// TestContract runs every scenario at each isolation level: directly, and
// behind PgBouncer in each of the query modes that pgx can use there.
func TestContract(t *testing.T) {
	routes := map[string]pgx.QueryExecMode{
		"direct":                    pgx.QueryExecModeCacheStatement,
		"pgbouncer cache_describe":  pgx.QueryExecModeCacheDescribe,
		"pgbouncer exec":            pgx.QueryExecModeExec,
		"pgbouncer simple_protocol": pgx.QueryExecModeSimpleProtocol,
	}
	for route, mode := range routes {
		for _, isolation := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable} {
			t.Run(route+"/"+string(isolation), func(t *testing.T) {
				t.Parallel()
				url := pgtest.URL(t)
				if route != "direct" {
					url = pgtest.PgBouncer(t, url)
				}
				db := openDatabase(t, url, isolation, func(c *pgxpool.Config) { c.ConnConfig.DefaultQueryExecMode = mode })
				for _, group := range []scenarios{doScenarios, misuseScenarios, dbScenarios, callScenarios, archiveScenarios} {
					for _, name := range slices.Sorted(maps.Keys(group)) {
						t.Run(name, func(t *testing.T) { group[name](db.fixture(t)) })
					}
				}
			})
		}
	}
}
