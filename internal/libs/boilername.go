package libs

import (
	"go/ast"
	"go/constant"
	"go/types"

	"github.com/idemlint/idemlint/internal/flow"
)

// SQLBoiler generates the names of tables, columns and relations as fields of variables, which nothing changes.

// gatherGeneratedTexts returns the constant texts in generated variables, by names such as "path.Variable.Field".
func (l *Library) gatherGeneratedTexts() map[string]string {
	texts := map[string]string{}
	for _, pkg := range l.graph.Program.Packages {
		for _, initialiser := range pkg.Info.InitOrder {
			if variable := initialiser.Lhs[0]; l.graph.IsGenerated(variable.Pos()) {
				noteTexts(texts, pkg.Info, pkg.Types.Path()+"."+variable.Name(), initialiser.Rhs)
			}
		}
	}
	return texts
}

func noteTexts(texts map[string]string, info *types.Info, name string, e ast.Expr) {
	if value := info.Types[e].Value; value != nil && value.Kind() == constant.String {
		texts[name] = constant.StringVal(value)
	}
	literal, ok := e.(*ast.CompositeLit)
	if !ok {
		return
	}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			noteTexts(texts, info, name+"."+types.ExprString(pair.Key), pair.Value)
		}
	}
}

// spelledOut returns the text v with what it takes from generated variables filled in.
func (l *Library) spelledOut(m *flow.Machine, v *flow.Value) *flow.Value {
	if v.Kind == flow.Concat {
		pieces := make([]*flow.Value, len(v.Args))
		for i, piece := range v.Args {
			pieces[i] = l.spelledOut(m, piece)
		}
		return m.Join(pieces...)
	}
	fields, variable := "", v
	for ; variable.Kind == flow.Field; variable = variable.Args[0] {
		fields = "." + variable.Name + fields
	}
	if text, ok := l.generatedTexts()[variable.Name+fields]; ok && variable.Kind == flow.Symbol {
		return flow.String(text)
	}
	return v
}

// boilerLink is a call that makes a part of a query, with the names in its arguments spelled out.
func (l *Library) boilerLink(c *flow.Call) *flow.Value {
	operands := c.Spread()
	for i, operand := range operands {
		operands[i] = l.spelledOut(c.Machine, operand)
	}
	if c.Name() == "Rels" {
		return joinElements(c, c.NewList(operands...), flow.String("."))
	}
	part := flow.Then(flow.NilValue, c.Name(), operands...)
	part.Type = c.ResultType(0)
	return c.Return(flow.NilValue, part)
}
