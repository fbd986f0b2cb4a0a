package load

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/build"
	"go/types"
	"go/version"
	"os/exec"
	"strings"
)

// toolchain is the user's go command, as it is set up in one folder.
type toolchain struct {
	dir  string
	tags []string
	env  goEnv
	// The files that say what the module depends on. They differ between checkouts, so they are kept out of env.
	goMod, goWork string
	overlay       map[string][]byte // what go list is shown in place of a file
}

// goEnv holds the settings that decide which files a package has.
type goEnv struct {
	GOOS, GOARCH, GOROOT, GOVERSION, GOFLAGS, GOEXPERIMENT, GOMODCACHE string
	CgoEnabled                                                         string `json:"CGO_ENABLED"`
}

func findToolchain(ctx context.Context, dir string, tags []string) (*toolchain, error) {
	t := &toolchain{dir: dir, tags: tags, overlay: map[string][]byte{}}
	out, err := t.run(ctx, "env", "-json",
		"GOOS", "GOARCH", "GOROOT", "GOVERSION", "GOFLAGS", "GOEXPERIMENT", "GOMODCACHE", "CGO_ENABLED", "GOMOD", "GOWORK")
	if err != nil {
		return nil, err
	}
	var settings struct {
		goEnv
		GOMOD, GOWORK string
	}
	if err := json.Unmarshal(out, &settings); err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	t.env = settings.goEnv
	if strings.HasSuffix(settings.GOMOD, ".mod") {
		t.goMod = settings.GOMOD
	}
	if settings.GOWORK != "off" {
		t.goWork = settings.GOWORK
	}
	if len(tags) == 0 {
		t.tags = SplitTags(t.flag("tags"))
	}
	return t, nil
}

// SplitTags reads a list of build tags as the go command does.
func SplitTags(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// flag returns the value that GOFLAGS gives a flag.
func (t *toolchain) flag(name string) (value string) {
	for field := range strings.FieldsSeq(t.env.GOFLAGS) {
		if rest, ok := strings.CutPrefix(strings.TrimLeft(field, `-"'`), name+"="); ok {
			value = strings.Trim(rest, `"'`)
		}
	}
	return value
}

func (t *toolchain) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = t.dir
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && stderr.Len() > 0:
		return nil, fmt.Errorf("go %s: %s", args[0], strings.TrimPrefix(strings.TrimSpace(stderr.String()), "go: "))
	case err != nil:
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}

// release is the toolchain's version without a vendor's suffix, such as go1.26.2.
func (t *toolchain) release() string {
	release := strings.TrimPrefix(t.env.GOVERSION, "devel ")
	return release[:strings.IndexAny(release+" ", " -")]
}

func (t *toolchain) sizes() types.Sizes { return types.SizesFor("gc", t.env.GOARCH) }

// buildContext chooses files by their names and constraints as the go command would.
func (t *toolchain) buildContext() build.Context {
	selector := build.Context{
		GOOS: t.env.GOOS, GOARCH: t.env.GOARCH, Compiler: "gc", CgoEnabled: t.env.CgoEnabled == "1",
		BuildTags: t.tags, ToolTags: build.Default.ToolTags,
	}
	for experiment := range strings.SplitSeq(t.env.GOEXPERIMENT, ",") {
		selector.ToolTags = append([]string{"goexperiment." + experiment}, selector.ToolTags...)
	}
	for minor := 1; version.Compare(fmt.Sprint("go1.", minor), t.release()) <= 0; minor++ {
		selector.ReleaseTags = append(selector.ReleaseTags, fmt.Sprint("go1.", minor))
	}
	return selector
}
