package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemhttp"
)

// The test binary is also the worker. It inherits these two files.
const (
	workerURLVariable = "IDEM_SOAK_WORKER_URL"
	listenerFD        = 3
	providerFD        = 4 // the provider's log: it outlives a crash of either side
)

const workerSchema = `
CREATE TABLE ledger (id bigserial, key text);
CREATE TABLE seen_keys (key text PRIMARY KEY, answer text)`

// Each route is one way of guarding the work.
const (
	routeDo   = "do"
	routeHTTP = "http"
	routeCall = "call"
	routeRacy = "racy"
)

// Keys are archived while their duplicates are still arriving.
var guardConfig = idem.Config{
	Wait: 200 * time.Millisecond, Lease: 2 * time.Second, ArchiveAfter: 50 * time.Millisecond,
	Alarm: func(context.Context, idem.Stats) {},
}

func TestMain(m *testing.M) {
	if url := os.Getenv(workerURLVariable); url != "" {
		log.Fatal(serve(url))
	}
	m.Run()
}

type worker struct {
	guard    *idem.Guard
	db       *idem.Database
	provider *os.File
}

func serve(url string) error {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends when the test does
		os.Exit(0)
	}()
	pool, err := pgxpool.New(context.Background(), url+"&pool_max_conns=6&application_name=worker")
	if err != nil {
		return err
	}
	w := worker{db: idem.DB(pool), provider: os.NewFile(providerFD, "provider")}
	if w.guard, err = idem.New(pool, guardConfig); err != nil {
		return err
	}
	listener, err := net.FileListener(os.NewFile(listenerFD, "listener"))
	if err != nil {
		return err
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	go func() {
		for range time.Tick(200 * time.Millisecond) {
			_, _ = w.guard.Sweep(context.Background()) // it meets the same faults as the calls
		}
	}()

	mux := http.NewServeMux()
	mux.Handle("/"+routeDo, respond(w.do))
	mux.Handle("/"+routeCall, respond(w.call))
	mux.Handle("/"+routeRacy, respond(w.readDecideActRecord))
	mux.Handle("/"+routeHTTP, idemhttp.Require(w.guard, func(*http.Request) string { return idem.Global })(respond(w.pay)))
	return http.Serve(listener, mux)
}

func respond(answer func(ctx context.Context, key string) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := answer(r.Context(), r.Header.Get(idemhttp.KeyHeader))
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, body)
	}
}

func globalKey(id string) idem.Key { return idem.Key{Scope: idem.Global, ID: id} }

var errFlaky = errors.New("flaky")

// sometimes leaves time for a fault to land in the middle of the work.
func sometimes() bool {
	time.Sleep(rand.N(2 * time.Millisecond))
	return rand.N(50) == 0
}

// pay answers with its row's id, so that two runs cannot give the same answer.
func (w worker) pay(ctx context.Context, key string) (answer string, err error) {
	err = w.db.QueryRow(ctx, `INSERT INTO ledger (key) VALUES ($1) RETURNING id::text`, key).Scan(&answer)
	if err == nil && sometimes() {
		err = errFlaky
	}
	return answer, err
}

func (w worker) do(ctx context.Context, key string) (string, error) {
	answer, _, err := idem.Do(ctx, w.guard, routeDo, globalKey(key), key,
		func(ctx context.Context, _ pgx.Tx, key string) (string, error) { return w.pay(ctx, key) })
	return answer, err
}

func (w worker) call(ctx context.Context, key string) (string, error) {
	answer, _, err := idem.Call(ctx, w.guard, routeCall, globalKey(key), key, func(_ context.Context, key string) (string, error) {
		if sometimes() {
			return "", idem.NotSent(errFlaky)
		}
		answer := fmt.Sprint(rand.Int64())
		if _, err := fmt.Fprintln(w.provider, key, answer); err != nil || sometimes() {
			return "", errors.Join(err, context.DeadlineExceeded)
		}
		return answer, nil
	})
	return answer, err
}

// readDecideActRecord is the guard that the soak has to catch. Its work never
// fails on purpose, so only races and faults can give it away.
func (w worker) readDecideActRecord(ctx context.Context, key string) (answer string, err error) {
	err = w.db.QueryRow(ctx, `SELECT answer FROM seen_keys WHERE key = $1`, key).Scan(&answer)
	if !errors.Is(err, pgx.ErrNoRows) {
		return answer, err
	}
	if answer, err = w.pay(ctx, key); err != nil && !errors.Is(err, errFlaky) {
		return "", err
	}
	_, err = w.db.Exec(ctx, `INSERT INTO seen_keys VALUES ($1, $2) ON CONFLICT DO NOTHING`, key, answer)
	return answer, err
}
