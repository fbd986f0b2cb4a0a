//go:build !unix

package bench

import "os"

func peakBytes(*os.ProcessState) int64 { return 0 }
