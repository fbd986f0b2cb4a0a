package load

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/idemlint/idemlint/internal/result"
)

// module is the main module, or another of its workspace.
type module struct {
	path, dir string
	goVersion string   // such as go1.22
	ignored   []string // go.mod's ignore directives
	main      bool     // all of its packages are analysed, and not only those that are imported
}

// workspace is the modules whose code is the program's own, and what decides their dependencies.
type workspace struct {
	toolchain *toolchain
	root      string
	modules   []*module
	manifests []string // go.mod, go.work and their sums
	// editable holds the folders of dependencies that can change with no change of version: vendored and replaced ones.
	editable []string
}

func readWorkspace(t *toolchain) (*workspace, error) {
	if t.goMod == "" && t.goWork == "" {
		return nil, fmt.Errorf("there is no go.mod in %s or above it: run idemlint in a Go module, or name one with -C", t.dir)
	}
	w := &workspace{toolchain: t, root: filepath.Dir(cmp.Or(t.goMod, t.goWork))}
	if t.goWork == "" {
		if other := t.flag("modfile"); other != "" {
			other = under(t.dir, other)
			w.manifests = append(w.manifests, other, strings.TrimSuffix(other, ".mod")+".sum")
		}
		w.editable = append(w.editable, filepath.Join(w.root, "vendor"))
		return w, w.addModule(w.root, true)
	}

	text, err := os.ReadFile(t.goWork)
	if err != nil {
		return nil, err
	}
	work, err := modfile.ParseWork(t.goWork, text, nil)
	if err != nil {
		return nil, err
	}
	t.admit(t.goWork, text)
	workDir := filepath.Dir(t.goWork)
	w.manifests = append(w.manifests, t.goWork, t.goWork+".sum")
	w.editable = append(w.editable, filepath.Join(workDir, "vendor"))
	w.addReplacements(workDir, work.Replace)
	for _, use := range work.Use {
		dir := under(workDir, use.Path)
		if err := w.addModule(dir, t.goMod == "" || dir == w.root); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(w.modules, func(m *module) bool { return m.main }) {
		return nil, &result.FileError{Position: result.Position{File: t.goWork},
			Cause: fmt.Sprintf("the workspace uses no module in %s: add it with go work use, or set GOWORK=off", w.root)}
	}
	return w, nil
}

func (w *workspace) addModule(dir string, main bool) error {
	goMod := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(goMod)
	if err != nil {
		return err
	}
	file, err := modfile.Parse(goMod, text, nil)
	if faults, ok := errors.AsType[modfile.ErrorList](err); ok {
		return &result.FileError{Position: result.Position{File: goMod, Line: faults[0].Pos.Line}, Cause: faults[0].Err.Error()}
	} else if err != nil {
		return err
	}
	if file.Module == nil {
		return &result.FileError{Position: result.Position{File: goMod}, Cause: "there is no module line"}
	}
	w.toolchain.admit(goMod, text)
	m := &module{path: file.Module.Mod.Path, dir: dir, goVersion: "go1.16", main: main} // what no go line means
	if file.Go != nil {
		m.goVersion = "go" + file.Go.Version
	}
	for _, ignore := range file.Ignore {
		m.ignored = append(m.ignored, ignore.Path)
	}
	w.modules = append(w.modules, m)
	w.manifests = append(w.manifests, goMod, filepath.Join(dir, "go.sum"))
	w.addReplacements(dir, file.Replace)
	return nil
}

func (w *workspace) addReplacements(dir string, replacements []*modfile.Replace) {
	for _, replace := range replacements {
		if replace.New.Version == "" {
			w.editable = append(w.editable, under(dir, replace.New.Path))
		}
	}
}

// locate finds the module and folder of an import path, if it is one of the workspace's own.
func (w *workspace) locate(importPath string) (*module, string) {
	for _, m := range w.modules {
		rest, ok := strings.CutPrefix(importPath+"/", m.path+"/")
		if dir := filepath.Join(m.dir, rest); ok && m.holds(dir) {
			return m, dir
		}
	}
	return nil, ""
}

// holds reports whether dir exists and belongs to the module, and not to one nested in it.
func (m *module) holds(dir string) bool {
	if !exists(dir) {
		return false
	}
	for ; len(dir) > len(m.dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, "go.mod")) {
			return false
		}
	}
	return dir == m.dir
}

func (m *module) relative(dir string) string { return filepath.ToSlash(strings.TrimPrefix(dir, m.dir)) }

func (m *module) importPath(dir string) string { return path.Join(m.path, m.relative(dir)) }

// hides reports whether ./... leaves a folder out.
func (m *module) hides(dir string) bool {
	switch name := filepath.Base(dir); {
	case name == "vendor", name == "testdata", name == "node_modules", name[0] == '.', name[0] == '_':
		return true
	}
	return slices.ContainsFunc(m.ignored, func(pattern string) bool {
		if strings.HasPrefix(pattern, "./") {
			return m.relative(dir) == path.Join("/", pattern)
		}
		return strings.HasSuffix(m.relative(dir), path.Join("/", pattern))
	})
}

func under(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
