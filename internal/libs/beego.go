package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

func init() {
	register(beegoRule, "github.com/astaxie/beego/orm", "github.com/beego/beego/orm", "github.com/beego/beego/client/orm")
}

var beegoVerbs = map[string]flow.Verb{
	"Read": flow.Read, "ReadForUpdate": flow.Read, "One": flow.Read, "All": flow.Read, "Count": flow.Read, "Exist": flow.Read,
	"Insert": flow.Insert, "InsertMulti": flow.Insert, "InsertOrUpdate": flow.Insert, "Update": flow.Update, "Delete": flow.Delete,
}

func beegoRule(l *Library, callee *callgraph.Callee) *Rule {
	name := beegoName(callee.Name)
	switch verb := beegoVerbs[name]; {
	case name == "NewOrm":
		return computes(func(c *flow.Call) *flow.Value { return c.Wrap(flow.Inert{}, c.ResultType(0)) })
	case name == "ColValue":
		return computes(link)
	case callee.Recv == "":
		return nil
	case name == "DoTx":
		return supports(l.inTransaction)
	case name == "Begin" && callee.Obj.Signature().Results().Len() == 1:
		// In version 1 the Ormer itself becomes the transaction.
		return supports(func(c *flow.Call) *flow.Value {
			l.beginOn(c, c.Recv)
			return l.startError(c)
		})
	case Set("Begin Commit Rollback").Has(callee.Name):
		return transactionRule(l, callee)
	case callee.Recv == "RawSeter" && Set("Exec QueryRow QueryRows").Has(name):
		return readsOrActs(l.beegoRaw)
	case name == "ReadOrCreate":
		return acts(l.beegoReadOrCreate)
	case verb == flow.Read:
		return reads(l.beegoFinish)
	case verb != 0:
		return acts(l.beegoFinish)
	case name == "QueryTable" || name == "Raw" || callee.Recv == "QuerySeter" && ReturnsReceiver(callee):
		return computes(link)
	}
	return nil
}

func beegoName(method string) string { return strings.TrimSuffix(method, "WithCtx") }

func (l *Library) beegoRaw(c *flow.Call) *flow.Value {
	_, steps := c.Chain(c.Recv)
	if len(steps) == 0 {
		return nil
	}
	return l.execute(c, rawCall(c.Recv, steps[len(steps)-1].Args, viaSQL, orm.Beego), func(q *query) *flow.Value {
		if c.Name() == "Exec" {
			return c.Return(q.err(), q.result(c.ResultType(0), false))
		}
		if q.intoAny(c.Spread()); c.Name() == "QueryRow" {
			return q.rowErr()
		}
		return c.Return(q.err(), q.Count(&q.Event))
	})
}

type beegoQuery struct {
	*query
	model *record
}

// column returns the column that a name stands for, which may be a field's.
func (b *beegoQuery) column(name string) string {
	if b.model != nil {
		for _, field := range b.model.Fields {
			if strings.EqualFold(field.Var.Name(), name) {
				return field.Column
			}
		}
	}
	return orm.Snake(name)
}

func (b *beegoQuery) columns(names []*flow.Value) []string {
	var columns []string
	for _, name := range b.flatten(names) {
		columns = append(columns, b.column(textOf(name)))
	}
	return columns
}

var beegoOperators = map[string]string{"": "=", "exact": "=", "iexact": "=", "in": "in", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}

// filter adds a condition such as Filter("amount__gte", n).
func (b *beegoQuery) filter(args []*flow.Value) {
	name, operator, _ := strings.Cut(textOf(first(args)), "__")
	value := nth(args, 1)
	if operator == "in" && !isSlice(value) {
		value = b.NewList(rest(args)...)
	}
	switch op := beegoOperators[operator]; {
	case name == "":
		b.Partial = true
	case operator == "isnull" && value.IsConstant():
		b.Tests = append(b.Tests, flow.Test{Column: b.column(name), Op: map[bool]string{true: "notnull", false: "null"}[value.IsZero()], Maybe: b.maybe})
	case op == "":
		b.where(b.column(name), "?", value)
	default:
		if b.where(b.column(name), op, value); operator == "iexact" {
			b.fold()
		}
	}
}

