package mend

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

func (r *rewriter) signature(call *ast.CallExpr) *types.Signature {
	if t := r.typeOf(call.Fun); t != nil && r.builtin(call) == "" {
		sig, _ := t.Underlying().(*types.Signature)
		return sig
	}
	return nil
}

// parameters returns the types that a call's arguments must have, if there are n of them.
func parameters(sig *types.Signature, call *ast.CallExpr, n int) []types.Type {
	wants := typesOf(sig.Params())
	if last := len(wants) - 1; sig.Variadic() && !call.Ellipsis.IsValid() {
		elem := wants[last].Underlying().(*types.Slice).Elem()
		wants = append(wants[:last], slices.Repeat([]types.Type{elem}, max(0, n-last))...)
	}
	if sig.TypeParams().Len() > 0 {
		clear(wants) // they were not inferred
	}
	return wants
}

func (r *rewriter) countArguments(call *ast.CallExpr) int {
	if len(call.Args) == 1 {
		if tuple, ok := r.typeOf(call.Args[0]).(*types.Tuple); ok {
			return tuple.Len()
		}
	}
	return len(call.Args)
}

// isMiscounted reports whether e is a call with too few arguments, or too many.
func (r *rewriter) isMiscounted(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok || r.signature(call) == nil || len(call.Args) == 1 && r.typeOf(call.Args[0]) == nil {
		return false
	}
	n := r.countArguments(call)
	return len(parameters(r.signature(call), call, n)) != n
}

func (r *rewriter) arguments(call *ast.CallExpr) {
	if sig := r.signature(call); sig != nil {
		r.fitList(call.Args, parameters(sig, call, r.countArguments(call)))
		return
	}
	builtin := r.builtin(call)
	for i, arg := range call.Args {
		first := r.typeOf(call.Args[0])
		switch {
		case r.info.Types[arg].IsType():
		case builtin == "make":
			call.Args[i] = r.number(arg)
		case builtin == "delete" && i > 0 && first != nil:
			call.Args[i] = r.index(arg, first)
		case builtin == "append" && i > 0 && first != nil:
			call.Args[i] = r.appended(arg, first, call.Ellipsis.IsValid())
		default:
			call.Args[i] = r.fit(arg, nil)
		}
	}
}

func (r *rewriter) appended(e ast.Expr, list types.Type, spread bool) ast.Expr {
	slice, ok := list.Underlying().(*types.Slice)
	switch {
	case !ok || spread && !r.isLoose(e):
		return r.fit(e, nil)
	case spread:
		return r.fit(e, list)
	}
	return r.fit(e, slice.Elem())
}

// replaceCall returns what takes the place of a call that has no type.
func (r *rewriter) replaceCall(call *ast.CallExpr, wants []types.Type) ast.Expr {
	at, builtin := call.Lparen, r.builtin(call)
	switch converts := r.info.Types[call.Fun]; {
	case converts.IsType():
		return r.standIn(at, aValue, "converted", []types.Type{converts.Type}, r.mendedOperands(call.Args...)...)
	case builtin == "len" || builtin == "cap":
		return r.standIn(at, aValue, builtin, []types.Type{intType}, r.mendedOperands(call.Args...)...)
	case builtin != "" && r.keepsBuiltin(call):
		r.arguments(call)
		return call
	case builtin != "":
		return r.standIn(at, aValue, builtin, wants, r.mendedOperands(call.Args...)...)
	}
	name, parts := "a function", append([]ast.Expr{call.Fun}, call.Args...)
	switch fun := uninstantiated(call.Fun).(type) {
	case *ast.SelectorExpr:
		name, parts[0] = fun.Sel.Name, fun.X
	case *ast.Ident:
		if name = fun.Name; r.isGeneric(fun) {
			parts = call.Args
		}
	}
	return r.standIn(at, aCall, name, wants, r.mendedOperands(parts...)...)
}

// keepsBuiltin reports whether the call of a built-in function will do once its arguments are mended.
func (r *rewriter) keepsBuiltin(call *ast.CallExpr) bool {
	switch r.builtin(call) {
	case "panic", "print", "println":
		return true
	case "append", "delete":
		return len(call.Args) > 0 && !r.isLoose(call.Args[0])
	}
	return false
}

func uninstantiated(fun ast.Expr) ast.Expr {
	switch fun := fun.(type) {
	case *ast.IndexExpr:
		return fun.X
	case *ast.IndexListExpr:
		return fun.X
	}
	return fun
}

// mendedOperands returns, mended, those of the parts that a stand-in can be given.
func (r *rewriter) mendedOperands(parts ...ast.Expr) []ast.Expr {
	var operands []ast.Expr
	for _, part := range r.operands(parts...) {
		if tuple, ok := r.typeOf(part).(*types.Tuple); ok {
			r.mendParts(part)
			operands = append(operands, r.regroup(part, tuple, []types.Type{nil}))
		} else {
			operands = append(operands, r.fit(part, nil))
		}
	}
	return operands
}

// operands leaves out what is no value, or a value of no type.
func (r *rewriter) operands(parts ...ast.Expr) []ast.Expr {
	return slices.DeleteFunc(slices.Clone(parts), func(part ast.Expr) bool {
		if name, ok := part.(*ast.Ident); ok {
			if _, isPackage := r.info.Uses[name].(*types.PkgName); isPackage || r.info.Uses[name] == nil {
				return true
			}
		}
		typed := r.info.Types[part]
		return typed.IsType() || typed.IsNil()
	})
}

// regroup returns a stand-in that takes all the results of a call, and gives the wanted ones.
func (r *rewriter) regroup(call ast.Expr, results *types.Tuple, wants []types.Type) ast.Expr {
	regrouped := r.standIn(call.Pos(), aValue, "converted", wants, slices.Repeat([]ast.Expr{call}, results.Len())...)
	regrouped.Args = []ast.Expr{call}
	return regrouped
}

// isMisinstantiated reports whether e calls a generic function with a type that its constraint refuses.
func (r *rewriter) isMisinstantiated(e ast.Expr) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	fn, ok := r.object(uninstantiated(call.Fun)).(*types.Func)
	if !ok || fn.Signature().TypeParams().Len() == 0 {
		return false
	}
	fault := r.faultIn(call.Pos(), call.Rparen)
	return fault != nil && strings.Contains(fault.Cause, "does not satisfy")
}
