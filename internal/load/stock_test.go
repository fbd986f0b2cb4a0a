package load_test

import (
	"flag"
	"fmt"
	"go/types"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/idemlint/idemlint/internal/casetest"
	"github.com/idemlint/idemlint/internal/load"
)

var otherModule = flag.String("module", "", "compare with the stock loader on the module in this folder")

func TestSameAsStockLoader(t *testing.T) {
	dir := *otherModule
	if dir == "" {
		archive, err := os.ReadFile("testdata/stock.txtar")
		if err != nil {
			t.Fatal(err)
		}
		dir = casetest.Write(t, t.TempDir(), string(archive))
	}
	stock, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadAllSyntax | packages.NeedModule}, "./...")
	if err != nil || packages.PrintErrors(stock) > 0 {
		t.Fatalf("the stock loader failed: %v", err)
	}
	stockProgram, stockPackages := ssautil.Packages(stock, ssa.InstantiateGenerics)
	stockProgram.Build()
	// What a dependency takes from C is left unknown until the module uses it, and then its SSA is compared.
	withC := map[string]bool{}
	for pkg := range packages.Postorder(stock) {
		withC[pkg.PkgPath] = pkg.Module != nil && len(pkg.CompiledGoFiles) > len(pkg.GoFiles)
	}
	want := describe(stockPackages, withC)

	for _, state := range []string{"cold", "warm"} {
		prog := mustLoad(t, load.Config{Dir: dir})
		var own []*ssa.Package
		for _, pkg := range prog.Packages {
			own = append(own, pkg.SSA)
		}
		got := describe(own, withC)
		if len(got) != len(want) {
			t.Errorf("%s: %d functions and imported objects, want %d", state, len(got), len(want))
		}
		for name := range want {
			if got[name] != want[name] {
				t.Fatalf("%s: %s is\n%s\nwant\n%s", state, name, got[name], want[name])
			}
		}
		for pkg := range packages.Postorder(stock) {
			for _, imported := range pkg.Imports {
				if !prog.Imported[imported.PkgPath] && imported.PkgPath != "runtime/cgo" {
					t.Fatalf("%s: Imported lacks %s", state, imported.PkgPath)
				}
			}
		}
	}
	t.Logf("compared %d functions and imported objects", len(want))
}

// describe returns the SSA of each function in the packages, and each exported object of what they import.
func describe(own []*ssa.Package, skipped map[string]bool) map[string]string {
	texts := map[string]string{}
	var add func(fn *ssa.Function)
	add = func(fn *ssa.Function) {
		var text strings.Builder
		_, _ = fn.WriteTo(&text)
		texts[fn.String()] = text.String()
		for _, closure := range fn.AnonFuncs {
			add(closure)
		}
	}
	for _, pkg := range own {
		for _, member := range pkg.Members {
			if fn, ok := member.(*ssa.Function); ok {
				add(fn)
			} else if named, ok := member.Type().(*types.Named); ok && member.Object() == named.Obj() {
				for method := range named.Methods() {
					add(pkg.Prog.FuncValue(method))
				}
			}
		}
		for _, imported := range pkg.Pkg.Imports() {
			for _, name := range imported.Scope().Names() {
				if object := imported.Scope().Lookup(name); object.Exported() && !skipped[imported.Path()] {
					texts["object "+imported.Path()+"."+name] = describeObject(object)
				}
			}
		}
	}
	// Export data keeps no trace of which of two spellings of one type was written.
	spellings := strings.NewReplacer("interface{}", "any", "uint8", "byte", "int32", "rune")
	for name, text := range texts {
		texts[name] = strings.Join(strings.Fields(spellings.Replace(text)), " ")
	}
	return texts
}

func describeObject(object types.Object) string {
	switch object := object.(type) {
	case *types.Const:
		return fmt.Sprint(object, " = ", object.Val())
	case *types.TypeName:
		methods := types.NewMethodSet(types.NewPointer(object.Type()))
		if contract, ok := object.Type().Underlying().(*types.Interface); ok {
			return fmt.Sprint(contract.NumMethods(), types.NewMethodSet(contract).Len())
		}
		return fmt.Sprint(object.Type(), object.Type().Underlying(), methods.Len())
	}
	return object.String()
}
