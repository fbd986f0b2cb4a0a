// Package idemtest checks that an operation takes effect once when its request
// is duplicated. It does not matter what guards the operation.
package idemtest

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/idemlint/idemlint/runtime/idem"
)

// A Case is one request, and the means to count its effect.
type Case[Answer any] struct {
	// Send delivers a copy of the request, and is called concurrently. An
	// error fails the test, unless it is [idem.ErrInFlight], [idem.ErrTryLater]
	// or [idem.ErrUnknown]: those let a copy go without an answer.
	Send func(context.Context) (Answer, error)

	// Effects counts the effect: rows in a table, or calls to a fake provider.
	// It need not start at zero.
	Effects func(context.Context) (int, error)

	// Copies is how many are released together. Default 32.
	Copies int
}

// Once releases the copies together, and sends a late retry after all have
// returned. It fails t unless the effect happened exactly once, the late retry
// was answered, and all answers are deeply equal.
//
// A race can go unseen in one round, so repeat Once with fresh keys.
func Once[Answer any](t testing.TB, c Case[Answer]) {
	t.Helper()
	copies := cmp.Or(c.Copies, 32)
	if c.Send == nil || c.Effects == nil || copies < 2 {
		t.Fatal("idemtest: a Case needs Send, Effects and at least 2 Copies")
	}
	before := c.count(t)
	replies := append(c.burst(t.Context(), copies), c.lateRetry(t.Context()))
	if effects := c.count(t) - before; effects != 1 {
		t.Errorf("idemtest: %d copies and a late retry had %d effects, want 1", copies, effects)
	}

	late := replies[copies]
	if late.err != nil {
		t.Errorf("idemtest: the late retry got no answer: %v", late.err)
		return
	}
	for i, r := range replies[:copies] {
		switch {
		case mayRetry(r.err):
		case r.err != nil:
			t.Errorf("idemtest: copy %d failed: %v", i+1, r.err)
			return
		case !reflect.DeepEqual(r.answer, late.answer):
			t.Errorf("idemtest: the answers disagree\n    copy %d: %+v\nlate retry: %+v", i+1, r.answer, late.answer)
			return
		}
	}
}

type reply[Answer any] struct {
	answer Answer
	err    error
}

func (c Case[Answer]) count(t testing.TB) int {
	t.Helper()
	effects, err := c.Effects(t.Context())
	if err != nil {
		t.Fatalf("idemtest: counting effects: %v", err)
	}
	return effects
}

func (c Case[Answer]) burst(ctx context.Context, copies int) []reply[Answer] {
	replies := make([]reply[Answer], copies)
	var ready, finished sync.WaitGroup
	ready.Add(copies)
	for i := range replies {
		finished.Go(func() {
			ready.Done()
			ready.Wait()
			replies[i].answer, replies[i].err = c.Send(ctx)
		})
	}
	finished.Wait()
	return replies
}

// lateRetry persists for two seconds, as a client told to try later would.
func (c Case[Answer]) lateRetry(ctx context.Context) (r reply[Answer]) {
	for range 20 {
		if r.answer, r.err = c.Send(ctx); !mayRetry(r.err) {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return r
}

func mayRetry(err error) bool {
	return errors.Is(err, idem.ErrInFlight) || errors.Is(err, idem.ErrTryLater) || errors.Is(err, idem.ErrUnknown)
}
