// Package pgtest gives tests a real PostgreSQL: the one in DATABASE_URL, or a
// throwaway server that goes away with the test process. A missing program
// fails the test with the command that installs it; nothing is ever skipped.
package pgtest

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// sharedServer serves every test of the process that has no need to crash it.
// It has to stay reachable: collecting a Server closes its janitor's pipe.
var sharedServer = sync.OnceValues(func() (*Server, error) {
	if serverURL := os.Getenv("DATABASE_URL"); serverURL != "" {
		return &Server{URL: serverURL}, nil
	}
	return startServer("fsync=off")
})

// URL creates an empty database for the length of the test, and returns its
// URL. The role in DATABASE_URL, if that is set, needs CREATEDB.
func URL(t testing.TB) string {
	t.Helper()
	server, err := sharedServer()
	check(t, err)
	serverURL := server.URL
	name := "test_" + strings.ToLower(rand.Text())
	databaseURL := parseURL(t, serverURL)
	databaseURL.Path = "/" + name
	check(t, execOnce(serverURL, "CREATE DATABASE "+name))
	t.Cleanup(func() { check(t, execOnce(serverURL, "DROP DATABASE "+name+" WITH (FORCE)")) })
	return databaseURL.String()
}

// Pool is a pool on a new database, in which the given SQL has been run.
func Pool(t testing.TB, setup ...string) *pgxpool.Pool {
	t.Helper()
	return prepared(t, URL(t), setup)
}

// ProxiedPool is like [Pool], with a [Proxy] between the pool and its database.
func ProxiedPool(t testing.TB, setup ...string) (*pgxpool.Pool, *Proxy) {
	t.Helper()
	proxy := NewProxy(t, URL(t))
	return prepared(t, proxy.URL, setup), proxy
}

func prepared(t testing.TB, databaseURL string, setup []string) *pgxpool.Pool {
	t.Helper()
	pool := Connect(t, databaseURL)
	for _, sql := range setup {
		_, err := pool.Exec(t.Context(), sql)
		check(t, err)
	}
	return pool
}

// Connect opens a pool of 8 connections, which closes with the test.
func Connect(t testing.TB, databaseURL string, adjust ...func(*pgxpool.Config)) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(databaseURL)
	check(t, err)
	config.MaxConns = 8
	for _, change := range adjust {
		change(config)
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	check(t, err)
	t.Cleanup(pool.Close)
	return pool
}

// Count returns the one number that a query selects.
func Count(t testing.TB, pool *pgxpool.Pool, sql string, args ...any) (count int) {
	t.Helper()
	check(t, pool.QueryRow(t.Context(), sql, args...).Scan(&count))
	return count
}

func execOnce(serverURL, sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, serverURL)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, sql)
	return err
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
}
