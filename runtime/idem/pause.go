package idem

import (
	"context"
	"time"
)

// The pauses between polls of a key, and between tries to store an outcome.

const firstPause = 4 * time.Millisecond

func nextPause(pause time.Duration) time.Duration { return min(2*pause, 200*time.Millisecond) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
