package payment_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/examples/payment"
	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemtest"
)

func TestPayment(t *testing.T) {
	pool := pgtest.Pool(t, idem.Schema, payment.Schema, `INSERT INTO accounts VALUES ('m1', 1000)`)
	guard, err := idem.New(pool, idem.Config{})
	if err != nil {
		t.Fatal(err)
	}
	routes := payment.Routes(guard, pool, func(*http.Request) string { return "m1" })
	pay := func(key, body string) func(context.Context) (idemtest.Response, error) {
		return idemtest.HTTP(routes, func() *http.Request {
			r := httptest.NewRequest(http.MethodPost, "/v1/payments", strings.NewReader(body))
			r.Header.Set("Idempotency-Key", key)
			return r
		})
	}

	idemtest.Once(t, idemtest.Case[idemtest.Response]{
		Send: pay("order-1", `{"amount": 100}`),
		Effects: func(ctx context.Context) (debits int, err error) {
			err = pool.QueryRow(ctx, `SELECT (1000 - balance) / 100 FROM accounts`).Scan(&debits)
			return debits, err
		},
	})

	for _, when := range []string{"before the top-up", "after it"} {
		if got, err := pay("order-2", `{"amount": 5000}`)(t.Context()); err != nil || got.Status != http.StatusPaymentRequired {
			t.Errorf("%s: %+v, %v", when, got, err)
		}
		if _, err := pool.Exec(t.Context(), `UPDATE accounts SET balance = 9000`); err != nil {
			t.Fatal(err)
		}
	}
}
