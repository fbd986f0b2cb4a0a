package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// ballastBytes is never touched, so it takes no memory. The collector counts it as live, and so lets that much
	// more be allocated between collections: a small module is analysed with hardly one.
	ballastBytes = 96 << 20
	// maxGrowthBytes keeps a heap of gigabytes from doubling between collections.
	maxGrowthBytes   = 768 << 20
	minGrowthPercent = 25
	tuneInterval     = 200 * time.Millisecond
)

// tuneCollector suits the collector to a process that keeps most of what it allocates, unless the user has tuned it.
func tuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	ballast := make([]byte, ballastBytes)
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for range time.Tick(tuneInterval) {
			metrics.Read(live)
			if size := live[0].Value.Uint64(); size > maxGrowthBytes {
				debug.SetGCPercent(max(minGrowthPercent, int(100*maxGrowthBytes/size)))
			}
			runtime.KeepAlive(ballast)
		}
	}()
}
