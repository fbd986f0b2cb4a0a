package load

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/gcexportdata"

	"github.com/idemlint/idemlint/internal/cache"
)

// export is what is kept of a dependency that the program imports directly.
type export struct {
	Types   []byte   // export data, with every type that it mentions from other packages
	Closure []string // what it imports, directly or not
	Inexact bool     // a declaration did not type-check
	FakedC  bool     // a declaration may come from C, which was not compiled
	// Valueless names its constants whose value is not known, which export data would give as zero.
	Valueless []string
	// SourceDir is set, in place of Types, when it imports the program's own code. It is then not cached.
	SourceDir string

	failure   string // why it cannot be imported
	unsettled bool   // something that it imports could not be had, so it is not cached
}

// resolve returns the packages to check from source, and an export for each other package that they import.
func (s *Sources) resolve(ctx context.Context, store cache.Cache, mode cgoMode) (map[string]*sourcePackage, map[string]*export, error) {
	packages, exports := maps.Clone(s.packages), map[string]*export{}
	for {
		wanted := map[string]bool{}
		for _, pkg := range packages {
			for _, imported := range pkg.imports {
				if path := imported.path; packages[path] == nil && exports[path] == nil && path != "unsafe" {
					wanted[path] = true
				}
			}
		}
		if len(wanted) == 0 {
			return packages, exports, nil
		}
		if err := s.fetch(ctx, store, mode, sortedKeys(wanted), exports); err != nil {
			return nil, nil, err
		}
		for path := range wanted {
			if dir := exports[path].SourceDir; dir != "" {
				packages[path] = &sourcePackage{path: path, dir: dir, foreign: true}
				packages[path].read(s.toolchain.buildContext())
			}
		}
	}
}

// fetch adds the exports of paths, from the cache where it has them. Fresh ones are read back like cached ones, so
// that a cold run and a warm one see the very same types.
func (s *Sources) fetch(ctx context.Context, store cache.Cache, mode cgoMode, paths []string, exports map[string]*export) error {
	key := func(path string) cache.Key { return cache.NewHasher(path).Bytes(s.buildList[:]).Key() }
	cached := func(path string) bool {
		data, ok := store.Get(key(path))
		found := new(export)
		if !ok || gob.NewDecoder(bytes.NewReader(data)).Decode(found) != nil || found.FakedC && mode == compileC {
			return false
		}
		exports[path] = found
		return true
	}
	if paths = slices.DeleteFunc(paths, cached); len(paths) == 0 {
		return nil
	}
	unlock, err := store.Lock(ctx, s.buildList)
	if err != nil {
		return err
	}
	defer unlock()
	paths = slices.DeleteFunc(paths, cached) // whoever held the lock may have made them

	fresh, err := s.exportFromSource(ctx, mode, paths)
	if err != nil {
		return err
	}
	// A dependency that was edited meanwhile must not be stored under its old digest.
	now, err := s.digestBuildList(ctx)
	if err != nil {
		return err
	}
	for i, path := range paths {
		exports[path] = fresh[i]
		fresh[i].unsettled = fresh[i].unsettled || now != s.buildList
		var data bytes.Buffer
		if !fresh[i].unsettled && fresh[i].SourceDir == "" && gob.NewEncoder(&data).Encode(fresh[i]) == nil {
			store.Put(key(path), data.Bytes())
		}
	}
	return nil
}

// readExports returns the exported packages by path, with as much of other packages as they mention.
func readExports(exports map[string]*export) (map[string]*types.Package, error) {
	packages := map[string]*types.Package{}
	for _, path := range sortedKeys(exports) {
		if data := exports[path].Types; data != nil {
			if _, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), packages, path); err != nil {
				return nil, fmt.Errorf("the types of %s: %w", path, err)
			}
		}
	}
	return packages, nil
}
