package load

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"github.com/idemlint/idemlint/internal/mend"
	"github.com/idemlint/idemlint/internal/result"
)

// unit is a source package on its way through one load.
type unit struct {
	sourcePackage
	needs   map[string]*unit // the source packages that it imports
	depth   int              // the length of its longest chain of needs
	syntax  []*parsedFile
	types   *types.Package
	info    *types.Info
	checked chan struct{}
	mender  *mend.Mender        // nil for a package that needed no mending
	gaps    []result.Unanalysed // what it lost, if it loaded in part
}

// order returns a unit for each package, each after those that it imports. An import that closes a cycle is a fault.
func order(packages map[string]*sourcePackage) []*unit {
	var units []*unit
	visited, finished := map[string]*unit{}, map[string]bool{}
	var visit func(path string) *unit
	visit = func(path string) *unit {
		if u, ok := visited[path]; ok {
			return u
		}
		u := &unit{sourcePackage: *packages[path], needs: map[string]*unit{}, checked: make(chan struct{})}
		visited[path] = u
		for _, imported := range u.imports {
			if packages[imported.path] == nil {
				continue
			}
			need := visit(imported.path)
			if !finished[imported.path] {
				u.fault = u.faultAt(imported.at, "its import of "+imported.path+" is part of a cycle")
				continue
			}
			u.needs[imported.path] = need
			u.depth = max(u.depth, need.depth+1)
		}
		finished[path] = true
		units = append(units, u)
		return u
	}
	for _, path := range sortedKeys(packages) {
		visit(path)
	}
	// Neighbours of one depth can be checked side by side.
	slices.SortFunc(units, func(a, b *unit) int { return cmp.Or(a.depth-b.depth, cmp.Compare(a.path, b.path)) })
	return units
}

func (u *unit) trees() []*ast.File {
	trees := make([]*ast.File, len(u.syntax))
	for i, file := range u.syntax {
		trees[i] = file.tree
	}
	return trees
}

// parsedFile is a file with its range of positions.
type parsedFile struct {
	sourceFile
	base   int
	tree   *ast.File
	census census
	err    error
}

// layOut gives each file its positions before any is parsed, so that they are the same on every run.
func layOut(units []*unit) []*parsedFile {
	var files []*parsedFile
	base := 2 // parse needs a position to spare
	for _, u := range units {
		for _, source := range u.files {
			file := &parsedFile{sourceFile: source, base: base}
			base += len(source.text) + 1
			u.syntax = append(u.syntax, file)
			files = append(files, file)
		}
	}
	return files
}

func (f *parsedFile) parse(fset *token.FileSet) {
	// The parser takes the next free position of its file set.
	scratch := token.NewFileSet()
	scratch.AddFile("", f.base-1, 0)
	f.tree, f.err = parser.ParseFile(scratch, f.name, f.text, parser.ParseComments|parser.SkipObjectResolution)
	shortenBlobs(f.tree)
	ast.Walk(&f.census, f.tree)
	f.tree.GoVersion = checkable(f.tree.GoVersion)
	fset.AddExistingFiles(scratch.File(token.Pos(f.base)))
}
