// Build-gopls builds a gopls that shows idemlint's findings. Run it in a checkout of idemlint:
//
//	go run ./cmd/build-gopls -o bin/gopls
//
// gopls has no plugins, so this copies its source to a temporary folder, adds one file and changes three lines.
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	gopls        = "golang.org/x/tools/gopls"
	goplsVersion = "v0.23.0"
	idemlint     = "github.com/idemlint/idemlint"
	tools        = "golang.org/x/tools"
)

//go:embed _server/idemlint.go
var serverFile []byte

type patch struct{ file, old, replacement string }

var patches = []patch{
	{
		"internal/server/diagnostics.go",
		"var pkgDiags, analysisDiags diagMap\n",
		"var pkgDiags, analysisDiags diagMap\n" +
			`wg.Go(func() { store("running idemlint", idemlintDiagnostics(ctx, snapshot, toAnalyze), nil) })` + "\n",
	},
	{"internal/server/diagnostics.go", "uris, snapshot.Options().DiagnosticsDelay)", "uris, idemlintDelay(snapshot, cause))"},
	// The editor is asked to watch migrations, the policy and the baseline too.
	{"internal/cache/snapshot.go", `"go,mod,sum,work"`, `"go,mod,sum,work,sql,fizz,idemlint.yml,idemlint.yaml,idemlint-baseline.json"`},
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("build-gopls: ")
	output := flag.String("o", "bin/gopls", "the `file` to write")
	flag.Parse()
	if err := build(context.Background(), *output); err != nil {
		log.Fatal(err)
	}
}

func build(ctx context.Context, output string) error {
	output, err := filepath.Abs(output)
	if err != nil {
		return err
	}
	checkout, err := goCommand(ctx, ".", "list", "-m", "-f", "{{.Dir}}", idemlint)
	if err != nil {
		return fmt.Errorf("run this in a checkout of idemlint: %w", err)
	}
	dir, err := os.MkdirTemp("", "build-gopls")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := copyPatched(ctx, dir); err != nil {
		return err
	}
	// gopls uses internal packages of x/tools, so its version of them must win over idemlint's.
	toolsVersion, err := goCommand(ctx, dir, "list", "-m", "-f", "{{.Version}}", tools)
	if err != nil {
		return err
	}
	if _, err := goCommand(ctx, dir, "mod", "edit", "-require="+idemlint+"@v0.0.0", "-replace="+idemlint+"="+checkout,
		"-replace="+tools+"="+tools+"@"+toolsVersion); err != nil {
		return err
	}
	// -trimpath keeps the temporary folder's name out of the build cache's keys, so that the next build is quick.
	_, err = goCommand(ctx, dir, "build", "-mod=mod", "-trimpath", "-ldflags=-X main.version="+goplsVersion+"+idemlint", "-o", output)
	return err
}

func copyPatched(ctx context.Context, dir string) error {
	if _, err := goCommand(ctx, dir, "mod", "download", gopls+"@"+goplsVersion); err != nil {
		return err
	}
	source, err := goCommand(ctx, dir, "list", "-m", "-f", "{{.Dir}}", gopls+"@"+goplsVersion)
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, os.DirFS(source)); err != nil {
		return err
	}
	for _, p := range patches {
		if err := p.apply(dir); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, "internal/server/idemlint.go"), serverFile, 0o600)
}

func (p patch) apply(dir string) error {
	file := filepath.Join(dir, p.file)
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if n := strings.Count(string(content), p.old); n != 1 {
		return fmt.Errorf("%s of gopls %s has %q %d times, not once", p.file, goplsVersion, p.old, n)
	}
	return os.WriteFile(file, []byte(strings.Replace(string(content), p.old, p.replacement, 1)), 0o600)
}

func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "GOWORK=off"), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out)), nil
}
