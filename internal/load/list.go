package load

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// listing is what go list says of a package.
type listing struct {
	ImportPath, Name, Dir              string
	GoFiles, CgoFiles, CompiledGoFiles []string
	Imports                            []string
	ImportMap                          map[string]string
	Standard                           bool
	Error                              *struct{ Err string }
}

// Naming the fields spares go list the search for embedded files and stale builds.
const listedFields = "-json=ImportPath,Name,Dir,GoFiles,CgoFiles,CompiledGoFiles,Imports,ImportMap,Standard,Error"

// list asks the go command about packages. It downloads the modules that are missing, and compiles nothing unless a
// flag says so.
func (t *toolchain) list(ctx context.Context, flag string, paths []string) (map[string]*listing, error) {
	listings := map[string]*listing{}
	if len(paths) == 0 {
		return listings, nil
	}
	args := []string{"list", "-e", "-buildvcs=false", "-pgo=off", "-tags=" + strings.Join(t.tags, ","), listedFields, flag}
	if len(t.overlay) > 0 {
		dir, err := os.MkdirTemp("", "idemlint-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		overlay, err := t.writeOverlay(dir)
		if err != nil {
			return nil, err
		}
		args = append(args, overlay)
	}
	out, err := t.run(ctx, slices.Concat(args, []string{"--"}, paths)...)
	if err != nil {
		return nil, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		pkg := new(listing)
		if err := decoder.Decode(pkg); err != nil {
			return nil, fmt.Errorf("go list: %w", err)
		}
		listings[pkg.ImportPath] = pkg
	}
	return listings, nil
}

// paths returns the full names of the Go files: cgo's output where it has run.
func (l *listing) paths() []string {
	names := slices.Clone(l.CompiledGoFiles)
	if len(names) == 0 {
		names = slices.Concat(l.GoFiles, l.CgoFiles)
	}
	for i, name := range names {
		if !filepath.IsAbs(name) {
			names[i] = filepath.Join(l.Dir, name)
		}
	}
	return names
}

// resolve gives the package that an import means: the standard library has vendored copies under other paths.
func (l *listing) resolve(path string) string {
	if mapped, ok := l.ImportMap[path]; ok {
		return mapped
	}
	return path
}

func (l *listing) failure() string {
	if l.Error == nil {
		return ""
	}
	return strings.Join(strings.Fields(l.Error.Err), " ")
}
