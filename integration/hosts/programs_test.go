// Package hosts_test drives the real go vet, golangci-lint, gopls and stock drivers, and the ways to install idemlint.
package hosts_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	idemlint      = program("idemlint", "build", "-o", "OUT", "./cmd/idemlint")
	golangciLint  = program("golangci-lint", "build", "-C", "integration/golangci-lint", "-o", "OUT", ".")
	gopls         = program("gopls", "run", "./cmd/build-gopls", "-o", "OUT")
	singlechecker = program("singlechecker", "build", "-C", "integration", "-o", "OUT", "./hosts/testdata/singlechecker")
	coverageOnly  = program("coverageonly", "build", "-C", "integration", "-o", "OUT", "./hosts/testdata/coverageonly")
)

var checkout = func() string {
	dir, err := filepath.Abs("../..")
	if err != nil {
		panic(err)
	}
	return dir
}()

// program returns a function that builds a program once, and gives its path. It goes to bin/, where the go command
// finds it up to date on the next run.
func program(name string, goArgs ...string) func(testing.TB) string {
	path := filepath.Join(checkout, "bin", name)
	build := sync.OnceValue(func() error {
		cmd := exec.Command("go")
		for _, arg := range goArgs {
			cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "OUT", path))
		}
		cmd.Dir = checkout
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, out)
		}
		return nil
	})
	return func(t testing.TB) string {
		t.Helper()
		check(t, build())
		return path
	}
}

// folder is a place to run programs in, with additions to their environment.
type folder struct {
	dir string
	env []string
}

type output struct {
	stdout, stderr string
	status         int
	cpu            time.Duration // its child processes included
}

func (f folder) command(t testing.TB, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = f.dir
	cmd.Env = append(cmd.Environ(), f.env...)
	return cmd
}

func (f folder) run(t testing.TB, name string, args ...string) output {
	t.Helper()
	cmd := f.command(t, name, args...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	state := cmd.ProcessState
	return output{stdout.String(), stderr.String(), state.ExitCode(), state.UserTime() + state.SystemTime()}
}

// expect runs a program that must exit with the given status, and returns what it printed.
func (f folder) expect(t testing.TB, status int, name string, args ...string) string {
	t.Helper()
	out := f.run(t, name, args...)
	if out.status != status {
		t.Fatalf("%s %q exited with %d, want %d\n%s%s", name, args, out.status, status, out.stdout, out.stderr)
	}
	return out.stdout
}

func (f folder) read(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(f.path(name))
	check(t, err)
	return string(content)
}

func (f folder) write(t testing.TB, name, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	check(t, os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
