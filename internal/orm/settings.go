package orm

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/idemlint/idemlint/internal/load"
)

// settings are what a program says about naming. A prefix that is known only at run time counts as none, since
// the schema and the queries then agree without it.
type settings struct {
	tableNames map[*types.Func]string // what each TableName method returns

	gormV1, gormSingular, gormKeepsCase, gormPrefixUnknown bool
	gormPrefix                                             string

	xormTables, xormColumns func(name string) string

	dbLowersNames bool // an untagged field's column is its name in lower case, and not in snake case
	pop           bool
	onlyGoPG      bool // and not bun, whose tags it shares
}

// IsXorm reports whether path is xorm's, or one of its packages'.
func IsXorm(path string) bool {
	return strings.HasPrefix(path, "xorm.io/") || strings.HasPrefix(path, "github.com/go-xorm/") || strings.HasPrefix(path, "github.com/xorm-io/")
}

func readSettings(prog *load.Program) *settings {
	s := &settings{tableNames: map[*types.Func]string{}, xormTables: xormSnake, xormColumns: xormSnake}
	s.gormV1 = prog.Imported["github.com/jinzhu/gorm"] && !prog.Imported["gorm.io/gorm"]
	s.dbLowersNames = prog.Imported["github.com/jmoiron/sqlx"]
	for path := range prog.Imported {
		s.onlyGoPG = s.onlyGoPG || strings.HasPrefix(path, "github.com/go-pg/pg") && !prog.Imported["github.com/uptrace/bun"]
		s.pop = s.pop || strings.HasPrefix(path, "github.com/gobuffalo/pop") || strings.HasPrefix(path, "github.com/ory/pop")
	}
	for _, pkg := range prog.Packages {
		configures := slices.ContainsFunc(pkg.Types.Imports(), func(imported *types.Package) bool {
			return strings.Contains(imported.Path(), "gorm") || IsXorm(imported.Path())
		})
		for _, file := range pkg.Files {
			for _, decl := range file.Decls {
				if method, ok := decl.(*ast.FuncDecl); ok && method.Name.Name == "TableName" && method.Body != nil {
					s.readTableName(prog, pkg, method)
				}
			}
			if configures {
				for node := range ast.Preorder(file) {
					s.readConfiguration(pkg, node)
				}
			}
		}
	}
	return s
}

// text returns the constant string that e is, or nothing.
func text(pkg *load.Package, e ast.Expr) string {
	if value := pkg.Info.Types[initialValue(pkg, e)].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value)
	}
	return ""
}

func isTrue(pkg *load.Package, e ast.Expr) bool {
	value := pkg.Info.Types[e].Value
	return value != nil && value.Kind() == constant.Bool && constant.BoolVal(value)
}

// initialValue returns what a variable of the package was declared with, and any other expression as it is.
func initialValue(pkg *load.Package, e ast.Expr) ast.Expr {
	name, _ := e.(*ast.Ident)
	variable, ok := pkg.Info.Uses[name].(*types.Var)
	if !ok {
		return e
	}
	for _, file := range pkg.Files {
		if variable.Pos() < file.FileStart || variable.Pos() > file.FileEnd {
			continue
		}
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.AssignStmt:
				if n.Pos() == variable.Pos() {
					return n.Rhs[0]
				}
			case *ast.ValueSpec:
				if n.Pos() == variable.Pos() && len(n.Values) > 0 {
					return n.Values[0]
				}
			}
		}
	}
	return e
}

func (s *settings) readConfiguration(pkg *load.Package, node ast.Node) {
	switch n := node.(type) {
	case *ast.KeyValueExpr:
		key, _ := n.Key.(*ast.Ident)
		field := pkg.Info.Uses[key]
		if field == nil || field.Pkg() == nil || field.Pkg().Path() != "gorm.io/gorm/schema" {
			return
		}
		switch field.Name() {
		case "TablePrefix":
			s.gormPrefix = text(pkg, n.Value)
			s.gormPrefixUnknown = pkg.Info.Types[initialValue(pkg, n.Value)].Value == nil
		case "SingularTable":
			s.gormSingular = isTrue(pkg, n.Value)
		case "NoLowerCase":
			s.gormKeepsCase = isTrue(pkg, n.Value)
		}
	case *ast.AssignStmt:
		if name, ok := n.Lhs[0].(*ast.SelectorExpr); ok && s.gormV1 && name.Sel.Name == "DefaultTableNameHandler" {
			s.gormPrefix = prefixAddedBy(pkg, n.Rhs[0])
			s.gormPrefixUnknown = s.gormPrefix == ""
		}
	case *ast.CallExpr:
		callee := typeutil.Callee(pkg.Info, n)
		if callee == nil || callee.Pkg() == nil || len(n.Args) != 1 {
			return
		}
		switch name, xorm := callee.Name(), IsXorm(callee.Pkg().Path()); {
		case name == "SingularTable" && s.gormV1:
			s.gormSingular = isTrue(pkg, n.Args[0])
		case name == "SetMapper" && xorm:
			s.xormTables = xormMapper(pkg, n.Args[0])
			s.xormColumns = s.xormTables
		case name == "SetTableMapper" && xorm:
			s.xormTables = xormMapper(pkg, n.Args[0])
		case name == "SetColumnMapper" && xorm:
			s.xormColumns = xormMapper(pkg, n.Args[0])
		}
	}
}

// prefixAddedBy returns the constant that a function puts before a name, or nothing.
func prefixAddedBy(pkg *load.Package, fn ast.Expr) string {
	for node := range ast.Preorder(fn) {
		if sum, ok := node.(*ast.BinaryExpr); ok {
			return text(pkg, sum.X)
		}
	}
	return ""
}

func xormMapper(pkg *load.Package, e ast.Expr) func(string) string {
	e = initialValue(pkg, e)
	kind := ""
	if named, ok := pointee(pkg.Info.TypeOf(e)).(*types.Named); ok {
		kind = named.Obj().Name()
	}
	call, _ := e.(*ast.CallExpr)
	switch {
	case kind == "GonicMapper":
		return gonicSnake
	case kind == "SameMapper":
		return strings.ToLower
	case kind == "CacheMapper" && call != nil && len(call.Args) == 1:
		return xormMapper(pkg, call.Args[0])
	case (kind == "PrefixMapper" || kind == "SuffixMapper") && call != nil && len(call.Args) == 2:
		inner, affix := xormMapper(pkg, call.Args[0]), text(pkg, call.Args[1])
		if kind == "PrefixMapper" {
			return func(name string) string { return affix + inner(name) }
		}
		return func(name string) string { return inner(name) + affix }
	}
	return xormSnake
}
