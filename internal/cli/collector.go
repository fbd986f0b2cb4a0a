package cli

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/idemlint/idemlint/internal/load"
)

// Most of what loading allocates stays in use, so to collect while it goes on is wasted. The heap is left to grow
// to the size that the source will need anyway, and only then by a share of what is live.
const (
	baseHeap          = 176 << 20
	heapPerSourceByte = 80
	maxForeseenHeap   = 3 << 30
	// maxGrowth keeps a heap of gigabytes from doubling between collections.
	maxGrowth = 768 << 20
	// leastLive is what the runtime reckons with where less is live.
	leastLive    = 4 << 20
	tuneInterval = 20 * time.Millisecond
)

// tuneCollector suits the collector to a process that keeps most of what it allocates, unless the user has tuned it.
func tuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	percent := growthPercent(0, 0)
	debug.SetGCPercent(percent)
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for range time.Tick(tuneInterval) {
			metrics.Read(live)
			if now := growthPercent(int64(live[0].Value.Uint64()), load.SourceBytes()); now != percent {
				percent = now
				debug.SetGCPercent(percent)
			}
		}
	}()
}

// growthPercent returns by how much the heap may grow before the next collection.
func growthPercent(live, sourceBytes int64) int {
	live = max(live, leastLive)
	foreseen := min(baseHeap+heapPerSourceByte*sourceBytes, maxForeseenHeap)
	growth := max(foreseen-live, min(live*3/4, maxGrowth), live/4)
	return int(100 * growth / live)
}
