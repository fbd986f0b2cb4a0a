package pgtest

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// A Server is a throwaway PostgreSQL.
type Server struct {
	// URL names an empty database, as a superuser.
	URL string

	sandbox *sandbox
	pgCtl   string
	options string
}

// Start gives the test a server of its own, whatever DATABASE_URL says, for
// tests that crash it. A setting has the form "name=value".
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	server, err := startServer(settings...)
	check(t, err)
	t.Cleanup(server.sandbox.close)
	return server
}

func startServer(settings ...string) (*Server, error) {
	initdb, err := findProgram("initdb", "postgresql")
	if err != nil {
		return nil, fmt.Errorf("these tests need PostgreSQL: %w", err)
	}
	s := &Server{pgCtl: filepath.Join(filepath.Dir(initdb), "pg_ctl")}
	if s.sandbox, err = newSandbox(`"$1" stop -D data -m immediate`, s.pgCtl); err != nil {
		return nil, err
	}
	password := rand.Text()
	if err := s.sandbox.write("password", password); err != nil {
		return nil, err
	}
	if err := s.sandbox.run(initdb, "-D", "data", "-U", "postgres", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-sync"); err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	s.URL = loopbackURL("postgres", password, port, "postgres")
	s.options = "-c " + strings.Join(append([]string{
		fmt.Sprint("port=", port), "listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=200",
	}, settings...), " -c ")
	return s, s.control("start")
}

// Crash stops the server with no checkpoint, and returns once it has recovered.
func (s *Server) Crash() error { return s.control("restart", "-m", "immediate") }

func (s *Server) control(args ...string) error {
	return s.sandbox.run(s.pgCtl, append(args, "-w", "-D", "data", "-l", "log", "-o", s.options)...)
}
