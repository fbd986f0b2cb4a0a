package sqltext

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

func hole() *Expr { return &Expr{Name: Hole} }

// isHole reports whether e is a hole and nothing else.
func (e *Expr) isHole() bool { return e.Kind == Unknown && e.Name == Hole }

// Apply returns the operator applied to args.
func Apply(operator string, args ...*Expr) *Expr {
	return &Expr{Kind: Operator, Name: operator, Args: args}
}

func (e *Expr) conjuncts() []*Expr {
	if e.Kind != Operator || e.Name != "and" {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, arg.conjuncts()...)
	}
	return all
}

// FirstColumn returns the name of the first column in e, if any.
func (e *Expr) FirstColumn() (name string) {
	e.Walk(func(part *Expr) {
		if name == "" && part.Kind == Column {
			name = part.Name
		}
	})
	return name
}

func lastName(names []*ast.Node) string {
	if len(names) == 0 {
		return ""
	}
	return names[len(names)-1].GetString_().GetSval()
}

func (c *scope) exprs(nodes ...*ast.Node) []*Expr {
	var all []*Expr
	for _, node := range nodes {
		if list := node.GetList(); list != nil {
			all = append(all, c.exprs(list.Items...)...)
		} else if node.GetNode() != nil {
			all = append(all, c.expr(node))
		}
	}
	return all
}

var booleanOperators = map[ast.BoolExprType]string{
	ast.BoolExprType_AND_EXPR: "and", ast.BoolExprType_OR_EXPR: "or", ast.BoolExprType_NOT_EXPR: "not",
}

func (c *scope) expr(node *ast.Node) *Expr {
	switch n := node.GetNode().(type) {
	case *ast.Node_ColumnRef:
		return c.column(n.ColumnRef.Fields)
	case *ast.Node_ParamRef:
		if i := int(n.ParamRef.Number) - 1; i >= 0 && i < len(c.params) {
			return c.params[i]
		}
	case *ast.Node_AConst:
		return constant(n.AConst)
	case *ast.Node_SetToDefault:
		return &Expr{Kind: Default}
	case *ast.Node_TypeCast:
		return c.expr(n.TypeCast.Arg)
	case *ast.Node_CollateClause:
		return c.expr(n.CollateClause.Arg)
	case *ast.Node_NamedArgExpr:
		return c.expr(n.NamedArgExpr.Arg)
	case *ast.Node_FuncCall:
		call := c.call(known(lastName(n.FuncCall.Funcname)), n.FuncCall.Args)
		if n.FuncCall.AggStar {
			call.Args = []*Expr{{Kind: Star}}
		}
		return call
	case *ast.Node_CoalesceExpr:
		return c.call("coalesce", n.CoalesceExpr.Args)
	case *ast.Node_MinMaxExpr:
		if n.MinMaxExpr.Op == ast.MinMaxOp_IS_LEAST {
			return c.call("least", n.MinMaxExpr.Args)
		}
		return c.call("greatest", n.MinMaxExpr.Args)
	case *ast.Node_SqlvalueFunction:
		return valueFunction(n.SqlvalueFunction.Op)
	case *ast.Node_AExpr:
		return c.operation(n.AExpr)
	case *ast.Node_BoolExpr:
		e := Apply(booleanOperators[n.BoolExpr.Boolop], c.exprs(n.BoolExpr.Args...)...)
		if e.Name == "not" && e.Args[0].Kind == Operator && e.Args[0].Name == "in" {
			return Apply("not in", e.Args[0].Args...)
		}
		return e
	case *ast.Node_NullTest:
		if n.NullTest.Nulltesttype == ast.NullTestType_IS_NULL {
			return Apply("is null", c.expr(n.NullTest.Arg))
		}
		return Apply("is not null", c.expr(n.NullTest.Arg))
	case *ast.Node_BooleanTest:
		return c.booleanTest(n.BooleanTest)
	case *ast.Node_SubLink:
		return c.subquery(n.SubLink)
	case *ast.Node_MultiAssignRef:
		if row := n.MultiAssignRef.Source.GetRowExpr().GetArgs(); len(row) >= int(n.MultiAssignRef.Colno) {
			return c.expr(row[n.MultiAssignRef.Colno-1])
		}
		return &Expr{Args: c.exprs(n.MultiAssignRef.Source)}
	case *ast.Node_AIndirection:
		if field := lastName(n.AIndirection.Indirection); field != "" && n.AIndirection.Arg.GetParamRef() != nil {
			return c.column(n.AIndirection.Indirection) // ?.id, where the argument is a table
		}
		return &Expr{Args: c.exprs(n.AIndirection.Arg)}
	case *ast.Node_CaseExpr:
		return c.cases(n.CaseExpr)
	case *ast.Node_RowExpr:
		return &Expr{Args: c.exprs(n.RowExpr.Args...)}
	case *ast.Node_AArrayExpr:
		return &Expr{Args: c.exprs(n.AArrayExpr.Elements...)}
	}
	return &Expr{}
}

func (c *scope) cases(n *ast.CaseExpr) *Expr {
	e := &Expr{Kind: Null}
	if n.Defresult.GetNode() != nil {
		e = c.expr(n.Defresult)
	}
	for _, when := range slices.Backward(n.Args) {
		test := c.expr(when.GetCaseWhen().GetExpr())
		if n.Arg.GetNode() != nil {
			test = Apply("=", c.expr(n.Arg), test)
		}
		e = &Expr{Kind: Case, Args: []*Expr{test, c.expr(when.GetCaseWhen().GetResult()), e}}
	}
	return e
}

