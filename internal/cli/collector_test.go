package cli

import "testing"

func TestCollectionWaitsUntilTheHeapIsFull(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct{ live, foreseen, full int64 }{
		{leastLive, 300 * mib, 300 * mib},
		{120 * mib, 300 * mib, 300 * mib},
		{400 * mib, 300 * mib, 700 * mib},
		{8000 * mib, maxForeseenHeap, 10_000 * mib},
	} {
		goal := func(heap int64) int64 {
			return c.live + c.live*int64(growthPercent(c.live, heap-c.live, c.foreseen))/100
		}
		if before, then := goal(c.full-1), goal(c.full); before <= c.full || then >= c.full || then <= c.live {
			t.Errorf("%+v: the goal is %d just before the heap is full, and %d then", c, before, then)
		}
	}
}
