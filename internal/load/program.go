// Package load turns a module into typed syntax and SSA without compiling its dependencies.
package load

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/result"
)

// Program is a module, and the go.work modules that it imports. Dependencies have types but no function bodies.
type Program struct {
	Root     string // the module's folder
	Fset     *token.FileSet
	SSA      *ssa.Program // built with ssa.InstantiateGenerics
	Packages []*Package   // those that loaded, dependencies first, in a stable order; no test files
	// Imported holds the path of every package that the module imports, directly or not.
	Imported map[string]bool
	Broken   []result.Unanalysed // what did not load, or only in part, each with its cause
	// Unsettled says that a dependency could not be had, so the same sources may load differently next time.
	Unsettled bool

	fromCgo map[*token.File]bool
}

// Package is one of the program's own packages.
type Package struct {
	Path  string
	Dir   string
	Files []*ast.File // with comments
	Types *types.Package
	Info  *types.Info // with Types, Defs and Uses
	SSA   *ssa.Package
}

// Position gives the place of pos in the file as saved, whatever //line comments say.
func (p *Program) Position(pos token.Pos) result.Position {
	// Only cgo's own //line comments lead from its output back to the saved file.
	at := p.Fset.PositionFor(pos, len(p.fromCgo) > 0 && p.fromCgo[p.Fset.File(pos)])
	return result.Position{File: at.Filename, Line: at.Line, Column: at.Column}
}
