package load

import (
	"go/ast"
	"go/token"
	"go/types"
)

// census counts the syntax for which the type checker fills its tables.
type census struct{ expressions, names, declared, selectors int }

// Visit implements ast.Visitor.
func (c *census) Visit(node ast.Node) ast.Visitor {
	switch node := node.(type) {
	case *ast.Ident:
		c.names++
	case *ast.SelectorExpr:
		c.selectors++
	case *ast.KeyValueExpr:
	case ast.Expr:
		c.expressions++
	case *ast.Field:
		c.declared += len(node.Names)
	case *ast.ValueSpec:
		c.declared += len(node.Names)
	case *ast.FuncDecl, *ast.TypeSpec:
		c.declared++
	case *ast.AssignStmt:
		if node.Tok == token.DEFINE {
			c.declared += len(node.Lhs)
		}
	}
	return c
}

// newInfo sizes the tables by the syntax, which spares their growth.
func newInfo(files []*parsedFile) *types.Info {
	var all census
	for _, file := range files {
		all.expressions += file.census.expressions
		all.names += file.census.names
		all.declared += file.census.declared
		all.selectors += file.census.selectors
	}
	return &types.Info{
		Types:        make(map[ast.Expr]types.TypeAndValue, all.expressions+all.names-all.declared-all.selectors/2),
		Uses:         make(map[*ast.Ident]types.Object, all.names-all.declared),
		Defs:         make(map[*ast.Ident]types.Object, all.declared),
		Selections:   make(map[*ast.SelectorExpr]*types.Selection, all.selectors/2),
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		FileVersions: map[*ast.File]string{},
	}
}
