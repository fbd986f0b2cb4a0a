package mend

import (
	"go/ast"
	"go/token"
	"go/types"
)

// mendValues gives each expression that has no type, or the wrong one, the type that its place wants.
func (r *rewriter) mendValues(file *ast.File) {
	for _, decl := range file.Decls {
		if r.decl = decl; r.faultOf(decl) == nil {
			continue
		}
		switch decl := decl.(type) {
		case *ast.GenDecl:
			r.declaration(decl)
		case *ast.FuncDecl:
			if fn, ok := r.info.Defs[decl.Name].(*types.Func); ok && fn.Type() != nil && decl.Body != nil {
				r.body(fn.Signature(), decl.Body)
			}
		}
	}
}

func (r *rewriter) body(sig *types.Signature, body *ast.BlockStmt) {
	outer := r.results
	r.results = sig.Results()
	r.statements(body.List...)
	r.results = outer
}

func (r *rewriter) statements(list ...ast.Stmt) {
	for _, s := range list {
		r.statement(s)
	}
}

func (r *rewriter) statement(stmt ast.Stmt) {
	switch s := stmt.(type) {
	case *ast.BlockStmt:
		r.statements(s.List...)
	case *ast.LabeledStmt:
		r.statement(s.Stmt)
	case *ast.DeclStmt:
		r.declaration(s.Decl.(*ast.GenDecl))
	case *ast.ExprStmt:
		s.X = r.fitAll(s.X, nil)
	case *ast.GoStmt:
		s.Call = r.fitCall(s.Call)
	case *ast.DeferStmt:
		s.Call = r.fitCall(s.Call)
	case *ast.ReturnStmt:
		r.fitList(s.Results, typesOf(r.results))
	case *ast.AssignStmt:
		r.assignment(s)
	case *ast.IncDecStmt:
		if r.mendParts(s.X); r.isLoose(s.X) && !r.waits(s.X) {
			s.X = r.scratch(s.Pos(), intType)
		}
	case *ast.SendStmt:
		var elem types.Type
		s.Chan, elem = r.channel(s.Chan)
		s.Value = r.fit(s.Value, elem)
	case *ast.IfStmt:
		r.statement(s.Init)
		s.Cond = r.condition(s.Cond)
		r.statements(s.Body, s.Else)
	case *ast.ForStmt:
		r.statement(s.Init)
		s.Cond = r.condition(s.Cond)
		r.statements(s.Post, s.Body)
	case *ast.RangeStmt:
		r.rangeLoop(s)
	case *ast.SwitchStmt:
		r.valueSwitch(s)
	case *ast.TypeSwitchStmt:
		r.typeSwitch(s)
	case *ast.CaseClause:
		r.statements(s.Body...)
	case *ast.SelectStmt:
		r.statement(s.Body)
	case *ast.CommClause:
		r.statement(s.Comm)
		r.statements(s.Body...)
	}
}

func (r *rewriter) fitCall(call *ast.CallExpr) *ast.CallExpr {
	if fitted, ok := r.fitAll(call, nil).(*ast.CallExpr); ok {
		return fitted
	}
	return call
}

func (r *rewriter) declaration(group *ast.GenDecl) {
	if group.Tok == token.CONST {
		r.blankConstants(group)
	}
	if group.Tok != token.VAR {
		return
	}
	for _, spec := range group.Specs {
		variables := spec.(*ast.ValueSpec)
		var targets []ast.Expr
		for _, name := range variables.Names {
			targets = append(targets, name)
		}
		r.assign(targets, variables.Values)
	}
}

func (r *rewriter) assignment(s *ast.AssignStmt) {
	operates := s.Tok != token.ASSIGN && s.Tok != token.DEFINE
	for i, target := range s.Lhs {
		if _, isName := target.(*ast.Ident); isName && !operates && (isBlank(target) || s.Tok == token.DEFINE || r.object(target) != nil) {
			continue
		}
		switch {
		case r.waits(target):
			return
		case r.typeOf(target) != nil && (!operates || !r.isLoose(target)):
			r.mendParts(target)
		default:
			s.Lhs[i], s.Tok = r.scratch(target.Pos(), anyType), token.ASSIGN
		}
	}
	r.assign(s.Lhs, s.Rhs)
}

