package idem_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
)

func (f fixture) sweep(config idem.Config) idem.Swept {
	config.Alarm = func(context.Context, idem.Stats) {}
	swept, err := f.with(config).guard.Sweep(f.Context())
	must(f, err)
	return swept
}

var archiveScenarios = scenarios{
	"an archived key never runs again": func(f fixture) {
		first := f.wantFirst(f.do(f.pay))
		refused := f.withID("refused")
		f.wantRejection(refused.do(f.payAndFail(declined)), false)
		f.age("8 days")
		if swept := f.sweep(idem.Config{}); swept.Archived != 2 {
			f.Fatalf("swept %+v", swept)
		}
		f.wantReplay(f.do(f.pay), first)
		f.wantRejection(refused.do(f.pay), true)
		f.wantErr(f.withAmount(7).do(f.pay), idem.ErrMismatch)

		if swept := f.sweep(idem.Config{ExpireAfter: time.Nanosecond}); swept.Expired != 2 {
			f.Fatalf("swept %+v", swept)
		}
		f.wantErr(f.do(f.pay), idem.ErrExpired)
		f.wantErr(f.call(f.send(nil)), idem.ErrExpired)
		f.wantEffects(1)
	},
}

// stuckKeys leaves one key failing, one dead and one unknown.
func (f fixture) stuckKeys() {
	f.wantErr(f.withID("failing").do(f.payAndFail(errBoom)), errBoom)
	f.wantErr(f.withID("dead").with(idem.Config{MaxAttempts: 1, DeadAfter: -1}).do(f.payAndFail(errBoom)), errBoom)
	f.wantErr(f.withID("unknown").call(f.send(errBoom)), idem.ErrUnknown)
}

func TestSweepKeepsWhatIsYoungDeadOrUnknown(t *testing.T) {
	f := newFixture(t)
	f.stuckKeys()
	f.age("1 year")
	f.wantFirst(f.do(f.pay))
	if swept := f.sweep(idem.Config{}); swept != (idem.Swept{Forgotten: 1}) {
		t.Errorf("swept %+v", swept)
	}
	f.wantErr(f.withID("dead").do(f.pay), idem.ErrDead)
	f.wantErr(f.withID("unknown").call(f.send(nil)), idem.ErrUnknown)
	f.wantFirst(f.withID("failing").do(f.pay))
}

func TestSweepersShareABacklog(t *testing.T) {
	const backlog = 2600
	f := newFixture(t)
	_, err := f.pool.Exec(t.Context(), fmt.Sprintf(`
		INSERT INTO idem_keys (id, claimed_at, state, operation, scope, key, fingerprint)
		SELECT gen_random_uuid(), now() - interval '8 days', 'done', 'o', 's', n, '' FROM generate_series(1, %d) n`, backlog))
	must(t, err)
	var archived atomic.Int64
	var sweepers sync.WaitGroup
	for range 3 {
		sweepers.Go(func() {
			swept, err := f.guard.Sweep(t.Context())
			if err != nil {
				t.Error(err)
			}
			archived.Add(int64(swept.Archived))
		})
	}
	sweepers.Wait()
	stubs := pgtest.Count(t, f.pool, `SELECT count(*) FROM idem_keys JOIN idem_archive USING (id) WHERE idem_keys.key IS NULL`)
	if archived.Load() != backlog || stubs != backlog {
		t.Errorf("%d reported and %d moved, want %d", archived.Load(), stubs, backlog)
	}
}

func TestAlarm(t *testing.T) {
	f := newFixture(t)
	f.stuckKeys()
	f.withID("running").stallCall()
	want := idem.Stats{Running: 1, Failing: 1, Dead: 1, Unknown: 1}
	for at, rings := range map[idem.Thresholds]bool{
		{Dead: 2, Unknown: 2, Failing: 2}: false,
		{Dead: 1, Unknown: 2, Failing: 2}: true,
		{Dead: 2, Unknown: 1, Failing: 2}: true,
		{Dead: 2, Unknown: 2, Failing: 1}: true,
	} {
		var got idem.Stats
		_, err := f.with(idem.Config{AlarmAt: at, Alarm: func(_ context.Context, s idem.Stats) { got = s }}).guard.Sweep(t.Context())
		must(t, err)
		if rings && got != want || !rings && got != (idem.Stats{}) {
			t.Errorf("at %+v the alarm got %+v", at, got)
		}
	}

	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	_, err := f.guard.Sweep(t.Context())
	must(t, err)
	if !strings.Contains(log.String(), "dead=1 unknown=1 failing=1") {
		t.Errorf("the default alarm logged %q", &log)
	}
}
