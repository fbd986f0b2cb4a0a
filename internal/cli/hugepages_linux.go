package cli

import (
	"bytes"
	"os"
	"runtime"
	"syscall"
)

// reservedPiece is small enough that the kernel lends it without asking whether the memory is there.
const reservedPiece = 32 << 20

// reserveHugePages has the next bytes of the heap mapped in huge pages, where the kernel gives those only on request.
// That spares a fault for every 4 KiB, and most misses in the translation of addresses. The runtime makes no such
// request, so it is made for blocks that are freed untouched, whose addresses the heap then uses again.
func reserveHugePages(size int64) {
	if mode, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled"); !bytes.Contains(mode, []byte("[madvise]")) {
		return
	}
	for ; size > 0; size -= reservedPiece {
		_ = syscall.Madvise(make([]byte, reservedPiece), syscall.MADV_HUGEPAGE) // small pages do too
	}
	runtime.GC()
}