func (c *scope) call(name string, args []*ast.Node) *Expr {
	if name == "" {
		return &Expr{Args: c.exprs(args...)}
	}
	return &Expr{Kind: Func, Name: name, Args: c.exprs(args...)}
}

func (c *scope) column(fields []*ast.Node) *Expr {
	e := &Expr{Kind: Column, Name: lastName(fields)}
	if e.Name == "" {
		e.Kind = Star
	} else if HasHole(e.Name) {
		return &Expr{Name: e.Name}
	}
	if n := len(fields); n > 2 {
		e.Table = known(qualify(lastName(fields[:n-2]), lastName(fields[:n-1])))
	} else if n == 2 {
		e.Table = c.tableBehind(lastName(fields[:1]))
	}
	return e
}

func constant(n *ast.A_Const) *Expr {
	switch v := n.Val.(type) {
	case *ast.A_Const_Ival:
		return &Expr{Kind: Number, Name: strconv.Itoa(int(v.Ival.Ival))}
	case *ast.A_Const_Fval:
		return &Expr{Kind: Number, Name: v.Fval.Fval}
	case *ast.A_Const_Boolval:
		return boolean(v.Boolval.Boolval)
	case *ast.A_Const_Sval:
		if HasHole(v.Sval.Sval) {
			return &Expr{}
		}
		return &Expr{Kind: String, Name: v.Sval.Sval}
	}
	return &Expr{Kind: Null}
}

func boolean(value bool) *Expr { return &Expr{Kind: Boolean, Name: strconv.FormatBool(value)} }

func valueFunction(op ast.SQLValueFunctionOp) *Expr {
	name := strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(op.String(), "SVFOP_"), "_N"))
	switch name {
	case "user": // far more often a column than the database's role
		return &Expr{Kind: Column, Name: name}
	case "current_timestamp", "localtimestamp":
		name = "now"
	}
	return &Expr{Kind: Func, Name: name}
}

var operatorNames = map[string]string{"~~": "like", "!~~": "not like", "~~*": "ilike", "!~~*": "not ilike"}

func (c *scope) operation(n *ast.A_Expr) *Expr {
	name := lastName(n.Name)
	right := n.Rexpr
	for right.GetTypeCast() != nil {
		right = right.GetTypeCast().Arg
	}
	anyOrAll := n.Kind == ast.A_Expr_Kind_AEXPR_OP_ANY || n.Kind == ast.A_Expr_Kind_AEXPR_OP_ALL
	operands := []*ast.Node{n.Lexpr, right}
	if array := right.GetAArrayExpr(); array != nil && anyOrAll {
		operands = append(operands[:1], array.Elements...)
	}
	args := c.exprs(operands...)
	switch kind := n.Kind; {
	case name == "=" && (kind == ast.A_Expr_Kind_AEXPR_IN || kind == ast.A_Expr_Kind_AEXPR_OP_ANY):
		return Apply("in", args...)
	case name == "<>" && (kind == ast.A_Expr_Kind_AEXPR_IN || kind == ast.A_Expr_Kind_AEXPR_OP_ALL):
		return Apply("not in", args...)
	case anyOrAll, name == holeOperator:
		return &Expr{Args: args}
	case kind == ast.A_Expr_Kind_AEXPR_DISTINCT:
		return Apply("<>", args...)
	case kind == ast.A_Expr_Kind_AEXPR_NULLIF:
		return &Expr{Kind: Func, Name: "nullif", Args: args}
	case kind == ast.A_Expr_Kind_AEXPR_BETWEEN:
		return Apply("and", Apply(">=", args[0], args[1]), Apply("<=", args[0], args[2]))
	case name == "=" && n.Lexpr.GetRowExpr() != nil && right.GetRowExpr() != nil && len(args[0].Args) == len(args[1].Args):
		all := Apply("and")
		for i, left := range args[0].Args {
			all.Args = append(all.Args, Apply("=", left, args[1].Args[i]))
		}
		return all
	}
	return Apply(cmp.Or(operatorNames[name], strings.ToLower(name)), args...)
}

func (c *scope) booleanTest(n *ast.BooleanTest) *Expr {
	arg := c.expr(n.Arg)
	switch n.Booltesttype {
	case ast.BoolTestType_IS_TRUE, ast.BoolTestType_IS_FALSE:
		return Apply("=", arg, boolean(n.Booltesttype == ast.BoolTestType_IS_TRUE))
	case ast.BoolTestType_IS_NOT_TRUE, ast.BoolTestType_IS_NOT_FALSE:
		return Apply("<>", arg, boolean(n.Booltesttype == ast.BoolTestType_IS_NOT_TRUE))
	}
	return &Expr{Args: []*Expr{arg}}
}

func (c *scope) subquery(n *ast.SubLink) *Expr {
	query := &Expr{Kind: Subquery, Query: c.statement(n.Subselect)}
	switch operator := lastName(n.OperName); {
	case n.SubLinkType == ast.SubLinkType_EXISTS_SUBLINK:
		query.Kind = Exists
	case n.SubLinkType == ast.SubLinkType_ANY_SUBLINK && (operator == "" || operator == "="):
		return Apply("in", c.expr(n.Testexpr), query)
	case n.SubLinkType == ast.SubLinkType_ALL_SUBLINK && operator == "<>":
		return Apply("not in", c.expr(n.Testexpr), query)
	case n.Testexpr != nil:
		return &Expr{Args: []*Expr{c.expr(n.Testexpr), query}}
	}
	return query
}