func (b *beegoQuery) step(name string, args []*flow.Value) {
	switch beegoName(name) {
	case "QueryTable":
		if b.model = b.recordOf(first(args)); b.model != nil {
			b.from(b.model.Table)
		}
		b.from(orm.Snake(textOf(first(args))))
	case "Filter":
		b.filter(args)
	case "Exclude":
		b.not(b.testsOf(func() { b.filter(args) }))
	case "SetCond", "FilterRaw":
		b.Partial = true
	case "ForUpdate":
		b.Exclusive = true
	case "Limit":
		b.Limited = true
	}
}

// assign adds one of an update's Params, which may be a ColValue.
func (b *beegoQuery) assign(name string, v *flow.Value) {
	const colAdd, colMinus = 0, 1
	if change := v.Unboxed(); change.Kind == flow.Link && change.Name == "ColValue" {
		if operator, known := change.Args[1].Int(); known && operator <= colMinus {
			b.set(b.column(name), change.Args[2], map[int]int{colAdd: +1, colMinus: -1}[operator])
			return
		}
	}
	b.set(b.column(name), v, 0)
}

// onRecord makes the query one about a single record, picked by the named fields or else by its primary key.
func (b *beegoQuery) onRecord(value *flow.Value, names []*flow.Value) {
	if b.model = b.recordOf(value); b.model != nil {
		b.from(b.model.Table)
	}
	switch {
	case b.Verb == flow.Insert:
		b.setFrom(b.model, columnChoice{})
	case b.Verb == flow.Update:
		b.whereColumns(b.model, b.model.primaryColumn())
		b.setFrom(b.model, columnChoice{only: b.columns(names)})
	case len(names) == 0:
		b.whereColumns(b.model, b.model.primaryColumn())
	default:
		b.whereColumns(b.model, b.columns(names)...)
	}
}

func (l *Library) beegoFinish(c *flow.Call) *flow.Value {
	name, args := beegoName(c.Name()), c.Spread()
	if name == "InsertMulti" {
		args = rest(args)
	}
	b := &beegoQuery{query: l.newQuery(c.Machine, beegoVerbs[name], c.Recv, viaSQL, orm.Beego)}
	if c.Callee.Recv != "QuerySeter" {
		b.onRecord(first(args), rest(args))
	} else if b.steps(c.Recv, b.step); name == "Update" {
		b.entries(first(args), b.assign)
	}
	b.Exclusive = b.Exclusive || name == "ReadForUpdate"
	if name == "InsertOrUpdate" {
		b.Conflict = flow.Overwrite
	}
	switch b.run(c); name {
	case "Read", "ReadForUpdate", "One":
		b.into(first(args))
		return b.rowErr()
	case "All":
		b.into(first(args))
		fallthrough
	case "Count":
		return c.Return(b.err(), b.Count(&b.Event))
	case "Exist":
		return flow.Truth(b.Hit(&b.Event))
	case "Insert", "InsertOrUpdate":
		b.fillKey(b.model)
		return c.Return(b.err(), b.ColumnOf(&b.Event, b.model.primaryColumn(), nil))
	}
	return c.Return(b.err(), b.affected())
}

func (l *Library) beegoReadOrCreate(c *flow.Call) *flow.Value {
	args := c.Spread()
	access := func(verb flow.Verb) *query {
		b := &beegoQuery{query: l.newQuery(c.Machine, verb, c.Recv, viaSQL, orm.Beego)}
		b.onRecord(first(args), rest(args))
		return b.run(c)
	}
	read := access(flow.Read)
	err, absent := read.err(), c.And(read.Missed, read.Failed.Not())
	c.Only(absent, func() { err = c.Choose(absent, access(flow.Insert).err(), err) })
	read.into(first(args))
	return c.Return(err, flow.Truth(absent))
}
