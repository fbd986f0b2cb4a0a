// Package cli is the idemlint command: arguments in, exit status out.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/idemlint/idemlint/analyzers"
	"github.com/idemlint/idemlint/internal/host"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/parallel"
	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
)

// The exit statuses.
const (
	exitClean       = 0
	exitFailure     = 1
	exitUsage       = 2
	exitFindings    = 3
	exitInterrupted = 130
)

// Main runs the command as the whole of a process, and returns its exit status.
func Main() int {
	runtime.MemProfileRate = 0 // each sample walks a deep stack
	tuneCollector()
	if host.CalledByVet(os.Args[1:]) {
		host.ServeVet(analyzers.All)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

// invocation is one use of the command.
type invocation struct {
	options
	groups         []*model.Group
	stdout, stderr io.Writer
}

// usageError is a mistake in the arguments.
type usageError string

func (e usageError) Error() string { return string(e) }

// Run carries out the command that args give, and returns its exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	inv := &invocation{groups: analyzers.Groups, stdout: stdout, stderr: stderr}
	status := exitFailure
	err := parallel.Guard(func() error {
		command, err := inv.parse(args)
		if err != nil {
			return err
		}
		return inv.profiled(func() (err error) {
			status, err = command.run(inv, ctx)
			return err
		})
	})
	_, misused := errors.AsType[usageError](err)
	fault, inFile := errors.AsType[*result.FileError](err)
	switch {
	case err == nil:
		return status
	case errors.Is(err, flag.ErrHelp):
		return Run(ctx, []string{"help"}, stdout, stderr)
	case ctx.Err() != nil:
		inv.tell("idemlint: interrupted")
		return exitInterrupted
	case misused:
		inv.tell("idemlint: %v\nRun \"idemlint help\" for usage.", err)
		return exitUsage
	case inFile:
		inv.tell("%s: %s", report.Line(fault.Position, inv.dir), fault.Cause)
	default:
		inv.tell("idemlint: %v", err)
	}
	return exitFailure
}

// tell writes a line to standard error, where a failure to write has nowhere left to go.
func (inv *invocation) tell(format string, args ...any) {
	_, _ = fmt.Fprintf(inv.stderr, format+"\n", args...)
}
