package idem

import (
	"context"
	"sync"
	"time"
)

// flights holds the keys that this process is asking the database about. It
// only spares the pool: the database alone decides who runs.
type flights struct{ byID sync.Map }

// A flight is one leader's trip to the database, which followers wait for.
type flight struct {
	busy     chan struct{} // closed once the work is known to be running somewhere
	markBusy func()
	landed   chan struct{}
	result   record
}

func (fs *flights) join(id rowID) (f *flight, leader bool) {
	busy := make(chan struct{})
	stored, following := fs.byID.LoadOrStore(id, &flight{
		busy:     busy,
		markBusy: sync.OnceFunc(func() { close(busy) }),
		landed:   make(chan struct{}),
	})
	return stored.(*flight), !following
}

func (fs *flights) land(id rowID, f *flight, result record) {
	f.result = result
	fs.byID.Delete(id)
	close(f.landed)
}

// await returns the leader's result. giveUp applies only once the work is
// running, so that two replays never make each other "in flight".
func (f *flight) await(ctx context.Context, giveUp time.Time) (record, error) {
	busy := f.busy
	var timeout <-chan time.Time
	for {
		select {
		case <-f.landed:
			return f.result, nil
		case <-busy:
			busy, timeout = nil, time.After(time.Until(giveUp))
		case <-timeout:
			return record{}, ErrInFlight
		case <-ctx.Done():
			return record{}, mark(ErrInFlight, ctx.Err())
		}
	}
}
