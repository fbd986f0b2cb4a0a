//go:build fixed

package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/examples/payments/bank"
	"github.com/idemlint/idemlint/examples/payments/ledger"
	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemhttp"
)

type guardedServer struct {
	server
	guard *idem.Guard
}

// New returns the fixed service.
func New(ctx context.Context, pool *pgxpool.Pool, payer *bank.Client) (http.Handler, error) {
	guard, err := idem.New(pool, idem.Config{})
	if err != nil {
		return nil, err
	}
	if err := guard.Migrate(ctx); err != nil {
		return nil, err
	}
	// idem.DB puts the handlers' queries in the guard's transaction, where there is one.
	s := &guardedServer{server{db: idem.DB(pool), bank: payer}, guard}
	// The gateway in front of the service names the caller.
	once := idemhttp.Require(guard, func(r *http.Request) string { return r.Header.Get("X-Caller") })
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/wallets/{wallet}", s.balance)
	mux.HandleFunc("POST /v1/payments", s.pay)
	mux.Handle("POST /v1/transfers", once(http.HandlerFunc(s.transfer)))
	mux.HandleFunc("POST /v1/vouchers/{code}/redeem", s.redeem)
	mux.HandleFunc("POST /v1/payouts", s.payOut)
	mux.HandleFunc("POST /webhooks/deposits", s.deposit)
	mux.Handle("POST /support/credits", once(http.HandlerFunc(s.credit)))
	return mux, nil
}

// pay claims the external id, and gives duplicates the first payment's id.
func (s *guardedServer) pay(w http.ResponseWriter, r *http.Request) {
	var req paymentRequest
	if !decode(w, r, &req) {
		return
	}
	key := idem.Key{Scope: idem.Global, ID: req.ExternalID}
	id, _, err := idem.Do(r.Context(), s.guard, "payment", key, req, recordPayment)
	switch {
	case errors.Is(err, idem.ErrInFlight):
		http.Error(w, "this payment is under way; ask again", http.StatusConflict)
	case errors.Is(err, idem.ErrMismatch):
		http.Error(w, "another payment has this external_id", http.StatusUnprocessableEntity)
	default:
		answer(w, id, err)
	}
}

// redeem tests and spends the voucher in one statement, which only one request can win.
func (s *server) redeem(w http.ResponseWriter, r *http.Request) {
	var req walletRequest
	if !decode(w, r, &req) {
		return
	}
	ctx, code := r.Context(), r.PathValue("code")
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		var amount int64
		err := tx.QueryRow(ctx, `UPDATE vouchers SET redeemed = true WHERE code = $1 AND NOT redeemed RETURNING amount`, code).Scan(&amount)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
		return ledger.Post(ctx, tx, req.Wallet, amount, "voucher")
	})
	answer(w, "spent", err)
}

// payOut claims the caller's reference, gives the bank the same one, and refunds only on a definite refusal.
func (s *server) payOut(w http.ResponseWriter, r *http.Request) {
	var req payoutRequest
	if !decode(w, r, &req) {
		return
	}
	ctx := r.Context()
	var id int64
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `INSERT INTO payouts (reference, wallet, amount) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING id`,
			req.Reference, req.Wallet, req.Amount).Scan(&id)
		if err != nil {
			return err
		}
		return ledger.Post(ctx, tx, req.Wallet, -req.Amount, "payout")
	})
	if errors.Is(err, pgx.ErrNoRows) {
		answer(w, "accepted", nil)
		return
	}
	if err != nil {
		answer(w, "", err)
		return
	}
	switch err := s.bank.Send(ctx, req.Reference, req.IBAN, req.Amount); {
	case err == nil:
		answer(w, "accepted", s.markPayoutPaid(ctx, id))
	case errors.Is(err, bank.ErrDeclined):
		answer(w, "accepted", s.refundPayout(ctx, id, req))
	default:
		// The bank may have paid. The payout stays pending until it is matched with the bank's statement.
		answer(w, "accepted", nil)
	}
}

// credit is required by its marker, in place of a line in the policy.
//
//idemlint:idempotent
func (s *server) credit(w http.ResponseWriter, r *http.Request) {
	var req amountRequest
	if decode(w, r, &req) {
		answer(w, "credited", ledger.Post(r.Context(), s.db, req.Wallet, req.Amount, "goodwill"))
	}
}
