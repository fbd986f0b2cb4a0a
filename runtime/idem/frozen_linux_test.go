package idem_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
)

// The server is blocked writing to this client, so it is not idle. The test has
// a server of its own because DATABASE_URL may name a Unix socket.
func TestProcessFrozenInALongResultLosesItsClaim(t *testing.T) {
	f := openDatabase(t, pgtest.Start(t, "fsync=off").URL, "").fixture(t)
	thaw := f.stall(func(wait func()) answer {
		return f.with(idem.Config{Lease: 500 * time.Millisecond}).do(f.payThen(func(ctx context.Context, tx pgx.Tx) error {
			rows, err := tx.Query(context.WithoutCancel(ctx), `SELECT repeat('x', 100000) FROM generate_series(1, 5000)`)
			wait()
			rows.Close()
			return err
		}))
	})
	f.wantFirst(f.with(longWait).do(f.pay))
	f.wantErr(thaw(), nil)
	f.wantEffects(1)
}
