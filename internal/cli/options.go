package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/spelling"
)

// options is the flags and arguments.
type options struct {
	dir        string // absolute; it stands for the working directory
	format     report.Format
	policy     string // absolute, or empty
	tags       string
	failOn     string
	prune      bool
	cpuProfile string
	memProfile string
	args       []string
}

// command is one thing that idemlint does.
type command struct {
	run     func(*invocation, context.Context) (status int, err error)
	flags   []string // those that it takes, besides the common ones
	formats []report.Format
	maxArgs int
}

const unlimited = -1

var (
	lintCommand = command{(*invocation).lint, []string{"format", "policy", "tags", "fail-on"}, report.FindingFormats, unlimited}

	commands = map[string]command{
		"audit":    {(*invocation).audit, []string{"format", "policy", "tags"}, report.AuditFormats, unlimited},
		"init":     {run: (*invocation).draftPolicy, flags: []string{"policy", "tags"}},
		"baseline": {run: (*invocation).acceptFindings, flags: []string{"policy", "tags", "prune"}},
		"explain":  {run: (*invocation).explain, maxArgs: 1},
		"schema":   {run: (*invocation).schema, flags: []string{"policy", "tags"}},
		"version":  {run: (*invocation).version},
		"help":     {run: (*invocation).help, maxArgs: unlimited},
	}

	commonFlags = []string{"C", "version", "cpuprofile", "memprofile"}

	// failing lists the severities that fail a run, by the value of -fail-on.
	failing = map[string][]result.Severity{
		"warning": {result.Error, result.Warning},
		"error":   {result.Error},
		"none":    nil,
	}
)

// parse fills in the options and returns the command.
func (o *options) parse(args []string) (command, error) {
	flags := o.flagSet()
	version := flags.Bool("version", false, "")
	if err := o.readArguments(flags, args); err != nil {
		return command{}, err
	}
	if *version {
		return commands["version"], nil
	}
	chosen, name, named := lintCommand, "idemlint", false
	if len(o.args) > 0 {
		if _, named = commands[o.args[0]]; named {
			chosen, name, o.args = commands[o.args[0]], "idemlint "+o.args[0], o.args[1:]
		}
	}
	if err := o.refuseMisfits(chosen, name, flags); err != nil {
		return command{}, err
	}
	if err := o.resolvePaths(); err != nil {
		return command{}, err
	}
	if !named && len(o.args) > 0 {
		return chosen, o.refuseMisspeltCommand(o.args[0])
	}
	return chosen, nil
}

// flagSet describes no flag, since usage.txt does.
func (o *options) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("idemlint", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.dir, "C", ".", "")
	flags.StringVar((*string)(&o.format), "format", string(report.Text), "")
	flags.StringVar(&o.policy, "policy", "", "")
	flags.StringVar(&o.tags, "tags", "", "")
	flags.StringVar(&o.failOn, "fail-on", "warning", "")
	flags.BoolVar(&o.prune, "prune", false, "")
	flags.StringVar(&o.cpuProfile, "cpuprofile", "", "")
	flags.StringVar(&o.memProfile, "memprofile", "", "")
	return flags
}

// readArguments sets the flags, which may come anywhere before a "--", and keeps the other arguments.
func (o *options) readArguments(flags *flag.FlagSet, args []string) error {
	for len(args) > 0 {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return err
		} else if err != nil {
			return usageError(err.Error())
		}
		plain := min(1, flags.NArg())
		if taken := len(args) - flags.NArg(); taken > 0 && args[taken-1] == "--" {
			plain = flags.NArg()
		}
		o.args, args = append(o.args, flags.Args()[:plain]...), flags.Args()[plain:]
	}
	return nil
}

// refuseMisfits refuses a flag, a value or an argument that the command does not take.
func (o *options) refuseMisfits(chosen command, name string, flags *flag.FlagSet) error {
	var foreign error
	flags.Visit(func(given *flag.Flag) {
		if !slices.Contains(chosen.flags, given.Name) && !slices.Contains(commonFlags, given.Name) {
			foreign = usageError(fmt.Sprintf("%q takes no -%s", name, given.Name))
		}
	})
	tooMany := chosen.maxArgs != unlimited && len(o.args) > chosen.maxArgs
	switch _, known := failing[o.failOn]; {
	case foreign != nil:
		return foreign
	case chosen.formats != nil && !slices.Contains(chosen.formats, o.format):
		return usageError(fmt.Sprintf("%q has no format %q; it has %v", name, o.format, chosen.formats))
	case !known:
		return usageError(fmt.Sprintf("-fail-on is error, warning or none, not %q", o.failOn))
	case tooMany && !slices.Equal(o.args, []string{everything}):
		return usageError(fmt.Sprintf("%q does not take the argument %q", name, o.args[chosen.maxArgs]))
	}
	return nil
}

func (o *options) resolvePaths() (err error) {
	if o.dir, err = filepath.Abs(o.dir); err != nil {
		return err
	}
	if info, err := os.Stat(o.dir); err != nil || !info.IsDir() {
		return usageError(fmt.Sprintf("-C: there is no folder %s", o.dir))
	}
	if o.policy != "" {
		o.policy = o.absolute(o.policy)
	}
	return nil
}

func (o *options) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(o.dir, path)
}

// refuseMisspeltCommand keeps "idemlint audti" from being taken for a package.
func (o *options) refuseMisspeltCommand(word string) error {
	names := slices.Sorted(maps.Keys(commands))
	if _, err := os.Stat(o.absolute(word)); err != nil {
		if _, edits := spelling.Nearest(word, names); edits <= 2 {
			return usageError(spelling.Unknown("command", word, names))
		}
	}
	return nil
}
