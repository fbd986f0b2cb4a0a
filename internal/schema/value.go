package schema

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/idemlint/idemlint/internal/load"
)

// value is an expression, with the choices that were made on the way to it.
type value struct {
	pkg     *load.Package
	expr    ast.Expr
	choices *choice
}

// choice says which call of a function, which literal of a struct or which entry of a map a value came through.
// Values traced under the same choices belong together, as a collection's name and its indexes do.
type choice struct {
	among, taken token.Pos
	earlier      *choice
}

// choose adds a choice, unless an earlier one contradicts it.
func (c *choice) choose(among, taken token.Pos) (*choice, bool) {
	for earlier := c; earlier != nil; earlier = earlier.earlier {
		if earlier.among == among {
			return c, earlier.taken == taken
		}
	}
	return &choice{among, taken, c}, true
}

func (v value) with(e ast.Expr) value { return value{v.pkg, e, v.choices} }

// under returns v as seen under the choices that led to other.
func (v value) under(other value) value { return value{v.pkg, v.expr, other.choices} }

func (v value) typ() types.Type { return v.pkg.Info.TypeOf(v.expr) }

// call returns the call that v is, and the function that it calls.
func (v value) call() (*ast.CallExpr, *types.Func) {
	call, ok := ast.Unparen(v.expr).(*ast.CallExpr)
	if !ok {
		return nil, nil
	}
	callee, ok := typeutil.Callee(v.pkg.Info, call).(*types.Func)
	if !ok || callee.Pkg() == nil {
		return nil, nil
	}
	return call, callee
}

// field returns what a struct literal gives the field. Its expr is nil when that is nothing.
func (v value) field(name string) value {
	for field, given := range literalFields(v.pkg, v.expr) {
		if field.Name() == name {
			return v.with(given)
		}
	}
	return v.with(nil)
}

// receiver returns the value on which v calls a method. Its expr is nil when v is no such call.
func (v value) receiver() value {
	if call, callee := v.call(); callee != nil && callee.Signature().Recv() != nil {
		if method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
			return v.with(method.X)
		}
	}
	return v.with(nil)
}

// first returns the first of args. Its expr is nil when there is none.
func first(args []value) value {
	if len(args) == 0 {
		return value{}
	}
	return args[0]
}

// arguments returns those of the call that v is.
func (v value) arguments() []value {
	var args []value
	if call, _ := v.call(); call != nil {
		for _, arg := range call.Args {
			args = append(args, v.with(arg))
		}
	}
	return args
}

// typeName returns the path of the package that declares t or what t points to, and its name.
func typeName(t types.Type) (path, name string) {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Path(), named.Obj().Name()
	}
	return "", ""
}
