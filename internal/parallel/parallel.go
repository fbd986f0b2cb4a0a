// Package parallel spreads work over the processors, and turns a panic in it into an error.
package parallel

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
)

// Each calls work for 0 to n-1, starting in that order. It returns at the first failure or when ctx ends, and does
// not wait for the calls under way: they may be waiting for the one that failed.
func Each(ctx context.Context, n int, work func(i int) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var next atomic.Int64
	drain := func() error {
		// An index that is taken is always worked on, since a later call may be waiting for it.
		for ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= n {
				break
			}
			if err := work(i); err != nil {
				return err
			}
		}
		return ctx.Err()
	}
	workers := min(n, runtime.GOMAXPROCS(0))
	outcomes := make(chan error, workers)
	for range workers {
		go func() { outcomes <- Guard(drain) }()
	}
	for range workers {
		select {
		case err := <-outcomes:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Both is Each for two different pieces of work.
func Both(ctx context.Context, first, second func() error) error {
	return Each(ctx, 2, func(i int) error { return []func() error{first, second}[i]() })
}

// Guard calls work, and returns a panic in it as an error of one line.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error at %s: %v", panicSite(), cause)
		}
	}()
	return work()
}

// panicSite names the line that first panicked: the frame under the runtime's deepest panic.
func panicSite() string {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	site, panicking := "an unknown place", false
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch {
		case frame.Function == "runtime.gopanic":
			panicking = true
		case panicking && !strings.HasPrefix(frame.Function, "runtime."):
			site = fmt.Sprintf("%s/%s:%d", filepath.Base(filepath.Dir(frame.File)), filepath.Base(frame.File), frame.Line)
			panicking = false
		}
	}
	return site
}
