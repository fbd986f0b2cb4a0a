package mend

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// typeOf returns the type of a value, or nil if it has none.
func (r *rewriter) typeOf(e ast.Expr) types.Type {
	if name, ok := e.(*ast.Ident); ok && r.untyped[r.info.Uses[name]] && r.info.Uses[name] != nil {
		return anyType
	}
	if typed := r.info.Types[e]; isValid(typed.Type) && !typed.IsType() {
		return typed.Type
	}
	return nil
}

// isLoose reports whether e has no type, or one that only stands for a type that is not known.
func (r *rewriter) isLoose(e ast.Expr) bool {
	t := r.typeOf(e)
	_, isParam := t.(*types.TypeParam)
	return t == nil || types.IsInterface(t) && !isParam
}

// waits reports whether e hangs on a variable that will have a type in the next round.
func (r *rewriter) waits(e ast.Expr) bool {
	if r.round > patientRounds || r.typeOf(e) != nil {
		return false
	}
	switch e := e.(type) {
	case *ast.Ident:
		variable, ok := r.info.Uses[e].(*types.Var)
		waits := ok && !isValid(variable.Type())
		r.waited = r.waited || waits
		return waits
	case *ast.SelectorExpr:
		return r.waits(e.X)
	case *ast.IndexExpr:
		return r.waits(e.X)
	case *ast.SliceExpr:
		return r.waits(e.X)
	case *ast.StarExpr:
		return r.waits(e.X)
	case *ast.ParenExpr:
		return r.waits(e.X)
	case *ast.UnaryExpr:
		return r.waits(e.X)
	case *ast.TypeAssertExpr:
		return r.waits(e.X)
	case *ast.BinaryExpr:
		return r.waits(e.X) || r.waits(e.Y)
	case *ast.CallExpr:
		known := r.info.Types[e.Fun].Type != nil || r.isGeneric(e.Fun) || r.builtin(e) != ""
		return r.waits(e.Fun) || known && slices.ContainsFunc(e.Args, r.waits)
	}
	return false
}

// fit returns e, or what takes its place, as one value of the wanted type. nil wants any.
func (r *rewriter) fit(e ast.Expr, want types.Type) ast.Expr { return r.fitAll(e, []types.Type{want}) }

func (r *rewriter) condition(e ast.Expr) ast.Expr {
	if t := r.typeOf(e); e == nil || t != nil && types.Identical(types.Default(t).Underlying(), boolType) {
		r.mendParts(e)
		return e
	}
	return r.fit(e, boolType)
}

func (r *rewriter) fitList(list []ast.Expr, wants []types.Type) {
	switch len(list) {
	case len(wants):
		for i := range list {
			list[i] = r.fit(list[i], wants[i])
		}
	case 1:
		list[0] = r.fitAll(list[0], wants)
	}
}

// fitAll is fit for an expression of any number of values.
func (r *rewriter) fitAll(e ast.Expr, wants []types.Type) ast.Expr {
	if r.waits(e) {
		return e
	}
	t := r.typeOf(e)
	if t == nil || r.isMiscounted(e) || r.isMisinstantiated(e) {
		return r.replace(e, wants)
	}
	r.mendParts(e)
	if tuple, ok := t.(*types.Tuple); ok {
		fits := func(have, want types.Type) bool { return accepts(want, types.Default(have)) }
		if _, isCall := e.(*ast.CallExpr); isCall && len(wants) > 0 && !slices.EqualFunc(typesOf(tuple), wants, fits) {
			return r.regroup(e, tuple, wants)
		}
		return e
	}
	if len(wants) != 1 || accepts(wants[0], t) {
		return e
	}
	// An assertion keeps the value itself, and so what is known of it.
	if asserted, ok := t.Underlying().(*types.Interface); ok && r.isLoose(e) && types.AssertableTo(asserted, wants[0]) {
		r.changed = true
		return &ast.TypeAssertExpr{X: e, Lparen: e.Pos(), Type: r.typeExpr(e.Pos(), wants[0]), Rparen: e.Pos()}
	}
	return r.standIn(e.Pos(), aValue, "converted", wants, r.operands(e)...)
}

func accepts(want, have types.Type) bool { return !isValid(want) || types.AssignableTo(have, want) }

// mendParts mends what an expression that has a type is made of.
func (r *rewriter) mendParts(expr ast.Expr) {
	switch e := expr.(type) {
	case *ast.FuncLit:
		if sig, ok := r.info.TypeOf(e).(*types.Signature); ok {
			r.body(sig, e.Body)
		}
	case *ast.CompositeLit:
		r.elements(e)
	case *ast.CallExpr:
		r.mendParts(e.Fun)
		r.arguments(e)
	case *ast.IndexExpr:
		r.mendParts(e.X)
		if t := r.typeOf(e.X); t != nil && !r.isGeneric(e.X) {
			e.Index = r.index(e.Index, t)
		}
	case *ast.SliceExpr:
		r.mendParts(e.X)
		e.Low, e.High, e.Max = r.number(e.Low), r.number(e.High), r.number(e.Max)
	case *ast.BinaryExpr:
		r.mendParts(e.X)
		r.mendParts(e.Y)
	case *ast.SelectorExpr:
		r.mendParts(e.X)
	case *ast.ParenExpr:
		r.mendParts(e.X)
	case *ast.StarExpr:
		r.mendParts(e.X)
	case *ast.UnaryExpr:
		r.mendParts(e.X)
	case *ast.TypeAssertExpr:
		r.mendParts(e.X)
	}
}

func (r *rewriter) index(e ast.Expr, collection types.Type) ast.Expr {
	if m, ok := collection.Underlying().(*types.Map); ok {
		return r.fit(e, m.Key())
	}
	return r.number(e)
}

