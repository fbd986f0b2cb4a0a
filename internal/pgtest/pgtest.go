// Package pgtest gives tests a real PostgreSQL: the one in DATABASE_URL, or a
// throwaway server that goes away with the test process. A missing program
// fails the test with the command that installs it; nothing is ever skipped.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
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
	pool := Connect(t, URL(t))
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

func parseURL(t testing.TB, databaseURL string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(databaseURL)
	if err != nil || !strings.HasPrefix(parsed.Scheme, "postgres") {
		t.Fatal("pgtest: DATABASE_URL must have the form postgres://user:password@host:port/database")
	}
	return parsed
}

// loopbackURL is without TLS, so that a Proxy can read the traffic.
func loopbackURL(user, password string, port int, database string) string {
	return fmt.Sprintf("postgres://%s@127.0.0.1:%d/%s?sslmode=disable", url.UserPassword(user, password), port, database)
}

func listen() (net.Listener, int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, 0, err
	}
	return listener, listener.Addr().(*net.TCPAddr).Port, nil
}

func freePort() (int, error) {
	listener, port, err := listen()
	if err != nil {
		return 0, err
	}
	return port, listener.Close()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
}
