// Package soak sends duplicated calls to several processes while workers,
// connections and the server fail, and then counts the effects.
package soak

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
)

var (
	callCount = flag.Int("calls", 3000, "how many calls the soak sends, retries aside")
	seed      = flag.Uint64("seed", 1, "seed of the soak's calls and faults")
)

const (
	clientCount   = 24
	callsPerFault = 150
)

func TestSoak(t *testing.T) {
	c, violations := soak(t, *callCount, routeDo, routeDo, routeHTTP, routeCall)
	for _, violation := range violations[:min(len(violations), 10)] {
		t.Error(violation)
	}
	archived := pgtest.Count(t, c.pool, `SELECT count(*) FROM idem_archive`)
	t.Logf("%d workers killed, %d backends terminated, %d server crashes, %d commit replies cut, %d keys archived",
		c.kills, c.terminations, c.crashes, c.proxy.Cuts(), archived)
	if min(c.kills, c.terminations, c.crashes, c.proxy.Cuts(), archived) == 0 {
		t.Error("one kind of fault never happened")
	}
}

func TestSoakCatchesReadDecideActRecord(t *testing.T) {
	if _, violations := soak(t, 900, routeRacy); len(violations) == 0 {
		t.Error("the soak passed a guard that races")
	}
}

type call struct{ route, key string }

// schedule sends each key 1 to 7 times. Most copies are neighbours, so that
// they overlap, and the rest come up to 3,000 calls later.
func schedule(random *rand.Rand, count int, routes []string) []call {
	calls := make([]call, 0, count)
	for key := 0; len(calls) < count; key++ {
		next := call{route: routes[random.IntN(len(routes))], key: fmt.Sprint(key)}
		calls = append(calls, slices.Repeat([]call{next}, min(1+random.IntN(7), count-len(calls)))...)
	}
	for i := range calls {
		if random.IntN(8) == 0 {
			j := i + random.IntN(min(3000, count-i))
			calls[i], calls[j] = calls[j], calls[i]
		}
	}
	return calls
}

// A history is what the clients were told.
type history struct {
	sync.Mutex
	answers    map[string][]string
	unanswered []call
	retries    int
	lastError  error
}

func soak(t *testing.T, count int, routes ...string) (c *cluster, violations []string) {
	random := rand.New(rand.NewPCG(*seed, 0))
	c = startCluster(t)
	h := &history{answers: map[string][]string{}}

	h.deliver(c, schedule(random, count, routes), func(sent int) {
		if sent%callsPerFault == callsPerFault/2 {
			c.injectFault(sent/callsPerFault, random)
		}
	})
	resolved := 0
	for giveUp := time.Now().Add(2 * time.Minute); len(h.unanswered) > 0; {
		if time.Now().After(giveUp) {
			t.Fatalf("%d calls were never answered: %v", len(h.unanswered), h.lastError)
		}
		time.Sleep(100 * time.Millisecond)
		resolved += c.resolveUnknown()
		again := h.unanswered
		h.unanswered = nil
		h.deliver(c, again, func(int) {})
	}

	effects := c.effects()
	for key, answers := range h.answers {
		if distinct := slices.Compact(answers); len(effects[key]) != 1 || !slices.Equal(distinct, effects[key]) {
			violations = append(violations, fmt.Sprintf("key %s had the effects %v and the answers %v", key, effects[key], distinct))
		}
	}
	t.Logf("seed %d: %d calls on %d keys, %d retries, %d unknown keys resolved, %d violations",
		*seed, count, len(h.answers), h.retries, resolved, len(violations))
	return c, violations
}

// deliver tries each call a few times, and returns when none is under way.
func (h *history) deliver(c *cluster, calls []call, before func(sent int)) {
	queue := make(chan call)
	var clients sync.WaitGroup
	defer clients.Wait()
	defer close(queue)
	for range clientCount {
		clients.Go(func() {
			for call := range queue {
				h.try(c, call)
			}
		})
	}
	for sent, call := range calls {
		before(sent)
		queue <- call
	}
}

func (h *history) try(c *cluster, call call) {
	answer, err := c.send(call)
	retries := 0
	for ; err != nil && retries < 3; retries++ {
		time.Sleep(5 * time.Millisecond << retries)
		answer, err = c.send(call)
	}
	h.Lock()
	defer h.Unlock()
	h.retries += retries
	if err != nil {
		h.unanswered, h.lastError = append(h.unanswered, call), err
		return
	}
	h.answers[call.key] = append(h.answers[call.key], answer)
}

// resolveUnknown is the operator, who asks the provider what it received.
// Only Call may leave a key unknown.
func (c *cluster) resolveUnknown() int {
	guard, err := idem.New(c.pool, guardConfig)
	must(c.t, err)
	entries, err := guard.List(c.t.Context(), idem.Unknown, 1<<30)
	must(c.t, err)
	effects := c.effects()
	for _, entry := range entries {
		resolution := idem.NeverHappened()
		if sent := effects[entry.Key.ID]; len(sent) > 0 {
			resolution = idem.Happened(sent[0])
		}
		must(c.t, guard.Resolve(c.t.Context(), routeCall, entry.Key, resolution))
	}
	return len(entries)
}

// effects holds, for each key, the answer of every run that took effect.
func (c *cluster) effects() map[string][]string {
	rows, _ := c.pool.Query(c.t.Context(), `SELECT key || ' ' || id FROM ledger`)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(c.t, err)
	sent, err := os.ReadFile(c.provider.Name())
	must(c.t, err)

	effects := map[string][]string{}
	for _, line := range slices.AppendSeq(lines, strings.Lines(string(sent))) {
		key, answer, _ := strings.Cut(strings.TrimSpace(line), " ")
		effects[key] = append(effects[key], answer)
	}
	return effects
}
