// Package api is the service's HTTP interface. This file is common to both forms of the service; the build tag "fixed"
// swaps faulty.go for fixed.go.
package api

import (
	"context"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/idemlint/idemlint/examples/payments/bank"
	"github.com/idemlint/idemlint/examples/payments/ledger"
)

type server struct {
	db   ledger.DB
	bank *bank.Client
}

func (s *server) balance(w http.ResponseWriter, r *http.Request) {
	balance, err := ledger.Balance(r.Context(), s.db, r.PathValue("wallet"))
	answer(w, balance, err)
}

// deposit is safe as it stands: the insert claims the event, in the transaction that credits the wallet.
func (s *server) deposit(w http.ResponseWriter, r *http.Request) {
	var event depositEvent
	if !decode(w, r, &event) {
		return
	}
	ctx := r.Context()
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `INSERT INTO deposits (event_id) VALUES ($1) ON CONFLICT DO NOTHING`, event.EventID)
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		return ledger.Post(ctx, tx, event.Wallet, event.Amount, "deposit")
	})
	answer(w, "received", err)
}

// transfer has no guard of its own, so all depends on how its route is mounted.
func (s *server) transfer(w http.ResponseWriter, r *http.Request) {
	var req transferRequest
	if !decode(w, r, &req) {
		return
	}
	ctx := r.Context()
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		if err := ledger.Post(ctx, tx, req.Wallet, -req.Amount, "transfer"); err != nil {
			return err
		}
		return ledger.Post(ctx, tx, req.To, req.Amount, "transfer")
	})
	answer(w, "transferred", err)
}

func recordPayment(ctx context.Context, tx pgx.Tx, req paymentRequest) (int64, error) {
	var id int64
	err := tx.QueryRow(ctx, `INSERT INTO payments (external_id, wallet, amount) VALUES ($1, $2, $3) RETURNING id`,
		req.ExternalID, req.Wallet, req.Amount).Scan(&id)
	if err != nil {
		return 0, err
	}
	return id, ledger.Post(ctx, tx, req.Wallet, -req.Amount, "payment")
}

func (s *server) markPayoutPaid(ctx context.Context, id int64) error {
	_, err := s.db.Exec(ctx, `UPDATE payouts SET status = 'paid' WHERE id = $1`, id)
	return err
}

func (s *server) refundPayout(ctx context.Context, id int64, req payoutRequest) error {
	return pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE payouts SET status = 'failed' WHERE id = $1`, id); err != nil {
			return err
		}
		return ledger.Post(ctx, tx, req.Wallet, req.Amount, "payout refund")
	})
}
