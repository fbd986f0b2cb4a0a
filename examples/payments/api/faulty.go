//go:build !fixed

package api

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/examples/payments/bank"
	"github.com/idemlint/idemlint/examples/payments/ledger"
)

// New returns the faulty service. Each of its handlers passes a test that sends one request.
func New(_ context.Context, pool *pgxpool.Pool, payer *bank.Client) (http.Handler, error) {
	s := &server{db: pool, bank: payer}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/wallets/{wallet}", s.balance)
	mux.HandleFunc("POST /v1/payments", s.pay)
	mux.HandleFunc("POST /v1/transfers", s.transfer)
	mux.HandleFunc("POST /v1/vouchers/{code}/redeem", s.redeem)
	mux.HandleFunc("POST /v1/payouts", s.payOut)
	mux.HandleFunc("POST /webhooks/deposits", s.deposit)
	mux.HandleFunc("POST /support/credits", s.credit)
	return mux, nil
}

// pay looks for the payment first, but the index on external_id is not unique.
func (s *server) pay(w http.ResponseWriter, r *http.Request) {
	var req paymentRequest
	if !decode(w, r, &req) {
		return
	}
	ctx := r.Context()
	var id int64
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `SELECT id FROM payments WHERE external_id = $1`, req.ExternalID).Scan(&id)
		if errors.Is(err, pgx.ErrNoRows) {
			id, err = recordPayment(ctx, tx, req)
		}
		return err
	})
	answer(w, id, err)
}

// redeem tests the voucher in one statement and spends it in another.
func (s *server) redeem(w http.ResponseWriter, r *http.Request) {
	var req walletRequest
	if !decode(w, r, &req) {
		return
	}
	ctx, code := r.Context(), r.PathValue("code")
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		var amount int64
		var redeemed bool
		err := tx.QueryRow(ctx, `SELECT amount, redeemed FROM vouchers WHERE code = $1`, code).Scan(&amount, &redeemed)
		if err != nil || redeemed {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE vouchers SET redeemed = true WHERE code = $1`, code); err != nil {
			return err
		}
		return ledger.Post(ctx, tx, req.Wallet, amount, "voucher")
	})
	answer(w, "spent", err)
}

// payOut gives the bank a new key each time, and takes a time-out for a refusal.
func (s *server) payOut(w http.ResponseWriter, r *http.Request) {
	var req payoutRequest
	if !decode(w, r, &req) {
		return
	}
	ctx := r.Context()
	var id int64
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `INSERT INTO payouts (wallet, amount) VALUES ($1, $2) RETURNING id`, req.Wallet, req.Amount).Scan(&id)
		if err != nil {
			return err
		}
		return ledger.Post(ctx, tx, req.Wallet, -req.Amount, "payout")
	})
	if err != nil {
		answer(w, "", err)
		return
	}
	if err := s.bank.Send(ctx, rand.Text(), req.IBAN, req.Amount); err != nil {
		answer(w, "accepted", s.refundPayout(ctx, id, req))
		return
	}
	answer(w, "accepted", s.markPayoutPaid(ctx, id))
}

// credit came later, and nobody added it to the policy.
func (s *server) credit(w http.ResponseWriter, r *http.Request) {
	var req amountRequest
	if decode(w, r, &req) {
		answer(w, "credited", ledger.Post(r.Context(), s.db, req.Wallet, req.Amount, "goodwill"))
	}
}
