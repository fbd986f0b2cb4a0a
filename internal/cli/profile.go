package cli

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"runtime/pprof"
)

const bytesPerSample = 512 << 10

// profiled runs work, and writes the profiles that -cpuprofile and -memprofile ask for.
func (o *options) profiled(work func() error) error {
	var cpu, memory bytes.Buffer
	if o.memProfile != "" {
		runtime.MemProfileRate = bytesPerSample
	}
	if o.cpuProfile != "" {
		if err := pprof.StartCPUProfile(&cpu); err != nil {
			return err
		}
	}
	err := work()
	if o.cpuProfile != "" {
		pprof.StopCPUProfile()
		err = errors.Join(err, os.WriteFile(o.cpuProfile, cpu.Bytes(), 0o666))
	}
	if o.memProfile != "" {
		runtime.GC() // a profile tells only of what came before the last collection
		err = errors.Join(err, pprof.WriteHeapProfile(&memory), os.WriteFile(o.memProfile, memory.Bytes(), 0o666))
	}
	return err
}
