package libs

import (
	"cmp"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// go-sqlbuilder's builders change in place. Its conditions and assignments are strings, which are kept as the calls that made them.

func init() { register(sqlBuilderRule, "github.com/huandu/go-sqlbuilder") }

// sqlBuilderOperators gives its conditions the names that other builders have for them.
var sqlBuilderOperators = map[string]string{
	"Equal": "Eq", "E": "Eq", "NotEqual": "Neq", "NE": "Neq", "LessThan": "Lt", "L": "Lt", "GreaterThan": "Gt", "G": "Gt",
	"LessEqualThan": "Lte", "LE": "Lte", "GreaterEqualThan": "Gte", "GE": "Gte", "IsNotDistinctFrom": "Eq",
}

func sqlBuilderRule(l *Library, callee *callgraph.Callee) *Rule {
	results := callee.Obj.Signature().Results()
	if results.Len() == 0 {
		return nil
	}
	_, made := callgraph.TypeName(results.At(0).Type())
	ofBuilder := Set("SelectBuilder InsertBuilder UpdateBuilder DeleteBuilder").Has(callee.Recv)
	switch name := callee.Name; {
	case callee.Recv == "Cond" && name != "Var", ofBuilder && Set("Assign Incr Decr Add Sub").Has(name):
		return computes(func(c *flow.Call) *flow.Value {
			return flow.Then(flow.NilValue, cmp.Or(sqlBuilderOperators[name], name), c.Spread()...)
		})
	case callee.Local() == "Raw":
		return computes(link)
	case ofBuilder && (name == "Build" || name == "BuildWithFlavor"):
		return computes(l.renderSQLBuilder)
	case ofBuilder && name != "Clone" && ReturnsReceiver(callee):
		return computes(extend)
	case (callee.Recv == "" || callee.Recv == "Flavor") && strings.HasSuffix(made, "Builder") && made != "Builder":
		return computes(startBuilder)
	}
	return nil
}

func (l *Library) renderSQLBuilder(c *flow.Call) *flow.Value {
	kept := c.Keep(chainOf(c.Machine, c.Recv))
	text := c.Wrap(&built{make: func(c *flow.Call) *query {
		chain := kept(c.Machine)
		b := sqlBuilderQuery{&builderQuery{query: l.newQuery(c.Machine, flow.Read, chain, viaSQL, orm.DB)}}
		b.steps(chain, b.step)
		return b.query
	}}, nil)
	return flow.Results(text, flow.NilValue)
}

type sqlBuilderQuery struct{ *builderQuery }

func (b sqlBuilderQuery) step(name string, args []*flow.Value) {
	switch name {
	case "InsertIgnoreInto":
		b.builderQuery.step("InsertInto", args)
		b.Conflict = flow.Ignore
	case "ReplaceInto":
		b.builderQuery.step("Replace", args)
	case "Where":
		b.predicates(args)
	case "Set", "SetMore":
		for _, assignment := range args {
			b.assignment(assignment)
		}
	case "SQL":
		b.suffix(first(args), nil)
	case "AddWhereClause", "AddWhereExpr":
		b.Partial = true
	default:
		b.builderQuery.step(name, args)
	}
}

func (b sqlBuilderQuery) assignment(made *flow.Value) {
	if made.Kind != flow.Link {
		b.setText(made, nil)
		return
	}
	column, operand := textOf(nth(made.Args, 1)), nth(made.Args, 2)
	switch made.Name {
	case "Assign":
		b.setValue(column, operand)
	case "Incr", "Decr":
		b.set(column, flow.Int(1), signs[made.Name])
	case "Add":
		b.set(column, operand, +1)
	case "Sub":
		b.set(column, operand, -1)
	default:
		b.Partial = true
	}
}
