package orm

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/idemlint/idemlint/internal/load"
)

// readTableName notes what a TableName method returns.
func (s *settings) readTableName(prog *load.Program, pkg *load.Package, method *ast.FuncDecl) {
	function, ok := pkg.Info.Defs[method.Name].(*types.Func)
	result := defaultResult(method)
	if !ok || result == nil {
		return
	}
	name := text(pkg, result)
	if call, isCall := initialValue(pkg, result).(*ast.CallExpr); isCall && name == "" {
		name = nameThroughHelper(prog, pkg, call)
	}
	s.tableNames[function] = strings.NewReplacer(`"`, "", "`", "").Replace(name)
}

// defaultResult returns a function's last result, which is the default where an earlier one is conditional.
func defaultResult(function *ast.FuncDecl) ast.Expr {
	if function == nil || function.Body == nil || len(function.Body.List) == 0 {
		return nil
	}
	if last, ok := function.Body.List[len(function.Body.List)-1].(*ast.ReturnStmt); ok && len(last.Results) == 1 {
		return last.Results[0]
	}
	return nil
}

// nameThroughHelper returns the name that a function of the module makes of one constant, by joining other text to
// it. That text counts only when all of it is constant. A function that does anything else gives no name.
func nameThroughHelper(prog *load.Program, caller *load.Package, call *ast.CallExpr) string {
	helper := typeutil.StaticCallee(caller.Info, call)
	isConstant := func(arg ast.Expr) bool { return text(caller, arg) != "" }
	i := slices.IndexFunc(call.Args, isConstant)
	if helper == nil || i < 0 || i >= helper.Signature().Params().Len() || slices.ContainsFunc(call.Args[i+1:], isConstant) {
		return ""
	}
	pkg, declaration := declarationOf(prog, helper)
	result := defaultResult(declaration)
	if result == nil {
		return ""
	}
	given := text(caller, call.Args[i])
	pkg, result, parameter := handedOn(prog, pkg, result, helper.Signature().Params().At(i))
	var joined strings.Builder
	used, constant := false, true
	for _, piece := range pieces(pkg, result) {
		if name, _ := piece.expr.(*ast.Ident); pkg.Info.Uses[name] == parameter {
			piece.text, used = given, true
		}
		constant = constant && (piece.expr == nil || piece.text != "")
		joined.WriteString(piece.text)
	}
	switch {
	case !used:
		return ""
	case constant:
		return joined.String()
	}
	return given
}

// handedOn follows a result that only hands the parameter to another function of the module, and returns that one's.
func handedOn(prog *load.Program, pkg *load.Package, result ast.Expr, parameter *types.Var) (*load.Package, ast.Expr, *types.Var) {
	for range 4 {
		call, ok := result.(*ast.CallExpr)
		if !ok {
			break
		}
		next := typeutil.StaticCallee(pkg.Info, call)
		i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool {
			name, _ := arg.(*ast.Ident)
			return pkg.Info.Uses[name] == parameter
		})
		if next == nil || i < 0 || i >= next.Signature().Params().Len() {
			break
		}
		owner, declaration := declarationOf(prog, next)
		if defaultResult(declaration) == nil {
			break
		}
		pkg, result, parameter = owner, defaultResult(declaration), next.Signature().Params().At(i)
	}
	return pkg, result, parameter
}

// piece is a part of a string: an expression with its constant text, if any, or else a part of a format.
type piece struct {
	expr ast.Expr
	text string
}

// pieces splits a sum, or a formatted string, into what it joins.
func pieces(pkg *load.Package, e ast.Expr) []piece {
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		if e.Op == token.ADD {
			return append(pieces(pkg, e.X), pieces(pkg, e.Y)...)
		}
	case *ast.CallExpr:
		if callee := typeutil.StaticCallee(pkg.Info, e); callee == nil || callee.FullName() != "fmt.Sprintf" {
			break
		}
		between := strings.Split(strings.ReplaceAll(text(pkg, e.Args[0]), "%v", "%s"), "%s")
		if len(between) != len(e.Args) {
			break
		}
		all := []piece{{text: between[0]}}
		for i, arg := range e.Args[1:] {
			all = append(append(all, pieces(pkg, arg)...), piece{text: between[i+1]})
		}
		return all
	}
	return []piece{{e, text(pkg, e)}}
}

func declarationOf(prog *load.Program, function *types.Func) (*load.Package, *ast.FuncDecl) {
	for _, pkg := range prog.Packages {
		if pkg.Types != function.Pkg() {
			continue
		}
		for _, file := range pkg.Files {
			for _, decl := range file.Decls {
				if found, ok := decl.(*ast.FuncDecl); ok && pkg.Info.Defs[found.Name] == function {
					return pkg, found
				}
			}
		}
	}
	return nil, nil
}
