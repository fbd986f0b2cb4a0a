package idem_test

import (
	"context"
	"errors"
	"time"

	"github.com/idemlint/idemlint/runtime/idem"
)

func notSent(err error) callWork {
	return func(context.Context, payout) (receipt, error) { return receipt{}, idem.NotSent(err) }
}

func (f fixture) resolve(resolution idem.Resolution) error {
	return f.guard.Resolve(f.Context(), "payout", f.key, resolution)
}

var callScenarios = scenarios{
	"Call replays an outcome or a rejection": func(f fixture) {
		first := f.wantFirst(f.call(f.send(nil)))
		f.wantReplay(f.call(f.send(nil)), first)
		f.wantErr(f.withAmount(7).call(f.send(nil)), idem.ErrMismatch)
		f = f.withID("refused")
		f.wantRejection(f.call(f.send(declined)), false)
		f.wantRejection(f.call(f.send(nil)), true)
		f.wantEffects(2)
	},
	"Call commits its claim and holds no connection": func(f fixture) {
		finish := f.stallCall()
		if held := f.pool.Stat().AcquiredConns(); held != 0 {
			f.Fatalf("%d connections held", held)
		}
		f.wantListed(idem.Running, 0)
		f.wantErr(f.with(noWait).call(f.send(nil)), idem.ErrInFlight)
		f.wantErr(f.with(noWait).withAmount(7).call(f.send(nil)), idem.ErrMismatch)
		if err := f.resolve(idem.NeverHappened()); !errors.Is(err, idem.ErrNotStuck) {
			f.Fatalf("resolving a running key: %v", err)
		}
		f.wantFirst(finish())
		f.wantEffects(1)
	},
	"Call's time-out is unknown until resolved": func(f fixture) {
		timedOut := f.call(f.send(context.DeadlineExceeded))
		f.wantErr(timedOut, idem.ErrUnknown)
		f.wantErr(timedOut, context.DeadlineExceeded)
		f.wantErr(f.call(f.send(nil)), idem.ErrUnknown)
		f.wantListed(idem.Unknown, 1)
		if err := f.guard.Free(f.Context(), "payout", f.key); !errors.Is(err, idem.ErrNotStuck) {
			f.Fatalf("freeing an unknown key: %v", err)
		}
		must(f, f.resolve(idem.Happened(receipt{Entry: 42})))
		f.wantReplay(f.call(f.send(nil)), receipt{Entry: 42})
		if err := f.resolve(idem.NeverHappened()); !errors.Is(err, idem.ErrNotStuck) {
			f.Fatalf("resolving twice: %v", err)
		}
		f.wantEffects(1)
	},
	"Call's panic is unknown, and can be resolved either way": func(f fixture) {
		f.wantPanic(func() { f.call(func(context.Context, payout) (receipt, error) { panic(errBoom) }) })
		f.wantErr(f.call(f.send(nil)), idem.ErrUnknown)
		must(f, f.resolve(idem.NeverHappened()))
		f.wantErr(f.call(f.send(errBoom)), idem.ErrUnknown)
		must(f, f.resolve(idem.Refused("declined", "no funds")))
		f.wantRejection(f.call(f.send(nil)), true)
		f.wantEffects(1)
	},
	"Call frees a key that was never sent, up to the cap": func(f fixture) {
		f = f.with(idem.Config{MaxAttempts: 2, DeadAfter: -1})
		f.wantErr(f.call(notSent(context.Canceled)), idem.ErrTryLater)
		f.wantNotListed(idem.Failing)
		f.wantErr(f.call(notSent(errBoom)), errBoom)
		f.wantErr(f.call(notSent(errBoom)), errBoom)
		f.wantErr(f.call(f.send(nil)), idem.ErrDead)
		must(f, f.guard.Free(f.Context(), "payout", f.key))
		f.wantFirst(f.call(f.send(nil)))
	},
	"Call frozen past its lease is unknown, and may still report": func(f fixture) {
		thaw := f.stallCall()
		f.age("2 minutes")
		f.wantErr(f.with(noWait).call(f.send(nil)), idem.ErrUnknown)
		f.wantListed(idem.Unknown, 0)
		late := f.wantFirst(thaw())
		f.wantReplay(f.call(f.send(nil)), late)
		f.wantEffects(1)
	},
	"Call's late outcome does not replace a resolution": func(f fixture) {
		thaw := f.stallCall()
		f.age("2 minutes")
		must(f, f.resolve(idem.Happened(receipt{Entry: -1})))
		f.wantErr(thaw(), idem.ErrUnknown)
		f.wantReplay(f.call(f.send(nil)), receipt{Entry: -1})
	},
	"Call gives back a claim whose reply was lost": func(f fixture) {
		f.proxy.CutCommit(1)
		f.wantErr(f.call(f.send(nil)), idem.ErrTryLater)
		f.wantFirst(f.call(f.send(nil)))
		f.wantEffects(1)
	},
	"Call keeps an outcome whose reply was lost": func(f fixture) {
		f.proxy.CutCommit(2)
		f.wantErr(f.call(f.send(nil)), idem.ErrUnknown)
		if again := f.call(f.send(nil)); again.err != nil || !again.replayed {
			f.Fatalf("the retry got %+v", again)
		}
		f.wantEffects(1)
	},
	"Call resends only inside the provider's window": func(f fixture) {
		window := idem.ProviderDeduplicates(time.Hour)
		f.wantErr(f.call(f.send(errBoom), window), idem.ErrUnknown)
		f.wantErr(f.withAmount(7).call(f.send(nil), window), idem.ErrMismatch)
		f.age("40 minutes")
		f.wantErr(f.call(notSent(errBoom), window), idem.ErrUnknown) // the first send may still have arrived
		f.wantErr(f.call(f.send(errBoom), window), idem.ErrUnknown)
		f.wantEffects(2)
		f.age("40 minutes") // counted from the first send, not the last
		f.wantErr(f.call(f.send(nil), window), idem.ErrUnknown)
		f.wantEffects(2)

		f = f.withID("recovers")
		f.wantErr(f.call(f.send(errBoom), window), idem.ErrUnknown)
		first := f.wantFirst(f.call(f.send(nil), window))
		f.wantReplay(f.call(f.send(nil), window), first)
	},
	"Call's resends are capped": func(f fixture) {
		f = f.with(idem.Config{MaxAttempts: 2, DeadAfter: -1})
		for range 4 {
			f.wantErr(f.call(f.send(errBoom), idem.ProviderDeduplicates(time.Hour)), idem.ErrUnknown)
		}
		f.wantListed(idem.Unknown, 2)
		f.wantEffects(2)
	},
}
