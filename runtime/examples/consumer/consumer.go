// Package consumer credits deposits from a queue that delivers at least once,
// and shows what to tell the broker after each of the guard's answers.
package consumer

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/idemlint/idemlint/runtime/idem"
)

// Schema is the example's table.
const Schema = `CREATE TABLE wallets (id text PRIMARY KEY, balance bigint NOT NULL, closed boolean NOT NULL DEFAULT false)`

// A Verdict is what to do with a delivery.
type Verdict string

// The verdicts.
const (
	Acknowledge Verdict = "acknowledge"
	Retry       Verdict = "retry" // with the broker's back-off
	DeadLetter  Verdict = "dead-letter"
)

// A Deposit is the message. The producer chooses EventID: a broker's own
// delivery id would change when the producer sends again.
type Deposit struct {
	EventID string
	Wallet  string
	Amount  int64
}

// Handle processes one delivery. The error is for the log.
func Handle(ctx context.Context, guard *idem.Guard, body []byte) (Verdict, error) {
	var deposit Deposit
	if err := json.Unmarshal(body, &deposit); err != nil {
		return DeadLetter, err
	}
	_, _, err := idem.Do(ctx, guard, "deposit", idem.Key{Scope: idem.Global, ID: deposit.EventID}, deposit, credit)
	return verdictFor(err), err
}

func credit(ctx context.Context, tx pgx.Tx, deposit Deposit) (balance int64, err error) {
	var closed bool
	err = tx.QueryRow(ctx, `UPDATE wallets SET balance = balance + $2 WHERE id = $1 RETURNING balance, closed`,
		deposit.Wallet, deposit.Amount).Scan(&balance, &closed)
	if closed {
		return 0, idem.Reject("wallet_closed", "the wallet takes no deposits")
	}
	return balance, err // a missing wallet may yet be created, so that is a plain failure
}

func verdictFor(err error) Verdict {
	_, rejected := errors.AsType[*idem.Rejection](err)
	switch {
	case err == nil, rejected, errors.Is(err, idem.ErrExpired):
		return Acknowledge // decided, now or earlier
	case errors.Is(err, idem.ErrDead), errors.Is(err, idem.ErrMismatch), errors.Is(err, idem.ErrNoKey), errors.Is(err, idem.ErrBadKey):
		return DeadLetter // no redelivery can help
	default:
		// A failure, ErrTryLater, ErrUnknown or ErrInFlight. The last is no
		// reason to acknowledge: the run in progress can still roll back.
		return Retry
	}
}
