package pgtest

import (
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Fewer server connections than a test's pool has, so that one client's
// transactions really do land on different ones.
const pgBouncerConfig = `[databases]
%s = host=%s port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = %s
auth_file = users
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
server_tls_sslmode = prefer
logfile = log
pidfile = pid
`

// PgBouncer starts one in transaction mode in front of a database, for the
// length of the test, and returns the URL that goes through it.
func PgBouncer(t testing.TB, databaseURL string) string {
	t.Helper()
	program, err := findProgram("pgbouncer", "pgbouncer")
	check(t, err)
	target, err := pgconn.ParseConfig(databaseURL)
	check(t, err)
	box, err := newSandbox(`kill -KILL "$(cat pid)"`)
	check(t, err)
	t.Cleanup(box.close)

	port, err := freePort()
	check(t, err)
	auth := "plain"
	if target.Password == "" {
		auth = "trust"
	}
	check(t, box.write("users", fmt.Sprintf("%q %q\n", target.User, target.Password)))
	check(t, box.write("pgbouncer.ini", fmt.Sprintf(pgBouncerConfig, target.Database, target.Host, target.Port, port, auth)))
	check(t, box.run(program, "-d", "pgbouncer.ini"))

	bouncerURL := loopbackURL(target.User, target.Password, port, target.Database)
	for range 200 {
		if err = execOnce(bouncerURL, "SELECT 1"); err == nil {
			break
		}
		time.Sleep(25 * time.Millisecond)
	}
	check(t, err)
	return bouncerURL
}
