package libs

import (
	"go/token"
	"go/types"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

func (b binding) selects(outputs []sqltext.Output) {
	for _, o := range outputs {
		b.narrowed = b.narrowed && o.Expr.Kind != sqltext.Star && o.Expr.Kind != sqltext.Unknown
		if o.Expr.Kind == sqltext.Star {
			return
		}
		out := output{column: o.Name, alias: o.Name}
		if name, _ := b.column(o.Expr); name != "" {
			out.column = name
		} else {
			b.classify(&out, o.Expr)
		}
		b.outputs = append(b.outputs, out)
	}
}

func (b binding) classify(out *output, e *sqltext.Expr) {
	switch e.Kind {
	case sqltext.Number, sqltext.Boolean, sqltext.String:
		out.column = constantColumn
		return
	case sqltext.Func:
		if e.Name == "coalesce" && len(e.Args) > 0 && e.Args[0].Kind == sqltext.Column {
			out.column = e.Args[0].Name
			return
		}
	}
	if isFormula(e) {
		out.formula = e
	}
	if out.column == "" {
		out.column = "#" + flow.Int(len(b.outputs)).Name
	}
	e.Walk(func(part *sqltext.Expr) {
		switch {
		case part.Kind != sqltext.Func:
		case part.Name == "sum" || part.Name == "total":
			out.kind, out.column, b.Sums = aggregateOutput, flow.SumColumn, true
		case part.Name == "count" && e.Kind == sqltext.Operator && Set("> <> >=").Has(e.Name):
			out.kind = existsOutput
		case part.Name == "count" && out.kind == plainOutput:
			out.kind = countOutput
		case Set("max min avg").Has(part.Name):
			out.kind = aggregateOutput
		}
	})
}

func isFormula(e *sqltext.Expr) bool {
	if e.Kind == sqltext.Operator {
		return signs[e.Name] != 0 && len(e.Args) == 2 && every(e.Args, isFormula)
	}
	return e.Kind == sqltext.Column
}

func (q *query) evaluate(formula *sqltext.Expr, t types.Type) *flow.Value {
	if formula.Kind == sqltext.Column {
		return q.ColumnOf(&q.Event, formula.Name, t)
	}
	op := token.ADD
	if signs[formula.Name] < 0 {
		op = token.SUB
	}
	return q.Arithmetic(op, q.evaluate(formula.Args[0], t), q.evaluate(formula.Args[1], t))
}
