package bench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/packages"
)

// moduleCopy is a module that may be edited.
type moduleCopy struct {
	dir   string
	lines int
	hub   *packages.Package // the one that most others import, directly or not
}

func copyModule(ctx context.Context, from, module, to string) (*moduleCopy, error) {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return nil, fmt.Errorf("cannot copy %s: %w", from, err)
	}
	m := &moduleCopy{dir: filepath.Join(to, module)}
	// Whatever must be downloaded is downloaded now, and not on a tool's clock.
	download := exec.CommandContext(ctx, "go", "list", "-e", "-deps", "-test", "-f", "", "./...")
	download.Dir, download.Stderr = m.dir, os.Stderr
	if err := download.Run(); err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	own, err := packages.Load(&packages.Config{Context: ctx, Dir: m.dir, Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports}, "./...")
	if err != nil {
		return nil, err
	}
	if own = slices.DeleteFunc(own, func(pkg *packages.Package) bool { return len(pkg.GoFiles) == 0 }); len(own) == 0 {
		return nil, fmt.Errorf("there are no Go packages in %s", filepath.Join(from, module))
	}

	importers := map[string]int{}
	for _, pkg := range own {
		for imported := range packages.Postorder([]*packages.Package{pkg}) {
			importers[imported.ID]++
		}
		for _, name := range pkg.GoFiles {
			text, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			m.lines += bytes.Count(text, []byte("\n"))
		}
	}
	m.hub = slices.MaxFunc(own, func(a, b *packages.Package) int { return importers[a.ID] - importers[b.ID] })
	return m, nil
}

// edit gives the hub an exported function that no earlier edit had, so that no cache knows it or its importers.
func (m *moduleCopy) edit(n int) error {
	return os.WriteFile(m.editedFile(), fmt.Appendf(nil, "package %s\n\nfunc IdembenchEdit%d() int { return %[2]d }\n", m.hub.Name, n), 0o666)
}

func (m *moduleCopy) restore() error { return os.Remove(m.editedFile()) }

func (m *moduleCopy) editedFile() string { return filepath.Join(m.hub.Dir, "idembench_edit.go") }
