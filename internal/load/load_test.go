package load_test

import (
	"fmt"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/idemlint/idemlint/internal/cache"
	"github.com/idemlint/idemlint/internal/cache/cachetest"
	"github.com/idemlint/idemlint/internal/casetest"
	"github.com/idemlint/idemlint/internal/load"
)

func TestMain(m *testing.M) { os.Exit(cachetest.Run(m)) }

const goMod = "-- go.mod --\nmodule m\n\ngo 1.24\n"

func mustLoad(t *testing.T, cfg load.Config) *load.Program {
	t.Helper()
	prog, err := load.Load(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	return prog
}

// expect compares the packages that loaded, in order, and the start of what is said of each that did not.
func expect(t *testing.T, prog *load.Program, loaded string, broken ...string) {
	t.Helper()
	var paths, faults []string
	for _, pkg := range prog.Packages {
		paths = append(paths, pkg.Path)
	}
	for _, fault := range prog.Broken {
		file, _ := filepath.Rel(prog.Root, fault.File)
		_, cause, _ := strings.Cut(fault.Reason, ": ")
		faults = append(faults, fmt.Sprintf("%s:%d: %s", filepath.ToSlash(file), fault.Line, cause))
	}
	slices.Sort(faults)
	if got := strings.Join(paths, " "); got != loaded {
		t.Errorf("loaded %q, want %q", got, loaded)
	}
	if !slices.EqualFunc(faults, broken, strings.HasPrefix) {
		t.Errorf("broken:\n%s\nwant:\n%s", strings.Join(faults, "\n"), strings.Join(broken, "\n"))
	}
}

// constantX gives the value of X in the package that was loaded last.
func constantX(t *testing.T, prog *load.Program) string {
	t.Helper()
	if len(prog.Broken) > 0 {
		t.Fatal(prog.Broken)
	}
	return prog.Packages[len(prog.Packages)-1].Types.Scope().Lookup("X").(*types.Const).Val().String()
}

func TestBrokenPackagesLeaveTheRest(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	prog := mustLoad(t, load.Config{Dir: casetest.Write(t, t.TempDir(), goMod+`
-- good/a.go --
package good
import _ "embed"
//go:embed absent.txt
var Page string
-- good/a_test.go --
not Go
-- syntax/a.go --
package syntax

func {
-- empty/a.go --
-- mistyped/a.go --
package mistyped

var N int = "one"
-- user/a.go --
package user
import _ "m/mistyped"
-- missing/a.go --
package missing
import _ "example.org/gone"
-- pattern/a.go --
package pattern
import _ "net/..."
-- mixed/a.go --
package one
-- mixed/b.go --
package two
-- cycle/a/a.go --
package a
import _ "m/cycle/b"
-- cycle/b/b.go --
package b
import _ "m/cycle/a"
`)})
	expect(t, prog, "m/good m/missing m/mistyped m/pattern m/cycle/a m/user",
		"cycle/a/a.go:2: it imports m/cycle/b, which did not load",
		"cycle/b/b.go:2: its import of m/cycle/a is part of a cycle",
		"empty/a.go:1: expected 'package'",
		"missing/a.go:2: cannot import example.org/gone: no required module provides",
		"mistyped/a.go:3: cannot use \"one\"",
		"mixed/b.go:1: this file is in package two, and a.go in package one",
		"pattern/a.go:2: cannot import net/...: it is not the path of a package",
		"syntax/a.go:3: expected 'IDENT'")
	if !prog.Unsettled {
		t.Error("a missing dependency may come later, but the program is settled")
	}
}

func TestFoldersThatPatternsLeaveOut(t *testing.T) {
	dir := casetest.Write(t, t.TempDir(), `
-- go.mod --
module m
go 1.25
ignore ./web
-- a.go --
package m
import _ "m/_imported"
-- _imported/a.go --
package imported
-- _other/a.go --
broken
-- testdata/a.go --
broken
-- web/a.go --
broken
-- x/web/a.go --
package web
-- nested/go.mod --
module nested
-- nested/a.go --
broken
`)
	expect(t, mustLoad(t, load.Config{Dir: filepath.Join(dir, "x")}), "m/_imported m/x/web m")
}

func TestBuildTags(t *testing.T) {
	dir := casetest.Write(t, t.TempDir(), goMod+`require lib v0.0.0
replace lib => ./lib
-- off.go --
//go:build !pro
package m
import "lib"
const X = "own off, " + lib.X
-- on.go --
//go:build pro && go1.22
package m
import "lib"
const X = "own on, " + lib.X
-- lib/go.mod --
module lib
-- lib/off.go --
//go:build !pro
package lib
const X = "lib off"
-- lib/on.go --
//go:build pro
package lib
const X = "lib on"
`)
	for _, test := range []struct{ goflags, tags, want string }{
		{"", "", `"own off, lib off"`},
		{"", "x,pro", `"own on, lib on"`},
		{"-tags=pro", "", `"own on, lib on"`},
		{"-tags=pro", "other", `"own off, lib off"`},
	} {
		t.Setenv("GOFLAGS", test.goflags)
		if got := constantX(t, mustLoad(t, load.Config{Dir: dir, Tags: load.SplitTags(test.tags)})); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestEditToADependencyIsSeen(t *testing.T) {
	const user = "\n-- a.go --\npackage m\nimport \"example.org/lib\"\nconst X = lib.X\n"
	for file, module := range map[string]string{
		"m/vendor/example.org/lib/lib.go": "require example.org/lib v1.0.0\n-- vendor/modules.txt --\n# example.org/lib v1.0.0\n## explicit; go 1.24\nexample.org/lib",
		"lib/lib.go":                      "require example.org/lib v1.0.0\nreplace example.org/lib => ../lib\n-- ../lib/go.mod --\nmodule example.org/lib",
	} {
		parent := t.TempDir()
		dir := casetest.Write(t, filepath.Join(parent, "m"), goMod+module+user)
		for _, want := range []string{"1", "2"} {
			casetest.Write(t, parent, "-- "+file+" --\npackage lib\nconst X = "+want)
			if got := constantX(t, mustLoad(t, load.Config{Dir: dir})); got != want {
				t.Errorf("%s: X is %s, want %s", file, got, want)
			}
		}
	}
}

func TestWorkspace(t *testing.T) {
	dir := casetest.Write(t, t.TempDir(), `
-- go.work --
go 1.24
use (
	./app
	./lib
)
-- app/go.mod --
module app
go 1.24
-- app/a.go --
package app
import _ "lib/store"
-- lib/go.mod --
module lib
go 1.24
-- lib/store/a.go --
package store
-- lib/unused/a.go --
package unused
-- stray/go.mod --
module stray
`)
	expect(t, mustLoad(t, load.Config{Dir: filepath.Join(dir, "app")}), "lib/store app")
	expect(t, mustLoad(t, load.Config{Dir: dir}), "lib/store lib/unused app")
	if _, err := load.Load(t.Context(), load.Config{Dir: filepath.Join(dir, "stray")}); err == nil || !strings.Contains(err.Error(), "go work use") {
		t.Errorf("a module outside the workspace: %v", err)
	}
}

func TestDependencyThatImportsTheModule(t *testing.T) {
	dir := casetest.Write(t, t.TempDir(), goMod+`require addon v0.0.0
replace addon => ./addon
-- api/a.go --
package api
type Options struct{ N int }
-- a.go --
package m
import ("m/api"; "addon")
var Options api.Options = addon.Defaults()
-- addon/go.mod --
module addon
-- addon/a.go --
package addon
import "m/api"
func Defaults() api.Options { return api.Options{} }
`)
	expect(t, mustLoad(t, load.Config{Dir: dir}), "m/api m")
}

func TestDependencyThatDoesNotTypeCheck(t *testing.T) {
	dir := casetest.Write(t, t.TempDir(), goMod+`require lib v0.0.0
replace lib => ./lib
-- spared/a.go --
package spared
import "lib"
var N = lib.Good()
-- hit/a.go --
package hit
import "lib"
func F() { println(lib.Bad()) }
-- lib/go.mod --
module lib
-- lib/a.go --
package lib
func Good() int { return 1 }
func Bad() FromTheFuture
`)
	expect(t, mustLoad(t, load.Config{Dir: dir}), "m/hit m/spared", "hit/a.go:3: the type of")
}

func TestModuleForANewerGo(t *testing.T) {
	t.Setenv("GOTOOLCHAIN", "local")
	prog := mustLoad(t, load.Config{Dir: casetest.Write(t, t.TempDir(), `
-- go.mod --
module m
go 1.999.0
-- plain/a.go --
package plain
import "strings"
var N = strings.Count("a", "a")
-- novel/a.go --
package novel
import "strings"
var N = strings.Novel
`)})
	expect(t, prog, "m/novel m/plain", "novel/a.go:3: undefined: strings.Novel (the module is for go1.999.0, and idemlint was built with go1.")
}

func TestCgo(t *testing.T) {
	if out, err := exec.Command("go", "env", "CGO_ENABLED").Output(); err != nil || string(out[:1]) != "1" {
		t.Skip("cgo is not enabled")
	}
	t.Run("in the module", func(t *testing.T) {
		dir := casetest.Write(t, t.TempDir(), goMod+`-- a.go --
package m

// static int seven(void) { return 7; }
import "C"

func Seven() int { return int(C.seven()) }
`)
		prog := mustLoad(t, load.Config{Dir: dir})
		expect(t, prog, "m")
		if at := prog.Position(prog.Packages[0].SSA.Func("Seven").Pos()); at.File != filepath.Join(dir, "a.go") || at.Line != 6 {
			t.Errorf("Seven is at %v", at)
		}
	})
	t.Run("in a dependency", func(t *testing.T) {
		dir := casetest.Write(t, t.TempDir(), goMod+`require lib v0.0.0
replace lib => ./lib
-- a.go --
package m
import "lib"
const X = lib.Seven
func F(code lib.Code) bool { return code == X }
-- lib/go.mod --
module lib
go 1.24
-- lib/a.go --
package lib

// #define SEVEN 7
import "C"

type Code int

const Seven Code = C.SEVEN
`)
		for range 2 {
			if got := constantX(t, mustLoad(t, load.Config{Dir: dir})); got != "7" {
				t.Errorf("X is %s", got)
			}
		}
	})
}

func TestWarmLoadRunsNoGoCommand(t *testing.T) {
	dir := casetest.Write(t, t.TempDir(), goMod+"-- a.go --\npackage m\nimport \"math\"\nconst X = math.MaxInt8\n")
	cacheDir := t.TempDir()
	loadWith := func(path string) (*load.Program, error) {
		sources, err := load.Read(t.Context(), load.Config{Dir: dir})
		if err != nil {
			t.Fatal(err)
		}
		defer t.Setenv("PATH", os.Getenv("PATH"))
		t.Setenv("PATH", path)
		return sources.Load(t.Context(), cache.At(cacheDir))
	}
	if _, err := loadWith(""); err == nil {
		t.Fatal("a cold load needs the go command")
	}
	for _, damage := range []bool{false, true} {
		if damage {
			entries, _ := filepath.Glob(filepath.Join(cacheDir, "*"))
			for _, entry := range entries {
				if err := os.WriteFile(entry, []byte("not what was written"), 0o666); err != nil {
					t.Fatal(err)
				}
			}
		}
		for _, path := range []string{os.Getenv("PATH"), ""} {
			prog, err := loadWith(path)
			if err != nil {
				t.Fatal(err)
			}
			if got := constantX(t, prog); got != "127" {
				t.Errorf("X is %s", got)
			}
		}
	}
}

func TestPositionsAreTheSameOnEveryLoad(t *testing.T) {
	archive := goMod
	for i := range 40 {
		archive += fmt.Sprintf("-- p%d/a%d.go --\npackage p\n//line other.go:99\nfunc F%[2]d() {}\n", i%4, i)
	}
	cfg := load.Config{Dir: casetest.Write(t, t.TempDir(), archive)}
	first, second := mustLoad(t, cfg), mustLoad(t, cfg)
	for p, pkg := range first.Packages {
		for f, file := range pkg.Files {
			pos := file.Decls[0].Pos()
			if other := second.Packages[p].Files[f].Decls[0].Pos(); pos != other || first.Position(pos).Line != 3 {
				t.Fatalf("%v is at %d, then at %d", first.Position(pos), pos, other)
			}
		}
	}
}
