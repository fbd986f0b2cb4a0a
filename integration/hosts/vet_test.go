package hosts_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestVetReportsAPackageThatItFirstMetAsAnImport(t *testing.T) {
	shop := newShop(t)
	shop.expect(t, 1, "go", "vet", "-vettool="+idemlint(t), "./api")
	out := shop.run(t, "go", "vet", "-vettool="+idemlint(t), "./signup")
	if got := checksOf(parseDiagnostics(t, shop, out.stderr)); !slices.Equal(got, []string{"racy-insert"}) {
		t.Errorf("got %v, want racy-insert alone", got)
	}
}

func TestVetGivesNoAllClearWhileAnotherPackageIsBroken(t *testing.T) {
	shop := newShop(t)
	shop.write(t, "store/broken.go", "package store\n\nvar _ int = \"text\"\n")
	out := shop.run(t, "go", "vet", "-vettool="+idemlint(t), "./signup")
	if out.status == 0 || strings.Count(out.stderr, "could not read everything") != 1 || !strings.Contains(out.stderr, "store/broken.go:3") {
		t.Errorf("exit status %d, and the broken file should be named once:\n%s", out.status, out.stderr)
	}
}

// Each analysis ends by replacing an entry of the cache, so vet's processes made none if every entry is the same file.
func TestVetSharesOneAnalysis(t *testing.T) {
	shop, cache := newShop(t), t.TempDir()
	shop.env = append(shop.env, "IDEMLINT_CACHE="+cache)
	entries := func() []os.FileInfo {
		names, err := filepath.Glob(filepath.Join(cache, "*"))
		check(t, err)
		infos := make([]os.FileInfo, len(names))
		for i, name := range names {
			infos[i], err = os.Stat(name)
			check(t, err)
		}
		return infos
	}
	shop.expect(t, 1, "go", "vet", "-vettool="+idemlint(t), "./signup")
	afterOne := entries()
	shop.expect(t, 1, "go", "vet", "-vettool="+idemlint(t), "./...")
	if len(afterOne) == 0 || !slices.EqualFunc(afterOne, entries(), os.SameFile) {
		t.Error("vetting the other packages analysed the module again")
	}
}
