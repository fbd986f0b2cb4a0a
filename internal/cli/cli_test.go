package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/idemlint/idemlint/analyzers"
	"github.com/idemlint/idemlint/internal/casetest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"idemlint": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	cacheDir := t.TempDir()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
			env.Setenv("GOPATH", env.Getenv("TMPDIR"))
			env.Setenv("GOPROXY", "off")
			env.Setenv("GOTOOLCHAIN", "local")
			env.Setenv("IDEMLINT_CACHE", cacheDir)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs a command and checks its exit status: exits 3 idemlint ./...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = failure.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func TestInterruptPrintsNoResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stdout, stderr bytes.Buffer
	status := Run(ctx, []string{"-format", "json"}, &stdout, &stderr)
	if status != exitInterrupted || stdout.Len() > 0 || stderr.String() != "idemlint: interrupted\n" {
		t.Errorf("status %d, output %q, errors %q", status, &stdout, &stderr)
	}
}

func TestOutputThatCannotBeWrittenFails(t *testing.T) {
	closed, err := os.CreateTemp(t.TempDir(), "")
	if err = errors.Join(err, closed.Close()); err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	if status := Run(t.Context(), []string{"explain"}, closed, &stderr); status != exitFailure || stderr.Len() == 0 {
		t.Errorf("status %d, errors %q", status, &stderr)
	}
}

func TestOversizedFilesAreRefused(t *testing.T) {
	t.Setenv("IDEMLINT_CACHE", "off")
	dir := casetest.Write(t, t.TempDir(), "-- go.mod --\nmodule m\n-- a.go --\npackage m\n-- .idemlint.yml --\n-- .idemlint-baseline.json --\n")
	for name, size := range map[string]int64{".idemlint.yml": 1 << 20, ".idemlint-baseline.json": 64 << 20} {
		if err := os.Truncate(filepath.Join(dir, name), size+1); err != nil {
			t.Fatal(err)
		}
	}
	const want = `.idemlint.yml: cannot read the policy: it is larger than 1 MiB
.idemlint-baseline.json: cannot read the baseline: it is larger than 64 MiB
`
	var stderr bytes.Buffer
	if status := Run(t.Context(), []string{"-C", dir}, io.Discard, &stderr); status != exitFailure || stderr.String() != want {
		t.Errorf("status %d, errors %q", status, &stderr)
	}
}

func TestJSONSchemaListsEveryCheck(t *testing.T) {
	var schema struct {
		Properties struct {
			Disable struct{ Items struct{ Enum []string } }
		}
	}
	text, err := os.ReadFile("../../docs/policy.schema.json")
	if err = errors.Join(err, json.Unmarshal(text, &schema)); err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, check := range (&invocation{groups: analyzers.Groups}).checks() {
		want = append(want, check.Name)
	}
	if got := schema.Properties.Disable.Items.Enum; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the schema lists %v, want %v", got, want)
	}
}
