package schema

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// code is what a module's Go files say about its schema.
type code struct {
	tracer
	prog   *load.Program
	mapper *orm.Mapper

	migrations  []migration // DDL strings, and calls that are steps of a history
	models      []placed    // tables that a library brings up to date at every start
	unmigrated  []placed    // structs whose tags declare keys
	collections []step
	unanalysed  []result.Unanalysed

	file       *migration // the one being read
	entIndexes []entIndex
	// uniqueOptions holds each call that makes a MongoDB index unique, and whether that index was found.
	uniqueOptions map[token.Pos]bool
}

// placed is a step with the folder of the package that takes it.
type placed struct {
	dir  string
	step step
}

// libraries read the calls into the packages whose paths they match.
var libraries = []struct {
	owns func(path string) bool
	read func(c *code, call value, name string)
}{
	{func(path string) bool { return path == "gorm.io/gorm" || path == "github.com/jinzhu/gorm" }, (*code).gormCall},
	{func(path string) bool {
		return path == "github.com/uptrace/bun" || strings.HasPrefix(path, "github.com/go-pg/pg")
	}, (*code).bunCall},
	{orm.IsXorm, (*code).xormCall},
	{func(path string) bool { return strings.HasPrefix(path, "go.mongodb.org/") }, (*code).mongoCall},
}

func readCode(prog *load.Program, mapper *orm.Mapper) *code {
	packages := slices.DeleteFunc(slices.Clone(prog.Packages), func(pkg *load.Package) bool { return isSkipped(prog.Root, pkg.Dir) })
	c := &code{tracer: tracer{bindings: newBindings(packages)}, prog: prog, mapper: mapper, uniqueOptions: map[token.Pos]bool{}}
	for _, pkg := range packages {
		down := downHalves(pkg)
		for _, file := range pkg.Files {
			c.readFile(pkg, file, down)
		}
		c.readTags(pkg)
	}
	c.addEntIndexes()
	c.doubtLostOptions()
	return c
}

func (c *code) readFile(pkg *load.Package, file *ast.File, down map[ast.Node]bool) {
	c.file = &migration{file: c.prog.Position(file.Pos()).File}
	var starts []int // of each declaration's steps
	for _, decl := range file.Decls {
		starts = append(starts, len(c.file.steps))
		ast.Inspect(decl, func(node ast.Node) bool { return !down[node] && c.visit(pkg, node) })
	}
	if len(c.file.steps) > 0 {
		c.file.dropReversals(starts)
		c.migrations = append(c.migrations, *c.file)
	}
}

func (c *code) visit(pkg *load.Package, node ast.Node) (descend bool) {
	switch n := node.(type) {
	case *ast.ImportSpec, *ast.StructType:
		return false
	case *ast.FuncDecl:
		c.entSchemaMethod(pkg, n)
	case *ast.AssignStmt:
		c.entChecks(pkg, n)
	case *ast.CompositeLit:
		return !c.entTable(value{pkg: pkg, expr: n})
	case *ast.BasicLit, *ast.BinaryExpr:
		return !c.readString(value{pkg: pkg, expr: n.(ast.Expr)})
	case *ast.CallExpr:
		call := value{pkg: pkg, expr: n}
		_, callee := call.call()
		if callee == nil {
			return true
		}
		switch path := callee.Pkg().Path(); {
		case path == "fmt" && callee.Name() == "Sprintf":
			return !c.readString(call)
		case path == "errors", path == "log", path == "log/slog", path == "fmt" && callee.Name() == "Errorf":
			return slices.ContainsFunc(n.Args, func(arg ast.Expr) bool { _, isCall := arg.(*ast.CallExpr); return isCall })
		default:
			for _, library := range libraries {
				if library.owns(path) {
					library.read(c, call, callee.Name())
				}
			}
		}
	}
	return true
}

// takeMigrations removes and returns the migrations of the Go files under path.
func (c *code) takeMigrations(path string) []migration {
	var taken []migration
	c.migrations = slices.DeleteFunc(c.migrations, func(m migration) bool {
		if isWithin(m.file, path) {
			taken = append(taken, m)
		}
		return isWithin(m.file, path)
	})
	return taken
}

func (c *code) position(v value) result.Position { return c.prog.Position(v.expr.Pos()) }

// take adds a step to the history that the file belongs to.
func (c *code) take(at value, change sqltext.Change) {
	c.file.steps = append(c.file.steps, step{Change: change, at: c.position(at)})
}

func (c *code) report(at result.Position, reason string) {
	c.unanalysed = append(c.unanalysed, result.Unanalysed{File: at.File, Line: at.Line, Reason: reason})
}
