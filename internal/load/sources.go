package load

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/idemlint/idemlint/internal/cache"
	"github.com/idemlint/idemlint/internal/parallel"
)

// Sources is a module's Go code as read at one moment. Reading it is cheap: it takes no go list and no type-checking.
type Sources struct {
	Root   string   // the module's folder
	Module string   // its path; empty at the root of a workspace
	Tags   []string // the build tags in force
	// Digest changes whenever the loaded program may.
	Digest cache.Key

	toolchain *toolchain
	workspace *workspace
	packages  map[string]*sourcePackage
	// buildList changes whenever the types of a dependency may.
	buildList cache.Key
}

// Read reads the module around cfg.Dir, and the packages that it imports from its workspace.
func Read(ctx context.Context, cfg Config) (*Sources, error) {
	dir, err := filepath.Abs(cfg.Dir)
	if err != nil {
		return nil, err
	}
	t, err := findToolchain(ctx, dir, cfg.Tags)
	if err != nil {
		return nil, err
	}
	w, err := readWorkspace(t)
	if err != nil {
		return nil, err
	}
	s := &Sources{Root: w.root, Tags: t.tags, toolchain: t, workspace: w, packages: map[string]*sourcePackage{}}

	var unread []*sourcePackage
	for _, m := range w.modules {
		if m.dir == w.root {
			s.Module = m.path
		}
		if m.main {
			for _, dir := range goFolders(m, m.dir) {
				unread = append(unread, newSourcePackage(m, dir))
			}
		}
	}
	if err := s.readWithImports(ctx, unread); err != nil {
		return nil, err
	}
	if len(s.packages) == 0 {
		return nil, fmt.Errorf("there are no Go files to analyse in %s: tests, and files that build constraints exclude, do not count", s.Root)
	}
	if s.buildList, err = s.digestBuildList(ctx); err != nil {
		return nil, err
	}
	s.Digest = s.digestPackages()
	return s, nil
}

func (s *Sources) size() (bytes int64) {
	for _, pkg := range s.packages {
		for _, file := range pkg.files {
			bytes += int64(len(file.text))
		}
	}
	return bytes
}

// Folders returns the folder of each of the program's own packages, by import path.
func (s *Sources) Folders() map[string]string {
	dirs := map[string]string{}
	for path, pkg := range s.packages {
		dirs[path] = pkg.dir
	}
	return dirs
}

// readWithImports reads the packages, then those of the workspace that they import, and so on.
func (s *Sources) readWithImports(ctx context.Context, unread []*sourcePackage) error {
	selector := s.toolchain.buildContext()
	seen := map[string]bool{}
	for len(unread) > 0 {
		round := unread
		unread = nil
		if err := parallel.Each(ctx, len(round), func(i int) error { round[i].read(selector); return nil }); err != nil {
			return err
		}
		for _, pkg := range round {
			seen[pkg.path] = true
			if len(pkg.files) > 0 || pkg.fault != nil {
				s.packages[pkg.path] = pkg
			}
		}
		for _, pkg := range round {
			for _, imported := range pkg.imports {
				if seen[imported.path] {
					continue
				}
				seen[imported.path] = true
				if m, dir := s.workspace.locate(imported.path); m != nil {
					unread = append(unread, newSourcePackage(m, dir))
				}
			}
		}
	}
	return nil
}

// goFolders returns the folders that ./... names in dir. One that cannot be read is among them, so that it is reported.
func goFolders(m *module, dir string) []string {
	entries, err := os.ReadDir(dir)
	if dir != m.dir && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "go.mod" }) {
		return nil
	}
	var dirs []string
	if err != nil || slices.ContainsFunc(entries, isGoSource) {
		dirs = append(dirs, dir)
	}
	for _, entry := range entries {
		if sub := filepath.Join(dir, entry.Name()); entry.IsDir() && !m.hides(sub) {
			dirs = append(dirs, goFolders(m, sub)...)
		}
	}
	return dirs
}

func sortedKeys[Value any](set map[string]Value) []string { return slices.Sorted(maps.Keys(set)) }
