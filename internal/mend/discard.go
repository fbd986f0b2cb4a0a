package mend

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// discard gives up what still has a fault. Uses of a declaration that goes are mended in the next round.
func (r *rewriter) discard(file *ast.File) {
	if r.waited {
		return
	}
	file.Decls = slices.DeleteFunc(file.Decls, func(decl ast.Decl) bool {
		fault := r.faultOf(decl)
		if fault == nil {
			return false
		}
		r.changed = true
		if group, ok := decl.(*ast.GenDecl); ok {
			r.discardSpecs(group)
			return len(group.Specs) == 0
		}
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || r.emptied[fn] {
			return true
		}
		r.Losses = append(r.Losses, Loss{*fault, fn.Name.Name})
		return !r.empty(fn)
	})
}

func (r *rewriter) discardSpecs(group *ast.GenDecl) {
	if group.Tok == token.CONST {
		r.blankConstants(group)
		return
	}
	group.Specs = slices.DeleteFunc(group.Specs, func(spec ast.Spec) bool { return r.faultOf(spec) != nil })
}

// blankConstants takes the names of the constants that have no value, and leaves their places for the sake of iota.
func (r *rewriter) blankConstants(group *ast.GenDecl) {
	faulty := false
	for _, spec := range group.Specs {
		constant := spec.(*ast.ValueSpec)
		// One with no value of its own repeats the one before it.
		if faulty = r.faultOf(spec) != nil || faulty && constant.Values == nil; faulty {
			at := spec.Pos()
			*constant = ast.ValueSpec{Names: []*ast.Ident{identAt(at, "_")}, Values: []ast.Expr{intAt(at, 0)}}
			r.changed = true
		}
	}
}

// empty replaces the function's body by the call of a stand-in, if it can.
func (r *rewriter) empty(fn *ast.FuncDecl) bool {
	declared, ok := r.info.Defs[fn.Name].(*types.Func)
	if !ok || declared.Type() == nil || fn.Body == nil {
		return false
	}
	r.emptied[fn] = true
	at, wants := fn.Body.Lbrace, typesOf(declared.Signature().Results())
	call := r.standIn(at, aCall, fn.Name.Name, wants)
	fn.Body.List = []ast.Stmt{&ast.ExprStmt{X: call}}
	if len(wants) > 0 {
		fn.Body.List[0] = &ast.ReturnStmt{Return: at, Results: []ast.Expr{call}}
	}
	return true
}

func typesOf(tuple *types.Tuple) []types.Type {
	var list []types.Type
	for v := range tuple.Variables() {
		list = append(list, v.Type())
	}
	return list
}
