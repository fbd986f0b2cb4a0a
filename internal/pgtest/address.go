package pgtest

import (
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
)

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
