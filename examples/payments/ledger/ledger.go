// Package ledger records every movement of money. A wallet's balance is the sum of its entries.
package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// DB is a pool or a transaction.
type DB interface {
	Begin(ctx context.Context) (pgx.Tx, error)
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Post adds an amount, in cents, to a wallet. A debit is negative.
func Post(ctx context.Context, db DB, wallet string, amount int64, memo string) error {
	_, err := db.Exec(ctx, `INSERT INTO ledger_entries (wallet, amount, memo) VALUES ($1, $2, $3)`, wallet, amount, memo)
	return err
}

// Balance returns what a wallet holds.
func Balance(ctx context.Context, db DB, wallet string) (int64, error) {
	var balance int64
	err := db.QueryRow(ctx, `SELECT coalesce(sum(amount), 0) FROM ledger_entries WHERE wallet = $1`, wallet).Scan(&balance)
	return balance, err
}
