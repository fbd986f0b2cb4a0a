package pgtest

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// A Proxy relays connections to a database, and can cut one at the worst
// moment: after the server has committed, before the client hears of it.
type Proxy struct {
	// URL goes through the proxy.
	URL string

	untilCut, cuts atomic.Int64
}

// commitReply is the CommandComplete message that answers a COMMIT.
var commitReply = []byte("C\x00\x00\x00\x0bCOMMIT\x00")

// NewProxy relays to databaseURL for the length of the test.
func NewProxy(t testing.TB, databaseURL string) *Proxy {
	t.Helper()
	target, err := pgconn.ParseConfig(databaseURL)
	check(t, err)
	listener, port, err := listen()
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })

	p := &Proxy{URL: loopbackURL(target.User, target.Password, port, target.Database)}
	network, address := pgconn.NetworkAddress(target.Host, target.Port)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, network, address)
		}
	}()
	return p
}

// CutCommit cuts off the reply to the nth COMMIT from now; 1 is the next.
func (p *Proxy) CutCommit(nth int) { p.untilCut.Store(int64(nth)) }

// Cuts is how many replies have been cut off.
func (p *Proxy) Cuts() int { return int(p.cuts.Load()) }

func (p *Proxy) relay(client net.Conn, network, address string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	buffer := make([]byte, 64<<10)
	for {
		n, err := server.Read(buffer)
		if bytes.Contains(buffer[:n], commitReply) && p.untilCut.Add(-1) == 0 {
			p.cuts.Add(1)
			return
		}
		if _, writeErr := client.Write(buffer[:n]); err != nil || writeErr != nil {
			return
		}
	}
}
