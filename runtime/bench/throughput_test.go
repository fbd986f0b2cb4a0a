// Package bench compares the guard's throughput with no guard, and with a
// lock-row design, on a durable PostgreSQL of its own.
package bench

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idem"
)

var (
	storedKeys = flag.Int("keys", 0, "finished keys to store before measuring")
	clients    = flag.Int("clients", 16, "concurrent clients, and connections")
)

const callsPerClient = 40

// A contestant is a design, sent either fresh keys or those of its last turn.
type contestant struct {
	name, baseline string
	serve          design
	replay         bool
}

// BenchmarkThroughput gives every design a short turn in each iteration, so that
// other load on the machine falls on all alike. It reports the median of the
// iterations' ratios.
func BenchmarkThroughput(b *testing.B) {
	url := setUp(b)
	for _, delay := range []time.Duration{time.Millisecond, 0} {
		b.Run(fmt.Sprint("delay=", delay), func(b *testing.B) {
			wire := &pgtest.Wire{Delay: delay}
			pool := pgtest.Connect(b, url, wire.Attach, func(c *pgxpool.Config) { c.MaxConns = int32(*clients) })
			guard := newGuard(b, pool)
			do, lock, viaHTTP := guarded(guard), lockRow(pool), overHTTP(b, guardedHandler(guard, pool))
			compare(b, []contestant{
				{name: "lockrow", baseline: "bare", serve: lock},
				{name: "lockrow-replay", baseline: "bare", serve: lock, replay: true},
				{name: "bare", serve: unguarded(pool)},
				{name: "do", baseline: "bare", serve: do},
				{name: "do-replay", baseline: "bare", serve: do, replay: true},
				{name: "barehttp", serve: overHTTP(b, handler(unguarded(pool)))},
				{name: "http", baseline: "barehttp", serve: viaHTTP},
				{name: "http-replay", baseline: "barehttp", serve: viaHTTP, replay: true},
			})
			b.ReportMetric(wire.MeanDelay().Seconds()*1000, "delay-ms")
		})
	}
}

func compare(b *testing.B, contestants []contestant) {
	samples := map[string][]float64{}
	round := func() {
		rates := map[string]float64{}
		var keys []string
		for _, c := range contestants {
			if !c.replay {
				keys = freshKeys()
			}
			rates[c.name] = turn(b, c.serve, keys)
		}
		for _, c := range contestants {
			if c.baseline == "" {
				samples[c.name+"/s"] = append(samples[c.name+"/s"], rates[c.name])
				continue
			}
			unit := c.name + "/" + c.baseline
			samples[unit] = append(samples[unit], rates[c.name]/rates[c.baseline])
		}
		samples["do/lockrow"] = append(samples["do/lockrow"], rates["do"]/rates["lockrow"])
	}
	round() // opens the connections and prepares the statements
	clear(samples)
	for b.Loop() {
		round()
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range samples {
		b.ReportMetric(median(values), unit)
	}
}

// turn sends each key once, and returns calls a second.
func turn(b *testing.B, serve design, keys []string) float64 {
	var running sync.WaitGroup
	start := time.Now()
	for client := range *clients {
		running.Go(func() {
			for i := client; i < len(keys); i += *clients {
				if r, err := serve(b.Context(), keys[i], transfer{Account: i % 1000, Amount: 100}); err != nil || r.Entry == 0 {
					b.Errorf("got %+v, %v", r, err)
					return
				}
			}
		})
	}
	running.Wait()
	return float64(len(keys)) / time.Since(start).Seconds()
}

// BenchmarkStorm times unrelated calls on a pool of 4, first with one slow call
// under way, then with 1,000 duplicates of it waiting in another guard.
func BenchmarkStorm(b *testing.B) {
	pool := pgtest.Connect(b, setUp(b), func(c *pgxpool.Config) { c.MaxConns = 4 })
	first, second := newGuard(b, pool), newGuard(b, pool)
	var calm, storm []float64
	timeCalls := func(milliseconds *[]float64) {
		for _, key := range freshKeys()[:callsPerClient] {
			start := time.Now()
			_, err := guarded(second)(b.Context(), key, transfer{Amount: 1})
			must(b, err)
			*milliseconds = append(*milliseconds, time.Since(start).Seconds()*1000)
		}
	}
	for b.Loop() {
		key := idem.Key{Scope: scope, ID: rand.Text()}
		started, finish := make(chan struct{}), make(chan struct{})
		var callers sync.WaitGroup
		slowCall := func(guard *idem.Guard) {
			if _, _, err := idem.Do(b.Context(), guard, "slow", key, 0, func(context.Context, pgx.Tx, int) (int, error) {
				close(started)
				<-finish
				return 1, nil
			}); err != nil {
				b.Error(err)
			}
		}
		callers.Go(func() { slowCall(first) })
		<-started
		timeCalls(&calm)
		for range 1000 {
			callers.Go(func() { slowCall(second) })
		}
		timeCalls(&storm)
		close(finish)
		callers.Wait()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(calm), "calm-median-ms")
	b.ReportMetric(median(storm), "storm-median-ms")
	b.ReportMetric(slices.Max(calm), "calm-max-ms")
	b.ReportMetric(slices.Max(storm), "storm-max-ms")
}

func setUp(b *testing.B) (url string) {
	url = pgtest.Start(b).URL
	pool := pgtest.Connect(b, url)
	statements := []string{idem.Schema + schema}
	if *storedKeys > 0 {
		statements = append(statements, fmt.Sprintf(`
			INSERT INTO idem_keys (id, run, claimed_at, attempts, state, operation, scope, key, fingerprint, outcome)
			SELECT id, 1, now(), 0, 'done', 'transfer', 'merchant-1', id, sha256(uuid_send(id)), '{"Entry":1234567,"Balance":1234500}'
			FROM (SELECT gen_random_uuid() AS id FROM generate_series(1, %d) ORDER BY 1) ids`, *storedKeys),
			"VACUUM ANALYZE idem_keys", "CHECKPOINT")
	}
	for _, sql := range statements {
		_, err := pool.Exec(b.Context(), sql)
		must(b, err)
	}
	if *storedKeys > 0 {
		b.Logf("%d bytes a key, with indexes", pgtest.Count(b, pool, `SELECT pg_total_relation_size('idem_keys')`) / *storedKeys)
	}
	return url
}

func newGuard(b *testing.B, pool *pgxpool.Pool) *idem.Guard {
	guard, err := idem.New(pool, idem.Config{})
	must(b, err)
	return guard
}

func freshKeys() []string {
	keys := make([]string, *clients*callsPerClient)
	for i := range keys {
		keys[i] = rand.Text()
	}
	return keys
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
