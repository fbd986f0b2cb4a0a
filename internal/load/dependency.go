package load

import (
	"bytes"
	"context"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"slices"
	"strings"

	gomodule "golang.org/x/mod/module"
	"golang.org/x/tools/go/gcexportdata"

	"github.com/idemlint/idemlint/internal/parallel"
)

// dependency is a package of which only the declarations are type-checked.
type dependency struct {
	*listing
	files   []*ast.File
	needs   []string // the imports that its declarations use
	types   *types.Package
	checked chan struct{}
	// These hold for the package or for one that it needs.
	inexact, fakedC bool
	missing         string
}

// dependencyGraph is the packages under some imports.
type dependencyGraph struct {
	listings map[string]*listing
	fset     *token.FileSet
	nodes    map[string]*dependency // those whose declarations are needed
}

// exportFromSource makes an export for each of paths. It compiles no Go.
func (s *Sources) exportFromSource(ctx context.Context, mode cgoMode, paths []string) ([]*export, error) {
	listings, err := s.toolchain.list(ctx, "-deps", slices.DeleteFunc(slices.Clone(paths), isPattern))
	if err != nil {
		return nil, err
	}
	g := &dependencyGraph{listings: listings, fset: token.NewFileSet(), nodes: map[string]*dependency{}}
	if mode == compileC {
		if err := g.compileC(ctx, s.toolchain); err != nil {
			return nil, err
		}
	}
	own := map[string]bool{}
	for path := range listings {
		m, dir := s.workspace.locate(path)
		own[path] = m != nil && dir == listings[path].Dir
	}

	exports := make([]*export, len(paths))
	var roots []string
	for i, path := range paths {
		exports[i] = g.outline(path, own)
		if exports[i].failure == "" && exports[i].SourceDir == "" {
			roots = append(roots, path)
		}
	}
	if err := g.parse(ctx, roots); err != nil {
		return nil, err
	}
	if err := g.check(ctx, roots, s.toolchain.sizes()); err != nil {
		return nil, err
	}
	return exports, parallel.Each(ctx, len(paths), func(i int) error {
		if slices.Contains(roots, paths[i]) {
			g.nodes[paths[i]].fill(exports[i])
		}
		return nil
	})
}

// isPattern reports whether go list would take an import path for something other than one package.
func isPattern(path string) bool {
	return gomodule.CheckImportPath(path) != nil || strings.Contains(path, "...") ||
		slices.Contains([]string{"all", "std", "cmd", "tool", "work"}, path)
}

// compileC has cgo run on the packages outside the standard library, whose own API has nothing from C.
func (g *dependencyGraph) compileC(ctx context.Context, t *toolchain) error {
	var paths []string
	for path, listed := range g.listings {
		if len(listed.CgoFiles) > 0 && !listed.Standard {
			paths = append(paths, path)
		}
	}
	compiled, err := t.list(ctx, "-compiled", paths)
	for path, listed := range compiled {
		g.listings[path].CompiledGoFiles = listed.CompiledGoFiles
	}
	return err
}

// outline returns all of an export but its types.
func (g *dependencyGraph) outline(path string, own map[string]bool) *export {
	listed := g.listings[path]
	switch {
	case listed == nil:
		return &export{failure: "cannot import " + path + ": it is not the path of a package", unsettled: true}
	case listed.Error != nil:
		return &export{failure: "cannot import " + path + ": " + listed.failure(), unsettled: true}
	}
	outlined, closure := new(export), map[string]bool{}
	for queue := []*listing{listed}; len(queue) > 0; queue = queue[1:] {
		outlined.unsettled = outlined.unsettled || queue[0].Error != nil
		if own[queue[0].ImportPath] {
			outlined.SourceDir = listed.Dir
			continue // what the program's own code imports changes with each edit
		}
		for _, imported := range queue[0].Imports {
			if next := g.listings[imported]; next != nil && !closure[imported] {
				closure[imported] = true
				queue = append(queue, next)
			}
		}
	}
	outlined.Closure = slices.Sorted(maps.Keys(closure))
	return outlined
}