// number fits e, which may be absent, to a place that takes an integer of any type.
func (r *rewriter) number(e ast.Expr) ast.Expr {
	if e != nil && r.isLoose(e) {
		return r.fit(e, intType)
	}
	r.mendParts(e)
	return e
}

// channel fits e to a place that takes any channel, and returns the type of its elements.
func (r *rewriter) channel(e ast.Expr) (ast.Expr, types.Type) {
	if r.isLoose(e) {
		return r.fit(e, types.NewChan(types.SendRecv, anyType)), nil
	}
	r.mendParts(e)
	if c, ok := r.typeOf(e).Underlying().(*types.Chan); ok {
		return e, c.Elem()
	}
	return e, nil
}

func (r *rewriter) elements(literal *ast.CompositeLit) {
	t := r.typeOf(literal)
	if t == nil {
		return
	}
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	var kept []ast.Expr
	for i, element := range literal.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		var want types.Type
		switch t := t.Underlying().(type) {
		case *types.Struct:
			if keyed && r.object(pair.Key) != nil {
				want = r.object(pair.Key).Type()
			} else if !keyed && i < t.NumFields() {
				want = t.Field(i).Type()
			} else {
				r.changed = true
				continue
			}
		case interface{ Elem() types.Type }:
			if want = t.Elem(); keyed {
				pair.Key = r.index(pair.Key, t.(types.Type))
			}
		}
		if keyed {
			pair.Value = r.fit(pair.Value, want)
		} else {
			element = r.fit(element, want)
		}
		kept = append(kept, element)
	}
	literal.Elts = kept
}

// replace returns what takes the place of an expression that has no type.
func (r *rewriter) replace(expr ast.Expr, wants []types.Type) ast.Expr {
	name, at := "", expr.Pos()
	var parts []ast.Expr
	switch e := expr.(type) {
	case *ast.ParenExpr:
		return r.fitAll(e.X, wants)
	case *ast.CallExpr:
		return r.replaceCall(e, wants)
	case *ast.BinaryExpr:
		if r.mendOperands(e, wants) {
			return e
		}
		name, parts = e.Op.String(), []ast.Expr{e.X, e.Y}
	case *ast.UnaryExpr:
		if r.mendOperand(e) {
			return e
		}
		name, parts = e.Op.String(), []ast.Expr{e.X}
	case *ast.TypeAssertExpr:
		if r.typeOf(e.X) == nil {
			e.X = r.fit(e.X, nil)
			return e
		}
		parts = []ast.Expr{e.X}
	case *ast.Ident:
		if _, isVariable := r.info.Uses[e].(*types.Var); !isVariable {
			name = e.Name
		}
	case *ast.SelectorExpr:
		name, parts = e.Sel.Name, []ast.Expr{e.X}
	case *ast.IndexExpr:
		name, parts = "element", []ast.Expr{e.X, e.Index}
	case *ast.SliceExpr:
		name, parts = "part", []ast.Expr{e.X}
	case *ast.StarExpr:
		name, parts = "*", []ast.Expr{e.X}
	case *ast.CompositeLit:
		name = "literal"
		for _, element := range e.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				element = pair.Value
			}
			parts = append(parts, element)
		}
	}
	if len(wants) == 2 {
		wants = []types.Type{wants[0], cmp.Or[types.Type](wants[1], boolType)}
	}
	return r.standIn(at, aValue, cmp.Or(name, "unknown"), wants, r.mendedOperands(parts...)...)
}

// mendOperand reports whether the operator can stay.
func (r *rewriter) mendOperand(e *ast.UnaryExpr) bool {
	operand := e.X
	switch e.Op {
	case token.NOT:
		e.X = r.condition(operand)
		return true
	case token.ARROW:
		e.X, _ = r.channel(operand)
		return true
	case token.AND:
		return r.typeOf(operand) == anyType
	}
	return false
}

// mendOperands reports whether the operator can stay. A loose operand takes the type of the other.
func (r *rewriter) mendOperands(e *ast.BinaryExpr, wants []types.Type) bool {
	x, y := e.X, e.Y
	switch {
	case e.Op == token.LAND || e.Op == token.LOR:
		e.X, e.Y = r.condition(x), r.condition(y)
		return true
	case r.isLoose(x) && !r.isLoose(y):
		e.X, e.Y = r.fit(x, r.likeOperand(e, y, wants)), r.fit(y, nil)
	case !r.isLoose(x) && r.isLoose(y):
		e.X, e.Y = r.fit(x, nil), r.fit(y, r.likeOperand(e, x, wants))
	case r.isLoose(x) && (e.Op == token.EQL || e.Op == token.NEQ):
		e.X, e.Y = r.fit(x, nil), r.fit(y, nil)
	case r.isLoose(x) && (isOperation(x) || isOperation(y)):
		e.X, e.Y = r.fit(x, nil), r.fit(y, nil)
	default:
		return false
	}
	return r.round <= patientRounds || e.X != x || e.Y != y
}

func isOperation(e ast.Expr) bool {
	_, ok := ast.Unparen(e).(*ast.BinaryExpr)
	return ok
}

// likeOperand returns the type for the other operand of e. An untyped constant leaves it to the place of e.
func (r *rewriter) likeOperand(e *ast.BinaryExpr, known ast.Expr, wants []types.Type) types.Type {
	t := r.typeOf(known)
	if basic, ok := t.(*types.Basic); !ok || basic.Info()&types.IsUntyped == 0 {
		return t
	}
	isComparison := e.Op.Precedence() == token.EQL.Precedence()
	if !isComparison && len(wants) == 1 && isValid(wants[0]) && !types.IsInterface(wants[0]) {
		return wants[0]
	}
	if r.info.Types[known].IsNil() {
		return nil
	}
	return types.Default(t)
}
