package libs

import (
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

func init() { register(popRule, "github.com/gobuffalo/pop", "github.com/ory/pop") }

var popVerbs = map[string]flow.Verb{
	"First": flow.Read, "Last": flow.Read, "Find": flow.Read, "All": flow.Read, "Exists": flow.Read, "Count": flow.Read, "Reload": flow.Read,
	"Create": flow.Insert, "Update": flow.Update, "UpdateColumns": flow.Update, "UpdateQuery": flow.Update, "Save": flow.Update,
	"Destroy": flow.Delete, "Delete": flow.Delete, "Exec": flow.Update, "ExecWithCount": flow.Update,
}

// IsUnset implements flow.Library. A connection of pop's that no transaction has made has none.
func (l *Library) IsUnset(field *types.Var) bool {
	return field.Name() == "TX" && strings.HasSuffix(Unversioned(field.Pkg().Path()), "/pop")
}

// popTableName is the meaning of a Model's TableName.
func (l *Library) popTableName(c *flow.Call) *flow.Value {
	model := c.Member(c.Recv, c.Callee.Obj.Signature().Recv().Type(), "Value")
	if r := l.newQuery(c.Machine, flow.Read, c.Recv, viaSQL, orm.DB).recordOf(model); r != nil && r.Table != "" {
		return flow.String(r.Table)
	}
	return nil
}

func popRule(l *Library, callee *callgraph.Callee) *Rule {
	switch verb := popVerbs[strings.TrimPrefix(callee.Name, "ValidateAnd")]; {
	case callee.Local() == "Model.TableName":
		return computes(l.popTableName)
	case callee.Recv != "Connection" && callee.Recv != "Query":
		return nil
	case callee.Name == "Transaction":
		return supports(l.inTransaction)
	case verb == flow.Read:
		return reads(l.popFinish)
	case verb != 0:
		return acts(l.popFinish)
	case returnsError(callee) || callee.Obj.Signature().Results().Len() != 1:
		return nil
	case callee.Recv == "Query":
		return computes(extend)
	case ReturnsReceiver(callee):
		return computes(link)
	}
	return computes(startBuilder)
}

func (l *Library) popFinish(c *flow.Call) *flow.Value {
	name, args := strings.TrimPrefix(c.Name(), "ValidateAnd"), c.Spread()
	chain := chainOf(c.Machine, c.Recv)
	q := l.newQuery(c.Machine, popVerbs[name], chain, viaSQL, orm.DB)
	finish := func(q *query) *flow.Value {
		switch name {
		case "First", "Last", "Find", "Reload":
			return q.answer(c, "Get", first(args))
		case "All":
			return q.answer(c, "Select", first(args))
		case "Exists":
			return c.Return(q.err(), flow.Truth(q.Hit(&q.Event)))
		case "Count":
			return c.Return(q.err(), q.Count(&q.Event))
		case "ExecWithCount", "UpdateQuery":
			return c.Return(q.err(), q.affected())
		}
		return c.Return(q.err())
	}
	_, steps := c.Chain(chain)
	for _, step := range steps {
		switch q.maybe = !step.Always; step.Name {
		case "RawQuery":
			return l.execute(c, rawCall(chain, step.Args, viaSQL, orm.DB), finish)
		case "Where":
			q.whereText(step.Args[0], step.Args[1:])
		case "Limit", "Paginate":
			q.Limited = true
		}
	}
	q.maybe = false
	r := q.recordOf(first(args))
	if r != nil {
		q.from(r.Table)
	}
	if name == "Save" && q.hasNoID(r) {
		name, q.Verb = "Create", flow.Insert
	}
	switch name {
	case "Find":
		q.where("id", "=", nth(args, 1))
	case "Create":
		if q.hasNoID(r) {
			q.setFrom(r, columnChoice{except: []string{"id"}})
		} else {
			q.setFrom(r, columnChoice{})
		}
	case "UpdateQuery":
		q.setFrom(r, columnChoice{only: q.names(args[1:])})
	case "UpdateColumns":
		q.whereColumns(r, "id")
		q.setFrom(r, columnChoice{only: q.names(args[1:])})
	case "Update", "Save":
		q.whereColumns(r, "id")
		q.setFrom(r, columnChoice{except: q.names(args[1:])})
		if slices.ContainsFunc(q.flatten(args[1:]), func(v *flow.Value) bool { return !v.IsConstant() }) {
			// Which columns are left out is worked out at run time: most likely those that were not changed.
			q.Sets = slices.DeleteFunc(q.Sets, flow.Assignment.IsCarried)
		}
	case "Destroy", "Reload":
		q.whereColumns(r, "id")
	}
	return finish(q.run(c))
}

func (q *query) hasNoID(r *record) bool {
	none := false
	q.fields(r, func(field orm.Field, v *flow.Value) { none = none || field.Column == "id" && v.IsZero() })
	return none
}
