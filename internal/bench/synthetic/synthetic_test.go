package synthetic

import (
	"path/filepath"
	"testing"

	"github.com/idemlint/idemlint/internal/load"
)

func TestGeneratedServiceLoadsAtTheSizeAskedFor(t *testing.T) {
	t.Setenv("IDEMLINT_CACHE", "off")
	const lines = 3000
	for _, migrations := range []int{3, 50} {
		dir := filepath.Join(t.TempDir(), "service")
		if err := Generate(dir, lines, migrations); err != nil {
			t.Fatal(err)
		}
		prog, err := load.Load(t.Context(), load.Config{Dir: dir})
		if err != nil || len(prog.Broken) > 0 {
			t.Fatal(err, prog)
		}
		got := 0
		for file := range prog.Fset.Iterate {
			got += file.LineCount()
		}
		files, _ := filepath.Glob(filepath.Join(dir, "migrations", "*.sql"))
		if got < lines || got > lines*11/10 || len(files) != migrations {
			t.Errorf("%d lines and %d migrations, want %d and %d", got, len(files), lines, migrations)
		}
		if Generate(dir, lines, migrations) == nil {
			t.Error("it wrote over a folder that exists")
		}
	}
}
