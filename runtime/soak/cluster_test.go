package soak

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemhttp"
)

const workerCount = 4

// A cluster is worker processes, the proxy in front of their database, and the
// server behind it.
type cluster struct {
	t        *testing.T
	server   *pgtest.Server
	proxy    *pgtest.Proxy
	pool     *pgxpool.Pool // not through the proxy
	provider *os.File
	workers  [workerCount]process
	client   *http.Client

	kills, terminations, crashes int
}

// A process keeps its socket when it is replaced, as behind a load balancer.
type process struct {
	address string
	socket  *os.File
	cmd     *exec.Cmd
	stdin   io.Closer // kept open for as long as the worker should live
}

func startCluster(t *testing.T) *cluster {
	// The operating system outlives every crash here, so fsync would add only time.
	c := &cluster{t: t, server: pgtest.Start(t, "fsync=off")}
	c.proxy = pgtest.NewProxy(t, c.server.URL)
	c.pool = pgtest.Connect(t, c.server.URL)
	c.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clientCount}}
	_, err := c.pool.Exec(t.Context(), idem.Schema+workerSchema)
	must(t, err)
	c.provider, err = os.OpenFile(filepath.Join(t.TempDir(), "provider"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(t, err)
	t.Cleanup(func() { must(t, c.provider.Close()) })

	for i := range c.workers {
		w := &c.workers[i]
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(t, err)
		w.address = listener.Addr().String()
		w.socket, err = listener.File()
		must(t, err)
		must(t, listener.Close())
		c.start(w)
		t.Cleanup(func() { c.kill(w); must(t, w.socket.Close()) })
	}
	return c
}

func (c *cluster) start(w *process) {
	self, err := os.Executable()
	must(c.t, err)
	w.cmd = exec.Command(self)
	w.cmd.Env = append(os.Environ(), workerURLVariable+"="+c.proxy.URL, "GORACE=halt_on_error=1")
	w.cmd.ExtraFiles = []*os.File{w.socket, c.provider}
	w.cmd.Stderr = os.Stderr
	w.stdin, err = w.cmd.StdinPipe()
	must(c.t, err)
	must(c.t, w.cmd.Start())
}

func (c *cluster) kill(w *process) {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
	if w.cmd.ProcessState.Exited() {
		c.t.Errorf("a worker ended by itself: %v", w.cmd.ProcessState)
	}
}

// injectFault takes the faults in turn, so that the shortest run meets them all.
func (c *cluster) injectFault(turn int, random *rand.Rand) {
	switch {
	case turn%16 == 7:
		must(c.t, c.server.Crash())
		c.pool.Reset()
		c.crashes++
	case turn%3 == 0:
		w := &c.workers[random.IntN(workerCount)]
		c.kill(w)
		c.start(w)
		c.kills++
	case turn%3 == 1:
		c.terminations += pgtest.Count(c.t, c.pool, `
			SELECT count(pg_terminate_backend(pid)) FROM (
				SELECT pid FROM pg_stat_activity WHERE application_name = 'worker' ORDER BY state = 'idle' LIMIT 3) busiest`)
	default:
		c.proxy.CutCommit(1)
	}
}

// send makes one try, on any worker.
func (c *cluster) send(call call) (string, error) {
	url := "http://" + c.workers[rand.N(workerCount)].address + "/" + call.route
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, url, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set(idemhttp.KeyHeader, call.key)
	response, err := c.client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
