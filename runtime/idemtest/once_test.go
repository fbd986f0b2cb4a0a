package idemtest_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemhttp"
	"github.com/idemlint/idemlint/runtime/idemtest"
)

// A verdict collects the failures that Once would report.
type verdict struct {
	testing.TB
	failures string
}

func (v *verdict) Errorf(format string, args ...any) { v.failures += fmt.Sprintf(format+"\n", args...) }

func judge[Answer any](t *testing.T, c idemtest.Case[Answer]) string {
	v := &verdict{TB: t}
	idemtest.Once(v, c)
	return v.failures
}

func TestTellsAGuardFromReadDecideActRecord(t *testing.T) {
	pool := pgtest.Pool(t, idem.Schema, `CREATE TABLE ledger (key text); CREATE TABLE seen (key text PRIMARY KEY)`)
	exec := func(r *http.Request, sql string) (rows int64) {
		tag, err := idem.DB(pool).Exec(r.Context(), sql, r.Header.Get(idemhttp.KeyHeader))
		if err != nil {
			t.Error(err)
		}
		return tag.RowsAffected()
	}
	pay := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { exec(r, `INSERT INTO ledger VALUES ($1)`) })
	racy := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if exec(r, `SELECT FROM seen WHERE key = $1`) == 0 {
			pay(w, r)
			exec(r, `INSERT INTO seen VALUES ($1) ON CONFLICT DO NOTHING`)
		}
	})
	guard, err := idem.New(pool, idem.Config{})
	if err != nil {
		t.Fatal(err)
	}
	guarded := idemhttp.Require(guard, func(*http.Request) string { return idem.Global })(pay)

	const rounds = 20
	caught := func(handler http.Handler) (failed int) {
		for round := range rounds {
			failures := judge(t, idemtest.Case[idemtest.Response]{
				Send: idemtest.HTTP(handler, func() *http.Request {
					r := httptest.NewRequest(http.MethodPost, "/", nil)
					r.Header.Set(idemhttp.KeyHeader, fmt.Sprint(round))
					return r
				}),
				Effects: func(context.Context) (int, error) { return pgtest.Count(t, pool, `SELECT count(*) FROM ledger`), nil },
			})
			if failures != "" {
				failed++
			}
		}
		return failed
	}
	racyFailed, guardedFailed := caught(racy), caught(guarded)
	t.Logf("of %d rounds, the racy guard failed %d and idemhttp %d", rounds, racyFailed, guardedFailed)
	if racyFailed == 0 || guardedFailed != 0 {
		t.Error("want the racy guard to fail some rounds, and idemhttp none")
	}
}

func TestVerdicts(t *testing.T) {
	const late = 5 // after 4 copies
	for name, c := range map[string]struct {
		send func(nth int64) (effect bool, answer int64, err error)
		want string
	}{
		"once":           {func(n int64) (bool, int64, error) { return n == 1, 7, nil }, ""},
		"never":          {func(int64) (bool, int64, error) { return false, 7, nil }, "had 0 effects"},
		"again later":    {func(n int64) (bool, int64, error) { return n == 1 || n == late, 7, nil }, "had 2 effects"},
		"answers differ": {func(n int64) (bool, int64, error) { return n == 1, n, nil }, "answers disagree"},
		"a copy waits":   {failAt(2, idem.ErrInFlight), ""},
		"a copy fails":   {failAt(2, errors.New("boom")), "failed: boom"},
		"retry waits":    {failAt(late, idem.ErrUnknown), ""},
		"retry fails":    {failAt(late, errors.New("boom")), "late retry got no answer"},
	} {
		var sent, effects atomic.Int64
		got := judge(t, idemtest.Case[int64]{
			Copies: late - 1,
			Send: func(context.Context) (int64, error) {
				effect, answer, err := c.send(sent.Add(1))
				if effect {
					effects.Add(1)
				}
				return answer, err
			},
			Effects: func(context.Context) (int, error) { return int(effects.Load()), nil },
		})
		if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func failAt(nth int64, err error) func(int64) (bool, int64, error) {
	return func(n int64) (bool, int64, error) {
		if n == nth {
			return false, 0, err
		}
		return n == 1, 7, nil
	}
}
