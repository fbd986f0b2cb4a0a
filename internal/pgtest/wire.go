package pgtest

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// A Wire counts a pool's round trips, and can lengthen each. It counts writes
// to the socket, as pgx writes once and then waits for the reply.
type Wire struct {
	Delay        time.Duration
	trips, slept atomic.Int64
}

// MeanDelay is what Delay came to in fact: a sleep runs over on a busy machine.
func (w *Wire) MeanDelay() time.Duration {
	return time.Duration(w.slept.Load() / max(1, w.trips.Load()))
}

// Trips is the number of round trips so far.
func (w *Wire) Trips() int { return int(w.trips.Load()) }

// Attach is an argument for [Connect].
func (w *Wire) Attach(config *pgxpool.Config) {
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	dial := config.ConnConfig.DialFunc
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return wiredConn{conn, w}, nil
	}
}

type wiredConn struct {
	net.Conn
	wire *Wire
}

func (c wiredConn) Write(data []byte) (int, error) {
	c.wire.trips.Add(1)
	start := time.Now()
	time.Sleep(c.wire.Delay)
	c.wire.slept.Add(int64(time.Since(start)))
	return c.Conn.Write(data)
}
