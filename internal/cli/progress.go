package cli

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

const (
	progressDelay    = 700 * time.Millisecond // a short run shows nothing
	progressInterval = 100 * time.Millisecond
)

// progress keeps one line of a terminal up to date while a run is long.
type progress struct {
	line          atomic.Pointer[string]
	stop, stopped chan struct{}
}

// showProgress draws on w only if it is a terminal.
func showProgress(w io.Writer) *progress {
	p := &progress{stop: make(chan struct{}), stopped: make(chan struct{})}
	p.update("reading the module", 0, 0)
	go func() {
		defer close(p.stopped)
		if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			p.draw(w)
		}
	}()
	return p
}

func (p *progress) update(stage string, done, total int) {
	if total > 0 {
		stage = fmt.Sprintf("%s %d/%d", stage, done, total)
	}
	p.line.Store(&stage)
}

// draw overwrites with spaces and not with escape codes, which every terminal understands.
func (p *progress) draw(w io.Writer) {
	start, width := time.Now(), 0
	for wait := progressDelay; ; wait = progressInterval {
		select {
		case <-time.After(wait):
			line := fmt.Sprintf("idemlint: %s (%.0fs)", *p.line.Load(), time.Since(start).Seconds())
			width = max(width, len(line))
			_, _ = fmt.Fprintf(w, "\r%-*s", width, line)
		case <-p.stop:
			if width > 0 {
				_, _ = fmt.Fprintf(w, "\r%*s\r", width, "")
			}
			return
		}
	}
}

// clear removes the line, and returns once the terminal is free.
func (p *progress) clear() {
	close(p.stop)
	<-p.stopped
}
