package libs

import (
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
