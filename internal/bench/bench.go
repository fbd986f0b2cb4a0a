// Package bench times idemlint beside other linters on one module.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Config says what to time.
type Config struct {
	Dir    string // is copied, and never changed
	Module string // the module's folder inside Dir
	Tools  []string
	Runs   int       // of each warm state
	Log    io.Writer // is told of each run as it ends
}

// State is what a tool's caches hold as it starts.
type State string

// The states.
const (
	Cold      State = "empty caches"
	Edited    State = "after an edit"
	Unchanged State = "nothing changed"
)

// Measurement is the cost of one run, with the processes that it started.
type Measurement struct {
	Tool      string
	State     State
	Wall, CPU time.Duration
	PeakBytes int64 // of the largest process; zero where the system does not tell
	Status    int
}

// Comparison is the measurements of one module.
type Comparison struct {
	Lines        int    // of Go, without tests
	Edited       string // the import path of the package that was edited
	Measurements []Measurement
}

// Run times each tool in turn, with a Go build cache and a cache of its own that both start empty.
func Run(ctx context.Context, cfg Config) (_ *Comparison, err error) {
	chosen, err := findTools(cfg.Tools)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "idembench-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	module, err := copyModule(ctx, cfg.Dir, cfg.Module, filepath.Join(scratch, "copy"))
	if err != nil {
		return nil, err
	}
	comparison := &Comparison{Lines: module.lines, Edited: module.hub.PkgPath}
	for _, t := range chosen {
		s := series{tool: t, module: module, caches: filepath.Join(scratch, "caches"), log: cfg.Log}
		for _, state := range []State{Cold, Unchanged, Edited} {
			runs := cfg.Runs
			if state == Cold {
				runs = 1
			}
			median, err := s.median(ctx, state, runs)
			if err != nil {
				return nil, err
			}
			comparison.Measurements = append(comparison.Measurements, median)
		}
		if err := errors.Join(module.restore(), os.RemoveAll(s.caches)); err != nil {
			return nil, err
		}
	}
	return comparison, nil
}

// series is the runs of one tool.
type series struct {
	tool
	module *moduleCopy
	caches string
	log    io.Writer
}

// median returns the run whose wall time is in the middle.
func (s series) median(ctx context.Context, state State, runs int) (Measurement, error) {
	var all []Measurement
	for i := range runs {
		if state == Edited {
			if err := s.module.edit(i); err != nil {
				return Measurement{}, err
			}
		}
		m, err := s.measure(ctx, state)
		if err != nil {
			return Measurement{}, err
		}
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b Measurement) int { return cmp.Compare(a.Wall, b.Wall) })
	return all[len(all)/2], nil
}

var errUnloaded = errors.New("some of the module did not load")

func (s series) measure(ctx context.Context, state State) (Measurement, error) {
	if err := os.RemoveAll(filepath.Join(s.module.dir, draftFile)); err != nil {
		return Measurement{}, err
	}
	cmd := exec.CommandContext(ctx, s.command[0], s.command[1:]...)
	cmd.Dir, cmd.WaitDelay = s.module.dir, time.Second
	cmd.Env = append(cmd.Environ(), "GOCACHEPROG=")
	for _, variable := range []string{"GOCACHE", "STATICCHECK_CACHE", "IDEMLINT_CACHE"} {
		cmd.Env = append(cmd.Env, variable+"="+filepath.Join(s.caches, variable))
	}
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	wall, ended := time.Since(start), cmd.ProcessState
	if output := stderr.String() + stdout.String(); !s.isComplete(ended.ExitCode(), output) {
		return Measurement{}, fmt.Errorf("%s, %s: %w\n%.2000s", s.name, state, cmp.Or(ctx.Err(), err, errUnloaded), output)
	}
	_, err = fmt.Fprintf(s.log, "%s, %s: %.2f s\n", s.name, state, wall.Seconds())
	return Measurement{s.name, state, wall, ended.UserTime() + ended.SystemTime(), peakBytes(ended), ended.ExitCode()}, err
}