// scratch returns somewhere to put a value that has nowhere to go.
func (r *rewriter) scratch(at token.Pos, t types.Type) ast.Expr {
	return &ast.StarExpr{Star: at, X: r.standIn(at, aValue, "place", []types.Type{types.NewPointer(t)})}
}

func (r *rewriter) assign(targets, values []ast.Expr) {
	wants := make([]types.Type, len(targets))
	for i, target := range targets {
		wants[i] = r.typeOf(target)
		if variable := r.object(target); wants[i] == nil && variable != nil && isValid(variable.Type()) {
			wants[i] = variable.Type()
		}
	}
	if len(values) == 0 {
		return
	}
	last := len(targets) - 1
	if _, isCall := ast.Unparen(values[len(values)-1]).(*ast.CallExpr); isCall && wants[last] == nil && r.holdsError(targets[last]) {
		wants[last] = errorType
	}
	r.fitList(values, wants)
	for i, target := range targets {
		if name, ok := target.(*ast.Ident); ok && wants[i] == nil && givesAny(values[min(i, len(values)-1)], i) {
			r.untyped[r.info.Defs[name]] = true
		}
	}
}

// givesAny reports whether e is the call of a stand-in whose result i, or whose only one, is of any type.
func givesAny(e ast.Expr, i int) bool {
	if call, ok := e.(*ast.CallExpr); ok {
		if instance, ok := call.Fun.(*ast.IndexListExpr); ok && isStandIn(instance.X) {
			_, isAny := instance.Indices[min(i, len(instance.Indices)-1)].(*ast.InterfaceType)
			return isAny
		}
	}
	return false
}

func isStandIn(e ast.Expr) bool {
	selector, ok := e.(*ast.SelectorExpr)
	return ok && isNamed(selector.X, qualifier)
}

// holdsError reports whether a variable is used as errors are: compared with nil, and asked for nothing but its text.
func (r *rewriter) holdsError(target ast.Expr) bool {
	variable := r.object(target)
	if variable == nil {
		return false
	}
	compared := false
	for node := range ast.Preorder(r.decl) {
		switch n := node.(type) {
		case *ast.BinaryExpr:
			compared = compared || r.object(n.X) == variable && isNamed(n.Y, "nil")
		case *ast.SelectorExpr:
			if r.object(n.X) == variable && n.Sel.Name != "Error" {
				return false
			}
		}
	}
	return compared
}

func (r *rewriter) rangeLoop(s *ast.RangeStmt) {
	if !r.isLoose(s.X) || r.waits(s.X) {
		s.X = r.fit(s.X, nil)
		r.statement(s.Body)
		return
	}
	var collection types.Type = types.NewMap(anyType, anyType)
	if s.Key == nil || isBlank(s.Key) {
		collection = types.NewSlice(anyType)
	}
	s.X = r.fit(s.X, collection)
	for _, variable := range []ast.Expr{s.Key, s.Value} {
		if name, ok := variable.(*ast.Ident); ok {
			r.untyped[r.info.Defs[name]] = true
		}
	}
	r.statement(s.Body)
}

func (r *rewriter) valueSwitch(s *ast.SwitchStmt) {
	r.statement(s.Init)
	var want types.Type = boolType
	if s.Tag != nil {
		if r.waits(s.Tag) {
			r.statement(s.Body)
			return
		}
		want, s.Tag = r.typeOf(s.Tag), r.fit(s.Tag, nil)
	}
	for _, clause := range s.Body.List {
		cases := clause.(*ast.CaseClause).List
		for i := range cases {
			cases[i] = r.fit(cases[i], want)
		}
	}
	r.statement(s.Body)
}

func (r *rewriter) typeSwitch(s *ast.TypeSwitchStmt) {
	r.statement(s.Init)
	for node := range ast.Preorder(s.Assign) {
		if guard, ok := node.(*ast.TypeAssertExpr); ok {
			guard.X = r.fit(guard.X, nil)
			break
		}
	}
	r.statement(s.Body)
}

func isBlank(e ast.Expr) bool { return isNamed(e, "_") }

func isNamed(e ast.Expr, name string) bool {
	ident, ok := e.(*ast.Ident)
	return ok && ident.Name == name
}
