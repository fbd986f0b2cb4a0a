//go:build unix

package bench

import (
	"os"
	"runtime"
	"syscall"
)

func peakBytes(ended *os.ProcessState) int64 {
	unit := int64(1 << 10)
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return unit * int64(ended.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it is int32 on 32-bit systems
}