// parse reads the declarations of the roots, then of the packages that those use, and so on.
func (g *dependencyGraph) parse(ctx context.Context, wanted []string) error {
	for len(wanted) > 0 {
		var round []*dependency
		for _, path := range wanted {
			if g.nodes[path] == nil {
				g.nodes[path] = &dependency{listing: g.listings[path], checked: make(chan struct{})}
				round = append(round, g.nodes[path])
			}
		}
		if err := parallel.Each(ctx, len(round), func(i int) error { return g.parseOne(round[i]) }); err != nil {
			return err
		}
		wanted = nil
		for _, d := range round {
			wanted = append(wanted, d.needs...)
		}
	}
	return nil
}

func (g *dependencyGraph) parseOne(d *dependency) error {
	if d.Error != nil {
		d.missing = d.failure()
		return nil
	}
	d.fakedC = len(d.CgoFiles) > 0 && len(d.CompiledGoFiles) == 0 && !d.Standard
	for _, name := range d.paths() {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		// Errors are not fatal: the dependency may be written for a newer Go than this parser knows.
		file, err := parser.ParseFile(g.fset, name, hollow(text), parser.SkipObjectResolution|parser.AllErrors)
		d.inexact = d.inexact || err != nil
		d.files = append(d.files, file)
	}
	for _, path := range keepAPI(d.files, func(path string) string { return g.nameOf(d.resolve(path)) }) {
		if path = d.resolve(path); g.listings[path] != nil && path != "unsafe" {
			d.needs = append(d.needs, path)
		}
	}
	return nil
}

// nameOf returns the name of a package, or nothing where it could not be listed.
func (g *dependencyGraph) nameOf(path string) string {
	if listed := g.listings[path]; listed != nil {
		return listed.Name
	}
	return ""
}

func (g *dependencyGraph) check(ctx context.Context, roots []string, sizes types.Sizes) error {
	// There is no cycle: go list marks a package of each with an error, and such a package needs nothing.
	depths := map[*dependency]int{}
	var ordered []*dependency
	var measure func(path string) int
	measure = func(path string) int {
		d := g.nodes[path]
		if _, ok := depths[d]; !ok {
			depths[d] = 0
			for _, need := range d.needs {
				depths[d] = max(depths[d], measure(need)+1)
			}
			ordered = append(ordered, d)
		}
		return depths[d]
	}
	for _, root := range roots {
		measure(root)
	}
	slices.SortStableFunc(ordered, func(a, b *dependency) int { return depths[a] - depths[b] })
	return parallel.Each(ctx, len(ordered), func(i int) error {
		g.checkOne(ordered[i], sizes)
		return nil
	})
}

func (g *dependencyGraph) checkOne(d *dependency, sizes types.Sizes) {
	defer close(d.checked)
	imports := map[string]*types.Package{}
	for _, path := range d.needs {
		need := g.nodes[path]
		<-need.checked
		imports[path] = need.types
		d.inexact, d.fakedC = d.inexact || need.inexact, d.fakedC || need.fakedC
		if d.missing == "" {
			d.missing = need.missing
		}
	}
	if d.missing != "" {
		return
	}
	config := types.Config{
		Sizes: sizes, IgnoreFuncBodies: true, FakeImportC: true,
		Importer: importerFunc(func(path string) (*types.Package, error) { return lookUp(imports, d.resolve(path)) }),
		Error:    func(error) { d.inexact = true },
	}
	d.types, _ = config.Check(d.ImportPath, g.fset, d.files, nil)
	d.files = nil
}

// fill completes the export of a checked package. Positions are left out: nothing is reported in a dependency.
func (d *dependency) fill(e *export) {
	var data bytes.Buffer
	if d.missing != "" {
		e.failure, e.unsettled = "cannot import "+d.ImportPath+": "+d.missing, true
	} else if err := gcexportdata.Write(&data, nil, d.types); err != nil {
		e.failure, e.unsettled = "cannot read the types of "+d.ImportPath+": "+err.Error(), true
	} else {
		e.Types, e.Inexact, e.FakedC = data.Bytes(), d.inexact, d.fakedC
		for _, name := range d.types.Scope().Names() {
			if c, ok := d.types.Scope().Lookup(name).(*types.Const); ok && c.Val().Kind() == constant.Unknown {
				e.Valueless = append(e.Valueless, name)
			}
		}
	}
}
