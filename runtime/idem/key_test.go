package idem_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
)

func TestKeysAreChecked(t *testing.T) {
	f := newFixture(t)
	for key, want := range map[idem.Key]error{
		{Scope: "s"}: idem.ErrNoKey,
		{ID: "k"}:    idem.ErrNoScope,
		{Scope: "s", ID: strings.Repeat("k", 256)}: idem.ErrBadKey,
		{Scope: "s", ID: "\xff"}:                   idem.ErrBadKey,
		{Scope: "s", ID: "a\x00b"}:                 idem.ErrBadKey,
		{Scope: "s\x00", ID: "k"}:                  nil,
	} {
		f.key = key
		f.wantErr(f.do(f.pay), want)
		f.wantErr(f.call(f.send(nil)), want)
	}
	if rows := pgtest.Count(t, f.pool, `SELECT count(*) FROM ledger`); rows != 0 {
		t.Fatalf("%d effects", rows)
	}
}

func TestOperationScopeAndIDEachMakeANewKey(t *testing.T) {
	f := newFixture(t)
	for _, names := range [][3]string{
		{"a", "bc", "d"}, {"ab", "c", "d"}, {"a", "b", "cd"}, {"x", "bc", "d"}, {"a", "x", "d"},
		{"a", idem.Global, strings.Repeat("k", 255)}, {"a", idem.Global, `ключ '"\`},
	} {
		var a answer
		a.receipt, a.replayed, a.err = idem.Do(t.Context(), f.guard, names[0], idem.Key{Scope: names[1], ID: names[2]}, f.request, f.pay)
		f.wantFirst(a)
	}
}

func TestProviderKey(t *testing.T) {
	f := newFixture(t)
	keyFor := func(f fixture, step string) (key string) {
		f.wantErr(f.do(func(ctx context.Context, _ pgx.Tx, _ payout) (receipt, error) {
			key = idem.ProviderKey(ctx, step)
			return receipt{}, errBoom
		}), errBoom)
		return key
	}
	key := keyFor(f, "charge")
	if !regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`).MatchString(key) {
		t.Errorf("%q is not a UUID", key)
	}
	if retried := keyFor(f.with(idem.Config{}), "charge"); retried != key {
		t.Errorf("a retry got %s after %s", retried, key)
	}
	if keyFor(f, "capture") == key || keyFor(f.withID("other"), "charge") == key {
		t.Error("another step or key shares the provider key")
	}
	defer func() {
		if recover() == nil {
			t.Error("ProviderKey made up a key outside guarded work")
		}
	}()
	idem.ProviderKey(t.Context(), "charge")
}
