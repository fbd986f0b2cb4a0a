package idem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Config tunes a [Guard]. The zero value is meant for production.
type Config struct {
	// Wait is how long a duplicate waits for the run in progress before it
	// gets [ErrInFlight]. Default 5 seconds; negative means no waiting.
	Wait time.Duration

	// Lease bounds one run of the work: it is the deadline of the work's
	// context, and the time after which a frozen process loses its claim.
	// Default 1 minute.
	Lease time.Duration

	// MaxAttempts is how many failures make a key a dead letter. Default 10.
	MaxAttempts int

	// DeadAfter is how long a key must also have been failing, so that quick
	// retries in a short outage kill nothing. Default 15 minutes; negative
	// leaves it to MaxAttempts alone.
	DeadAfter time.Duration

	// Isolation is the level of [Do]'s transaction. Default: the server's.
	Isolation pgx.TxIsoLevel

	// Codec encodes requests and outcomes. Default: JSON.
	Codec Codec

	// ArchiveAfter is the age at which [Guard.Sweep] moves an outcome to the
	// archive. Default 7 days.
	ArchiveAfter time.Duration

	// ExpireAfter is how long an outcome then stays in the archive. Once it is
	// gone, its key answers [ErrExpired]. Default: for ever.
	ExpireAfter time.Duration

	// AlarmAt holds the counts at which [Guard.Sweep] calls Alarm.
	AlarmAt Thresholds

	// Alarm reports keys that need a person. Default: an error on [slog.Default].
	Alarm func(context.Context, Stats)
}

// Thresholds are counts of keys. Reaching any one of them raises the alarm.
type Thresholds struct {
	Dead    int // default 1
	Unknown int // default 1
	Failing int // default 100
}

// A Guard is safe for concurrent use. Make one for each pool and share it:
// duplicates that meet in one Guard wait in memory, off the database.
type Guard struct {
	pool    *pgxpool.Pool
	config  Config
	flights flights
}

// New checks config and returns a guard. It does not touch the database.
func New(pool *pgxpool.Pool, config Config) (*Guard, error) {
	if pool == nil {
		return nil, errors.New("idem: the pool is nil")
	}
	config = config.withDefaults()
	if err := config.validate(); err != nil {
		return nil, err
	}
	return &Guard{pool: pool, config: config}, nil
}

func (c Config) withDefaults() Config {
	c.Wait = cmp.Or(c.Wait, 5*time.Second)
	c.Lease = cmp.Or(c.Lease, time.Minute)
	c.MaxAttempts = cmp.Or(c.MaxAttempts, 10)
	c.DeadAfter = cmp.Or(c.DeadAfter, 15*time.Minute)
	c.ArchiveAfter = cmp.Or(c.ArchiveAfter, 7*24*time.Hour)
	c.AlarmAt.Dead = cmp.Or(c.AlarmAt.Dead, 1)
	c.AlarmAt.Unknown = cmp.Or(c.AlarmAt.Unknown, 1)
	c.AlarmAt.Failing = cmp.Or(c.AlarmAt.Failing, 100)
	if c.Alarm == nil {
		c.Alarm = logAlarm
	}
	return c
}

func (c Config) validate() error {
	switch {
	case c.Lease < time.Millisecond || c.Lease.Milliseconds() > math.MaxInt32:
		return fmt.Errorf("idem: Config.Lease is %v; PostgreSQL takes 1ms to 24 days", c.Lease)
	case c.MaxAttempts < 0, c.ArchiveAfter < 0, c.ExpireAfter < 0:
		return errors.New("idem: Config.MaxAttempts, ArchiveAfter and ExpireAfter cannot be negative")
	case min(c.AlarmAt.Dead, c.AlarmAt.Unknown, c.AlarmAt.Failing) < 0:
		return errors.New("idem: Config.AlarmAt cannot be negative")
	}
	switch c.Isolation {
	case "", pgx.ReadUncommitted, pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable:
		return nil
	}
	return fmt.Errorf("idem: Config.Isolation %q is not an isolation level", c.Isolation)
}

func logAlarm(ctx context.Context, stats Stats) {
	slog.ErrorContext(ctx, "idem: keys need attention; see Guard.List",
		"dead", stats.Dead, "unknown", stats.Unknown, "failing", stats.Failing)
}
