package idem

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// A CallOption changes how [Call] treats one operation.
type CallOption func(*attempt)

// ProviderDeduplicates says that the work sends [ProviderKey], and that the
// provider honours it for window. Within that time of the first send, a retry
// of a key whose outcome is unknown runs the work again.
func ProviderDeduplicates(window time.Duration) CallOption {
	return func(a *attempt) { a.window = window }
}

// Call runs work that no rollback can undo, at most once for each key. It
// commits the claim, runs the work with no connection held, then stores the
// outcome. A duplicate gets the stored outcome, with replayed set.
//
// A crash, a panic, or any error not from [Reject] or [NotSent] leaves the
// outcome unknown: this call and its duplicates get [ErrUnknown] until
// [Guard.Resolve] says what happened.
func Call[Req, Res any](ctx context.Context, g *Guard, operation string, key Key, req Req,
	work func(ctx context.Context, req Req) (Res, error), options ...CallOption,
) (res Res, replayed bool, err error) {
	a := &attempt{guard: g, operation: operation, key: key}
	for _, option := range options {
		option(a)
	}
	return once[Req, Res](ctx, a, req, callRunner(func(ctx context.Context) ([]byte, error) {
		res, err := work(ctx, req)
		if err != nil {
			return nil, err
		}
		return encodeOutcome(g.config.Codec, res)
	}))
}

// A claim that a server crash could take back would let the work run twice.
const durableSQL = `SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

var errNotStored = errors.New("the work ended, but its outcome was not stored")

// A callRunner is the work of [Call], with its outcome encoded.
type callRunner func(context.Context) ([]byte, error)

func (callRunner) claim(ctx context.Context, a *attempt) (won bool, seen record, err error) {
	conn, err := a.guard.pool.Acquire(ctx)
	if err != nil {
		return false, seen, err
	}
	var claimed int64
	batch := new(pgx.Batch)
	batch.Queue(beginReadCommitted)
	batch.Queue(durableSQL)
	a.queueClaim(batch, true, &claimed)
	batch.Queue("COMMIT")
	queueLookUp(batch, a.id, &seen)
	err = conn.SendBatch(ctx, batch).Close()
	conn.Release()
	if err != nil && (claimed == 1 || !refusedByServer(err)) {
		// The claim may have committed. If giving it back fails as well, the
		// key ends up unknown, which is safe.
		_, _ = a.settle(ctx, a.untried(), a.run)
	}
	return claimed == 1, seen, err
}

func (work callRunner) run(ctx context.Context, a *attempt) (result record, err error) {
	result = a.failure(Unknown, errPanicked)
	defer func() {
		written, storeErr := a.settle(ctx, result, a.run)
		if !written && result.state.isFinal() {
			// Only a stored answer is sure to agree with the duplicates'.
			result, err = record{}, mark(ErrUnknown, errors.Join(errNotStored, storeErr))
		}
	}()

	outcome, err := work.within(ctx, a)
	rejection, refused := errors.AsType[*Rejection](err)
	_, notSent := errors.AsType[notSentError](err)
	switch {
	case err == nil:
		return record{state: done, outcome: outcome}, nil
	case refused:
		return rejection.record(), nil
	case !notSent || a.prior.state == Unknown: // an earlier send may have arrived
		return a.failure(Unknown, err), mark(ErrUnknown, err)
	case isTransient(ctx, err):
		return a.untried(), mark(ErrTryLater, err)
	}
	return a.failure(Failing, err), err
}

// within runs the work inside the lease, and a resend inside the window too.
func (work callRunner) within(ctx context.Context, a *attempt) ([]byte, error) {
	windowEnd := a.prior.claimedAt.Add(a.window)
	if a.prior.state == Unknown && windowEnd.Before(a.deadline) {
		a.deadline = windowEnd
	}
	ctx, cancel := a.workContext(ctx)
	defer cancel()
	if err := ctx.Err(); err != nil {
		return nil, NotSent(err)
	}
	return work(ctx)
}

// untried is the record that gives a claim back with no attempt counted.
func (a *attempt) untried() record {
	result := a.prior
	if result.state == absent {
		result.state = Failing
	}
	return result
}

// mayResend reports whether work with an unknown outcome is safe to run again.
func (a *attempt) mayResend(seen record) bool {
	return a.window > 0 && a.matches(seen) && time.Since(seen.claimedAt) < a.window && !a.guard.exhausted(seen)
}
