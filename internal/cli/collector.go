package cli

import (
	"os"
	"runtime"
)

// ballastBytes is never touched, so it takes no memory. The collector counts it as live, and so waits until about
// that much more has been allocated: a small module is analysed with hardly a collection, and a large one pays a
// constant.
const ballastBytes = 96 << 20

// relaxCollector makes collections rare until restore is called, unless the user has tuned them.
func relaxCollector() (restore func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	ballast := make([]byte, ballastBytes)
	return func() { runtime.KeepAlive(ballast) }
}
