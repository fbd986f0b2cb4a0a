package hosts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// With its cache off, every analysis lists the dependencies again, which a wrapper around the go command can count.
func TestGolangciLintAnalysesOnce(t *testing.T) {
	shop, wrapper := newShop(t), folder{dir: t.TempDir()}
	realGo, err := exec.LookPath("go")
	check(t, err)
	wrapper.write(t, "go", "#!/bin/sh\necho \"$*\" >>\"$0.log\"\nexec '"+realGo+"' \"$@\"\n")
	check(t, os.Chmod(wrapper.path("go"), 0o755))
	shop.env = append(shop.env, "IDEMLINT_CACHE=off", "PATH="+wrapper.dir+string(filepath.ListSeparator)+os.Getenv("PATH"))

	shop.expect(t, 3, idemlint(t))
	_, listing, ok := strings.Cut(wrapper.read(t, "go.log"), "\nlist ")
	if !ok {
		t.Fatal("the command ran no go list")
	}
	wrapper.write(t, "go.log", "")
	golangciHost(t, shop, "")(t)
	if n := strings.Count(wrapper.read(t, "go.log"), strings.SplitAfter(listing, "\n")[0]); n != 1 {
		t.Errorf("the module was analysed %d times", n)
	}
}

func TestGolangciLintTellsOfAPackageThatNeedsTags(t *testing.T) {
	shop := newShop(t)
	shop.write(t, "admin/admin.go", "//go:build admin\n\npackage admin\n")
	out := shop.expect(t, 1, golangciLint(t), golangciRun(shop, "--build-tags", "admin", "./admin")...)
	if !strings.Contains(out, "could not analyse this package") {
		t.Errorf("got:\n%s", out)
	}
}

func TestGolangciLintFixSilencesNothing(t *testing.T) {
	shop := newShop(t)
	shop.expect(t, 1, golangciLint(t), golangciRun(shop, "--fix")...)
	if got := commandFindings(t, shop); len(got) != len(shopChecks) {
		t.Errorf("after --fix only these are left: %v", got)
	}
}

// Editors run golangci-lint in the saved file's folder, and monorepos run it beside go.work.
func TestGolangciLintRunsFromOtherFolders(t *testing.T) {
	shop, workspace := newShop(t), folder{dir: t.TempDir()}
	check(t, os.CopyFS(workspace.path("shop"), os.DirFS(shop.dir)))
	workspace.write(t, "go.work", "go 1.26\n\nuse ./shop\n")
	for dir, pattern := range map[string]string{shop.path("signup"): ".", workspace.dir: "./shop/signup"} {
		out := folder{dir, shop.env}.expect(t, 1, golangciLint(t), golangciRun(shop, pattern)...)
		if strings.Count(out, "(racy-insert)") != 1 {
			t.Errorf("in %s:\n%s", dir, out)
		}
	}
}

func TestGolangciLintAcceptsTheConfigurationToCopy(t *testing.T) {
	newShop(t).expect(t, 0, golangciLint(t), "config", "verify", "--config", pluginConfig)
}
