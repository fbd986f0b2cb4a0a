package consumer_test

import (
	"testing"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/examples/consumer"
	"github.com/idemlint/idemlint/runtime/idem"
)

func TestVerdicts(t *testing.T) {
	pool, proxy := pgtest.ProxiedPool(t, idem.Schema, consumer.Schema, `INSERT INTO wallets VALUES ('open', 0, false), ('shut', 0, true)`)
	guard, err := idem.New(pool, idem.Config{MaxAttempts: 2, DeadAfter: -1})
	if err != nil {
		t.Fatal(err)
	}
	deliver := func(body string, verdicts ...consumer.Verdict) {
		t.Helper()
		for i, want := range verdicts {
			if got, err := consumer.Handle(t.Context(), guard, []byte(body)); got != want {
				t.Errorf("delivery %d of %s: %s (%v), want %s", i+1, body, got, err, want)
			}
		}
	}

	deliver(`{"EventID": "1", "Wallet": "open", "Amount": 10}`, consumer.Acknowledge, consumer.Acknowledge)
	deliver(`{"EventID": "1", "Wallet": "open", "Amount": 99}`, consumer.DeadLetter)
	deliver(`{"EventID": "2", "Wallet": "shut", "Amount": 10}`, consumer.Acknowledge, consumer.Acknowledge)
	deliver(`{"EventID": "3", "Wallet": "none", "Amount": 10}`, consumer.Retry, consumer.Retry, consumer.DeadLetter)
	deliver(`{"Wallet": "open", "Amount": 10}`, consumer.DeadLetter)
	deliver(`not JSON`, consumer.DeadLetter)
	proxy.CutCommit(1)
	deliver(`{"EventID": "4", "Wallet": "open", "Amount": 5}`, consumer.Retry, consumer.Acknowledge)

	if total := pgtest.Count(t, pool, `SELECT sum(balance)::bigint FROM wallets`); total != 15 {
		t.Errorf("the wallets hold %d, want 15", total)
	}
}
