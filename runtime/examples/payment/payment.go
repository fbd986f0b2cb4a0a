// Package payment is an HTTP endpoint that debits an account once for each
// Idempotency-Key. Neither its handler nor its SQL knows about the guard.
package payment

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemhttp"
)

// Schema is the example's table.
const Schema = `CREATE TABLE accounts (merchant text PRIMARY KEY, balance bigint NOT NULL)`

// Routes serves POST /v1/payments. Mount it behind authentication, whose
// verdict merchantOf reads.
func Routes(guard *idem.Guard, pool *pgxpool.Pool, merchantOf func(*http.Request) string) http.Handler {
	once := idemhttp.Require(guard, merchantOf)
	mux := http.NewServeMux()
	mux.Handle("POST /v1/payments", once(payments{db: idem.DB(pool), merchantOf: merchantOf}))
	return mux
}

type payments struct {
	db         *idem.Database
	merchantOf func(*http.Request) string
}

func (p payments) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Amount int64 }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Amount <= 0 {
		http.Error(w, "the amount must be a positive number", http.StatusBadRequest)
		return
	}
	var receipt struct {
		Balance int64 `json:"balance"`
	}
	err := p.db.QueryRow(r.Context(),
		`UPDATE accounts SET balance = balance - $2 WHERE merchant = $1 AND balance >= $2 RETURNING balance`,
		p.merchantOf(r), request.Amount).Scan(&receipt.Balance)
	switch {
	case errors.Is(err, pgx.ErrNoRows): // stored: a retry is declined too, whatever the balance is by then
		http.Error(w, "insufficient funds", http.StatusPaymentRequired)
	case err != nil: // rolled back: a retry runs again
		http.Error(w, "the payment failed", http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(receipt)
	}
}
