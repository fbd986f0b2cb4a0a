package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/idemlint/idemlint/internal/load"
)

// Most of what loading allocates stays in use, so to collect while it goes on is wasted. The heap is left to grow
// to the size that the source will need anyway, and only then by a share of what is live.
const (
	baseHeap          = 172 << 20
	heapPerSourceByte = 96
	maxForeseenHeap   = 3 << 30
	// maxGrowth keeps a heap of gigabytes from doubling between collections.
	maxGrowth = 896 << 20
	// leastHugeHeap is where huge pages save more than it can take a busy or virtual machine to find them.
	leastHugeHeap = 1 << 30
	// leastLive is what the runtime reckons with where less is live.
	leastLive    = 4 << 20
	tuneInterval = 10 * time.Millisecond
)

// collector decides when garbage is collected.
type collector struct {
	mu       sync.Mutex
	foreseen int64 // the size of heap that the source will need
	percent  int
	// cycles counts the collections, and allocated is how much had been allocated by the end of the last.
	cycles, allocated int64
}

// tuneCollector suits the collector to a process that keeps most of what it allocates, unless the user has tuned it.
func tuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	c := &collector{foreseen: baseHeap}
	c.tune()
	load.Foresee = c.foresee
	go func() {
		for range time.Tick(tuneInterval) {
			c.tune()
		}
	}()
}

func (c *collector) foresee(sourceBytes int64) {
	defer c.tune()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.foreseen = min(baseHeap+heapPerSourceByte*sourceBytes, maxForeseenHeap)
	if c.foreseen >= leastHugeHeap {
		c.set(-1) // or else the reservation itself would start a collection
		reserveHugePages(c.foreseen + maxGrowth)
	}
}

func (c *collector) tune() {
	c.mu.Lock()
	defer c.mu.Unlock()
	live, cycles, allocated := metric("/gc/heap/live:bytes"), metric("/gc/cycles/total:gc-cycles"), metric("/gc/heap/allocs:bytes")
	if cycles != c.cycles {
		c.cycles, c.allocated = cycles, allocated
	}
	c.set(growthPercent(live, allocated-c.allocated, c.foreseen))
}

func (c *collector) set(percent int) {
	if percent != c.percent {
		c.percent = percent
		debug.SetGCPercent(percent)
	}
}

func metric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// growthPercent returns the runtime's setting for a heap that has grown so much since the last collection.
//
// To keep pauses short, the runtime starts well before its goal, and keeps all that is allocated while it marks. Each
// collection then frees far less, at the same cost. So the goal is held out of reach until the heap is full, and then
// put so far behind that the program must help to mark before it allocates more.
func growthPercent(live, grown, foreseen int64) int {
	live = max(live, leastLive)
	room := max(foreseen-live, min(live*3/4, maxGrowth), live/4)
	if grown < room {
		return int(100 * (room * 3 / 2) / live)
	}
	goal := (live + room) * 9 / 10 // the runtime lets the heap pass its goal by a tenth
	return int(100 * (goal - live) / live)
}
