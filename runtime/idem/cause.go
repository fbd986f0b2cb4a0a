package idem

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// What a failure says about the request, and about the statement that met it.

// SQLSTATE codes.
const (
	serializationFailure = "40001"
	deadlockDetected     = "40P01"
	noSuchSavepoint      = "3B001"
	undefinedTable       = "42P01"
)

func hasCode(err error, codes ...string) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, pgErr.Code)
}

// refusedByServer tells a statement that PostgreSQL turned down from one whose
// fate went with the connection. PgBouncer reports a lost server in class 08.
func refusedByServer(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.SeverityUnlocalized == "ERROR" && !strings.HasPrefix(pgErr.Code, "08")
}

// isTransient reports whether err says nothing against the request itself.
func isTransient(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, context.Canceled) || errors.Is(err, ErrTryLater) ||
		hasCode(err, serializationFailure, deadlockDetected)
}

// claimError explains a failure that came before any work ran.
func claimError(ctx context.Context, err error) error {
	switch {
	case hasCode(err, undefinedTable):
		return fmt.Errorf("idem: the guard's tables are missing; run Guard.Migrate or apply idem.Schema: %w", err)
	case isTransient(ctx, err) || !refusedByServer(err):
		return mark(ErrTryLater, err)
	}
	return fmt.Errorf("idem: claiming the key: %w", err)
}
