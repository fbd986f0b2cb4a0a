package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemhttp"
)

const schema = `
CREATE TABLE accounts (id integer PRIMARY KEY, balance bigint NOT NULL);
INSERT INTO accounts SELECT n, 0 FROM generate_series(0, 999) n;
CREATE TABLE ledger (id bigserial PRIMARY KEY, account integer NOT NULL, amount bigint NOT NULL);
CREATE TABLE lock_rows (
    scope text, key text, request bytea NOT NULL, locked_at timestamptz, response bytea, PRIMARY KEY (scope, key));`

const scope = "merchant-1"

type transfer struct {
	Account int
	Amount  int64
}

type receipt struct{ Entry, Balance int64 }

type rowQuerier interface {
	QueryRow(context.Context, string, ...any) pgx.Row
}

// credit is the work. It is one statement, the case least kind to a guard.
func credit(ctx context.Context, db rowQuerier, req transfer) (r receipt, err error) {
	err = db.QueryRow(ctx, `
		WITH account AS (UPDATE accounts SET balance = balance + $2 WHERE id = $1 RETURNING balance)
		INSERT INTO ledger (account, amount) VALUES ($1, $2) RETURNING id, (SELECT balance FROM account)`,
		req.Account, req.Amount).Scan(&r.Entry, &r.Balance)
	return r, err
}

// A design is one way to serve a transfer.
type design func(ctx context.Context, key string, req transfer) (receipt, error)

func unguarded(pool *pgxpool.Pool) design {
	return func(ctx context.Context, _ string, req transfer) (r receipt, err error) {
		err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			r, err = credit(ctx, tx, req)
			return err
		})
		return r, err
	}
}

func guarded(guard *idem.Guard) design {
	return func(ctx context.Context, key string, req transfer) (receipt, error) {
		r, _, err := idem.Do(ctx, guard, "transfer", idem.Key{Scope: scope, ID: key}, req,
			func(ctx context.Context, tx pgx.Tx, req transfer) (receipt, error) { return credit(ctx, tx, req) })
		return r, err
	}
}

// lockRow is the baseline. One transaction finds the key's row or inserts it
// locked; a second does the work, stores the response and unlocks. That is 8
// round trips for a first call, and 3 for a replay.
func lockRow(pool *pgxpool.Pool) design {
	return func(ctx context.Context, key string, req transfer) (r receipt, err error) {
		request, _ := json.Marshal(req)
		var response []byte
		err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			var stored []byte
			err := tx.QueryRow(ctx, `SELECT request, response FROM lock_rows WHERE scope = $1 AND key = $2`, scope, key).Scan(&stored, &response)
			if errors.Is(err, pgx.ErrNoRows) {
				_, err = tx.Exec(ctx, `INSERT INTO lock_rows VALUES ($1, $2, $3, now())`, scope, key, request)
			} else if err == nil && (response == nil || !bytes.Equal(stored, request)) {
				err = errors.New("the key is locked, or was used for another request")
			}
			return err
		})
		if err != nil {
			return r, err
		}
		if response != nil {
			return r, json.Unmarshal(response, &r)
		}
		err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			if r, err = credit(ctx, tx, req); err != nil {
				return err
			}
			response, _ = json.Marshal(r)
			_, err = tx.Exec(ctx, `UPDATE lock_rows SET response = $3, locked_at = NULL WHERE scope = $1 AND key = $2`, scope, key, response)
			return err
		})
		return r, err
	}
}

// handler serves a design as JSON.
func handler(serve design) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req transfer
		err := json.NewDecoder(r.Body).Decode(&req)
		var res receipt
		if err == nil {
			res, err = serve(r.Context(), "", req)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(res)
	}
}

func guardedHandler(guard *idem.Guard, pool *pgxpool.Pool) http.Handler {
	once := idemhttp.Require(guard, func(*http.Request) string { return scope })
	return once(handler(func(ctx context.Context, _ string, req transfer) (receipt, error) {
		return credit(ctx, idem.DB(pool), req)
	}))
}

// overHTTP reaches h through a real server on loopback.
func overHTTP(b *testing.B, h http.Handler) design {
	server := httptest.NewServer(h)
	b.Cleanup(server.Close)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: *clients}}
	return func(ctx context.Context, key string, req transfer) (r receipt, err error) {
		body, _ := json.Marshal(req)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, bytes.NewReader(body))
		if err != nil {
			return r, err
		}
		request.Header.Set(idemhttp.KeyHeader, key)
		response, err := client.Do(request)
		if err != nil {
			return r, err
		}
		defer func() { _ = response.Body.Close() }()
		if body, err = io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
			return r, errors.Join(err, fmt.Errorf("%s: %s", response.Status, body))
		}
		return r, json.Unmarshal(body, &r)
	}
}
