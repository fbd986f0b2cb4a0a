package idem

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"
)

// A runner is what differs between [Do] and [Call].
type runner interface {
	// claim bids for the key once. A loser gets the row that beat it, and
	// holds nothing afterwards.
	claim(ctx context.Context, a *attempt) (won bool, seen record, err error)
	// run does the work of a claim that won, and returns the stored result.
	run(ctx context.Context, a *attempt) (record, error)
}

// once takes a call from its key and request to its answer.
func once[Req, Res any](ctx context.Context, a *attempt, req Req, r runner) (res Res, replayed bool, err error) {
	g := a.guard
	if a.id, err = a.key.rowID(a.operation); err != nil {
		return res, false, err
	}
	if txFrom(ctx, g.pool).isLive() {
		return res, false, errors.New("idem: Do and Call cannot run inside Do or idemhttp: waiting for a second connection can deadlock the pool")
	}
	if a.fingerprint, err = fingerprint(g.config.Codec, req); err != nil {
		return res, false, err
	}
	result, ran, err := a.leadOrFollow(ctx, r)
	switch {
	case err != nil:
		return res, false, err
	case result.state == expired:
		return res, false, ErrExpired
	case !a.matches(result):
		return res, false, ErrMismatch
	case result.state == Dead:
		return res, false, ErrDead
	case result.state == Unknown:
		return res, false, ErrUnknown
	case result.state == rejected:
		return res, !ran, result.rejection()
	case result.state != done:
		return res, false, fmt.Errorf("idem: the key is in state %q, which this release does not know", result.state)
	}
	// The first caller too gets the stored copy, so that all answers agree.
	if res, err = decodeOutcome[Res](g.config.Codec, result.outcome); err != nil {
		return res, false, mark(ErrUnknown, fmt.Errorf("the stored outcome no longer decodes: %w", err))
	}
	return res, !ran, nil
}

// leadOrFollow lets one of this process's duplicates go to the database, while
// the others wait for what it brings back.
func (a *attempt) leadOrFollow(ctx context.Context, r runner) (result record, ran bool, err error) {
	giveUp := time.Now().Add(a.guard.config.Wait)
	for {
		f, leader := a.guard.flights.join(a.id)
		if leader {
			defer func() { a.guard.flights.land(a.id, f, result) }()
			return a.contend(ctx, r, f, giveUp)
		}
		if result, err = f.await(ctx, giveUp); err != nil || result.state.isFinal() {
			return result, false, err
		}
	}
}

// contend bids for the key until it wins, or the row gives an answer.
func (a *attempt) contend(ctx context.Context, r runner, f *flight, giveUp time.Time) (result record, ran bool, err error) {
	for pause := firstPause; ; {
		won, seen, err := r.claim(ctx, a)
		if err != nil {
			return record{}, false, claimError(ctx, err)
		}
		if won {
			f.markBusy()
			result, err = r.run(ctx, a)
			result.fingerprint = a.fingerprint
			return result, true, err
		}
		switch {
		case seen.state == Failing, seen.state == Unknown && a.mayResend(seen):
			triedAlready := a.prior.run == seen.run
			a.prior = seen
			if !triedAlready {
				continue
			}
		case seen.state == absent, seen.state == Running && a.matches(seen):
			a.prior = record{}
		case seen.state == Running:
			return record{}, false, ErrMismatch
		default:
			return seen, false, nil
		}
		f.markBusy()
		left := time.Until(giveUp)
		if left <= 0 {
			return record{}, false, ErrInFlight
		}
		if err := sleep(ctx, min(pause, left)); err != nil {
			return record{}, false, mark(ErrInFlight, err)
		}
		pause = nextPause(pause)
	}
}

// matches reports whether r was written for the same request as a's.
func (a *attempt) matches(r record) bool { return bytes.Equal(r.fingerprint, a.fingerprint) }
