package cli

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"runtime"

	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
	"github.com/idemlint/idemlint/internal/spelling"
)

//go:embed usage.txt
var usage string

func (inv *invocation) help(context.Context) (int, error) {
	_, err := io.WriteString(inv.stdout, usage)
	return exitClean, err
}

func (inv *invocation) version(context.Context) (int, error) {
	_, err := fmt.Fprintf(inv.stdout, "idemlint %s, built with %s\n", run.Version(), runtime.Version())
	return exitClean, err
}

func (inv *invocation) explain(context.Context) (int, error) {
	if len(inv.args) == 0 {
		return exitClean, report.ListChecks(inv.stdout, inv.checks())
	}
	var names []string
	for _, check := range inv.checks() {
		if check.Name == inv.args[0] {
			return exitClean, report.Explain(inv.stdout, check)
		}
		names = append(names, check.Name)
	}
	return exitUsage, usageError(spelling.Unknown("check", inv.args[0], names))
}

func (inv *invocation) checks() []result.Check {
	var checks []result.Check
	for _, group := range inv.groups {
		checks = append(checks, group.Checks...)
	}
	return checks
}
