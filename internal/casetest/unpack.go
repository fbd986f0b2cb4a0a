package casetest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/txtar"
)

const (
	modulePath = "github.com/idemlint/idemlint"
	// runtimeCopy is a module of its own that holds this checkout's runtime. To point at the checkout itself would
	// add the linter's requirements to the case's.
	runtimeCopy = "_idemlint"
)

// checkoutDir is found through the go command, so that modules which replace idemlint by a folder find it too.
var checkoutDir = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", modulePath).Output()
	if err != nil {
		return "", fmt.Errorf("cannot find the checkout of %s: %w", modulePath, err)
	}
	return strings.TrimSpace(string(out)), nil
})

// Dir returns this checkout's folder of cases.
func Dir() (string, error) {
	checkout, err := checkoutDir()
	return filepath.Join(checkout, "testdata", "cases"), err
}

// Unpack writes the case into an empty or new folder, as the module example.com/shop.
func (c *Case) Unpack(root string) error {
	cases, err := Dir()
	if err != nil {
		return err
	}
	base := &txtar.Archive{}
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(cases, "base."+name))
		if err != nil {
			return err
		}
		base.Files = append(base.Files, txtar.File{Name: name, Data: data})
	}
	if slices.ContainsFunc(c.Files, func(file txtar.File) bool { return bytes.Contains(file.Data, []byte(`"`+modulePath+"/runtime/")) }) {
		if err := os.CopyFS(filepath.Join(root, runtimeCopy, "runtime"), os.DirFS(filepath.Join(cases, "..", "..", "runtime"))); err != nil {
			return err
		}
		base.Files[0].Data = fmt.Appendf(base.Files[0].Data, "\nrequire %[1]s v0.0.0\n\nreplace %[1]s => ./%s\n", modulePath, runtimeCopy)
		base.Files = append(base.Files, txtar.File{Name: runtimeCopy + "/go.mod", Data: []byte("module " + modulePath + "\n\ngo 1.26.0\n")})
	}
	return writeFiles(root, append(base.Files, c.Files...))
}

// Write writes the files of a txtar text under root, as they are, and returns root.
func Write(t testing.TB, root, archive string) string {
	t.Helper()
	if err := writeFiles(root, txtar.Parse([]byte(archive)).Files); err != nil {
		t.Fatal(err)
	}
	return root
}

func writeFiles(root string, files []txtar.File) error {
	for _, file := range files {
		name := filepath.Join(root, file.Name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(name, file.Data, 0o666); err != nil {
			return err
		}
	}
	return nil
}
