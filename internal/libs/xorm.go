package libs

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

func init() {
	register(xormRule, "xorm.io/xorm", "github.com/go-xorm/xorm", "github.com/xorm-io/xorm")
	register(func(*Library, *callgraph.Callee) *Rule { return computes(link) }, "xorm.io/builder", "github.com/xorm-io/builder")
}

var xormWrites = map[string]flow.Verb{
	"Insert": flow.Insert, "InsertOne": flow.Insert, "InsertMulti": flow.Insert, "Update": flow.Update, "Delete": flow.Delete, "Exec": flow.Update,
}

const xormRawReads Set = "Query QueryString QueryInterface"

func xormRule(l *Library, callee *callgraph.Callee) *Rule {
	results := callee.Obj.Signature().Results()
	switch name := callee.Name; {
	case !Set("Engine Session EngineGroup Interface EngineInterface").Has(callee.Recv):
		return nil
	case name == "NewSession":
		return computes(func(c *flow.Call) *flow.Value { return c.Wrap(flow.Inert{}, c.ResultType(0)) })
	case name == "Begin":
		return supports(func(c *flow.Call) *flow.Value {
			l.beginOn(c, c.Recv)
			return l.startError(c)
		})
	case Set("Commit Rollback Transaction").Has(name):
		return transactionRule(l, callee)
	case Set("Get Exist Find FindAndCount Count Sum SumInt").Has(name), xormRawReads.Has(name):
		return reads(l.xormFinish)
	case xormWrites[name] != 0:
		return acts(l.xormFinish)
	case results.Len() != 1 || !callgraph.IsType(results.At(0).Type(), callee.Pkg, "Session"):
		return nil
	case callee.Recv == "Session":
		return computes(extend)
	}
	return computes(startBuilder)
}

type xormQuery struct {
	*query
	choice columnChoice
	ids    []*flow.Value
	raw    []*flow.Value
	bare   bool // the bean's fields are no conditions
}

func (x *xormQuery) step(name string, args []*flow.Value) {
	switch name {
	case "Table":
		if r := x.recordOf(first(args)); r != nil {
			x.from(r.Table)
		}
		x.from(textOf(first(args)))
	case "Where", "And":
		x.predicate(first(args), rest(args))
	case "Or":
		x.or(func() { x.predicate(first(args), rest(args)) })
	case "ID", "Id":
		x.ids = x.flatten(args)
	case "In", "NotIn":
		x.where(textOf(first(args)), operators[name], x.NewList(rest(args)...))
	case "Cols":
		x.choice.only = append(x.choice.only, x.names(args)...)
	case "AllCols":
		x.choice.only = []string{"*"}
	case "Omit":
		x.choice.except = x.names(args)
	case "Select":
		x.selectText(first(args), nil)
	case "Incr", "Decr":
		x.set(textOf(first(args)), first(append(slices.Clip(rest(args)), flow.Int(1))), signs[name])
	case "SetExpr":
		x.setText(x.Join(first(args), flow.String(" = "), nth(args, 1)), nil)
	case "ForUpdate":
		x.Exclusive = true
	case "Limit":
		x.Limited = true
	case "NoAutoCondition":
		x.bare = true
	case "SQL":
		x.raw = args
	}
}

func (l *Library) xormFinish(c *flow.Call) *flow.Value {
	name, args := c.Name(), c.Spread()
	verb := cmp.Or(xormWrites[name], flow.Read)
	x := &xormQuery{query: l.newQuery(c.Machine, verb, c.Recv, viaSQL, orm.Xorm)}
	x.steps(chainOf(c.Machine, c.Recv), x.step)
	// A session starts afresh after each statement.
	c.Store(slotOf(c.Machine, c.Recv), c.Recv)

	bean := first(args)
	finish := func(q *query) *flow.Value { return xormAnswer(c, q, bean) }
	if name == "Exec" || xormRawReads.Has(name) && len(args) > 0 {
		x.raw = args
	}
	if len(x.raw) > 0 {
		return l.execute(c, rawCall(c.Recv, x.raw, viaSQL, orm.Xorm), finish)
	}
	r := x.complete(name, bean, nth(args, 1))
	if x.run(c); verb == flow.Insert {
		x.fillKey(r)
	}
	return finish(x.query)
}

// complete adds what the bean and the second argument say.
func (x *xormQuery) complete(name string, bean, conditions *flow.Value) *record {
	if t := pointee(bean); t != nil && isMapType(t) && x.Verb == flow.Read {
		bean = flow.Box(flow.Elem(t), flow.NilValue)
	}
	r := x.recordOf(bean)
	if r != nil {
		x.from(r.Table)
		for _, field := range r.Fields {
			if field.Primary && len(x.ids) > 0 {
				x.where(field.Column, "=", x.ids[0])
				x.ids = x.ids[1:]
			}
		}
	}
	if len(x.ids) > 0 {
		x.where("id", "=", x.ids[0])
	}
	switch {
	case isMap(bean) && x.Verb != flow.Read:
		x.entries(bean, x.setValue)
	case x.Verb == flow.Insert:
		x.setFrom(r, x.choice)
	case x.Verb == flow.Update:
		x.choice.skipZero = true
		x.setFrom(r, x.choice)
		x.whereLike(x.recordOf(conditions))
	case strings.HasPrefix(name, "Find"):
		x.whereLike(x.recordOf(conditions))
	case !x.bare:
		x.whereLike(r)
	}
	if strings.HasPrefix(name, "Sum") {
		x.Sums = true
	}
	return r
}

func xormAnswer(c *flow.Call, q *query, bean *flow.Value) *flow.Value {
	switch c.Name() {
	case "Get":
		q.into(bean)
		return c.Return(q.err(), flow.Truth(q.yields()))
	case "Exist":
		return c.Return(q.err(), flow.Truth(q.Hit(&q.Event)))
	case "Find", "FindAndCount":
		q.into(bean)
		return c.Return(q.err(), q.Count(&q.Event))
	case "Count":
		return c.Return(q.err(), q.Count(&q.Event))
	case "Sum", "SumInt":
		return c.Return(q.err(), q.ColumnOf(&q.Event, flow.SumColumn, types.Typ[types.Int64]))
	case "Query", "QueryString", "QueryInterface":
		return c.Return(q.err(), q.all(c.ResultType(0)))
	case "Exec":
		return c.Return(q.err(), q.result(c.ResultType(0), false))
	}
	return c.Return(q.err(), q.affected())
}
