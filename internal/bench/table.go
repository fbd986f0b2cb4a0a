package bench

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
)

// Write prints the comparison as a Markdown table. Each wall time is also given as a multiple of the first tool's.
func (c *Comparison) Write(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "%d lines of Go; edits to %s; %d CPUs, %s/%s.\n\n", c.Lines, c.Edited, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	fmt.Fprintf(&out, "| state | tool | wall (s) | CPU (s) | peak (MiB) | exit | × %s |\n", c.Measurements[0].Tool)
	out.WriteString("| --- | --- | ---: | ---: | ---: | ---: | ---: |\n")
	for _, state := range []State{Cold, Edited, Unchanged} {
		rows := slices.DeleteFunc(slices.Clone(c.Measurements), func(m Measurement) bool { return m.State != state })
		for _, m := range rows {
			fmt.Fprintf(&out, "| %s | %s | %.2f | %.2f | %d | %d | %.1f |\n",
				state, m.Tool, m.Wall.Seconds(), m.CPU.Seconds(), m.PeakBytes>>20, m.Status, m.Wall.Seconds()/rows[0].Wall.Seconds())
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
