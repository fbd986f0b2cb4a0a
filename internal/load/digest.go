package load

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/idemlint/idemlint/internal/cache"
)

// exportFormat names the layout of export, and the rules that fill it. Raise it when either changes.
const exportFormat = "export 2"

// digestBuildList leaves out where the module is, so that checkouts of one module share the types of dependencies.
func (s *Sources) digestBuildList(ctx context.Context) (cache.Key, error) {
	hasher := cache.NewHasher(exportFormat, runtime.Version(), fmt.Sprintf("%q %q", s.toolchain.env, s.Tags))
	for _, manifest := range s.workspace.manifests {
		hasher.File(manifest)
	}
	var editable []string
	for _, dir := range s.workspace.editable {
		// A replacement that is no module, such as a mistyped "/", is for go list to refuse, and not to be walked.
		if isModuleOrVendor(dir) && !slices.ContainsFunc(s.workspace.modules, func(m *module) bool { return m.dir == dir }) {
			editable = append(editable, dependencyFiles(dir)...)
		}
	}
	err := hasher.Files(ctx, s.Root, editable)
	return hasher.Key(), err
}

func isModuleOrVendor(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil || filepath.Base(dir) == "vendor"
}

// dependencyFiles returns the files under dir that can change the types of a package there.
func dependencyFiles(dir string) []string {
	var names []string
	entries, _ := os.ReadDir(dir) // go list reports a dependency that is missing
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir() && name[0] != '.' && name != "testdata" && name != "node_modules":
			names = append(names, dependencyFiles(filepath.Join(dir, name))...)
		case isGoSource(entry), isCHeader(entry), name == "go.mod", name == "modules.txt":
			names = append(names, filepath.Join(dir, name))
		}
	}
	return names
}

func isCHeader(entry fs.DirEntry) bool { return filepath.Ext(entry.Name()) == ".h" }

func (s *Sources) digestPackages() cache.Key {
	hasher := cache.NewHasher(s.Root).Bytes(s.buildList[:])
	for _, path := range sortedKeys(s.packages) {
		hasher.Bytes(s.packages[path].digest[:])
	}
	return hasher.Key()
}
