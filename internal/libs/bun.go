package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

func init() { register(bunRule, "github.com/uptrace/bun") }

var bunVerbs = map[string]flow.Verb{
	"SelectQuery": flow.Read, "InsertQuery": flow.Insert, "UpdateQuery": flow.Update, "DeleteQuery": flow.Delete, "RawQuery": flow.Update,
}

func bunRule(l *Library, callee *callgraph.Callee) *Rule {
	verb, builder := bunVerbs[callee.Recv]
	switch name := callee.Name; {
	case Set("NewSelect NewInsert NewUpdate NewDelete NewRaw").Has(name):
		return computes(startBuilder)
	case name == "In" || name == "List":
		return computes(func(c *flow.Call) *flow.Value { return c.Content(c.Arg(0)) })
	case !builder && strings.HasSuffix(callee.Recv, "Query"):
		return nil
	case !builder:
		return sqlRule(l, callee)
	case name == "Apply" || name == "WhereGroup":
		return computes(bunApply)
	case ReturnsReceiver(callee):
		return computes(extend)
	case !Set("Scan Exec Count Exists ScanAndCount Rows").Has(name):
		return nil
	case verb == flow.Read:
		return reads(l.bunFinish)
	}
	return acts(l.bunFinish)
}

func bunApply(c *flow.Call) *flow.Value {
	for _, fn := range c.Spread() {
		if fn.Fn != nil {
			c.Apply(fn, fn.Fn.Signature, c.Recv)
		}
	}
	return c.Recv
}

type bunQuery struct {
	*query
	model    *record
	dest     *flow.Value
	choice   columnChoice
	raw      []*flow.Value
	conflict *flow.Value
	sets     [][]*flow.Value
}

func (b *bunQuery) step(name string, args []*flow.Value) {
	rest := args[min(1, len(args)):]
	switch name {
	case "NewRaw":
		b.raw = args
	case "Conn":
		b.handle = first(args)
	case "Table", "TableExpr", "ModelTableExpr":
		b.from(textOf(first(args)))
	case "Where":
		b.whereText(first(args), rest)
	case "WhereOr":
		b.Partial = true
	case "WherePK":
		b.wherePrimary(b.model)
	case "Column":
		b.choice.only = append(b.choice.only, b.names(args)...)
		for _, column := range b.names(args) {
			b.outputs = append(b.outputs, output{column: column})
		}
	case "ColumnExpr", "Returning":
		b.selectText(first(args), rest)
	case "ExcludeColumn":
		b.choice.except = b.names(args)
	case "OmitZero":
		b.choice.skipZero = true
	case "Set":
		b.sets = append(b.sets, args)
	case "SetColumn", "Value":
		b.sets = append(b.sets, append([]*flow.Value{b.Join(first(args), flow.String(" = "), nth(args, 1))}, args[2:]...))
	case "Limit":
		b.Limited = true
	case "For":
		b.suffix(b.Join(flow.String("FOR "), first(args)), nil)
	case "On":
		b.conflict = first(args)
	case "Ignore":
		b.Conflict = flow.Ignore
	case "Replace":
		b.Conflict = flow.Overwrite
	}
}

func (l *Library) bunQueryOf(c *flow.Call) *bunQuery {
	chain := chainOf(c.Machine, c.Recv)
	b := &bunQuery{query: l.newQuery(c.Machine, bunVerbs[c.Callee.Recv], chain, viaSQL, orm.Bun), dest: flow.NilValue}
	_, steps := c.Chain(chain)
	for _, step := range steps {
		if step.Name == "Model" {
			b.dest, b.model = first(step.Args), b.recordOf(first(step.Args))
		}
	}
	if b.model != nil {
		b.from(b.model.Table)
	}
	for _, step := range steps {
		b.maybe = !step.Always
		b.step(step.Name, step.Args)
	}
	b.maybe = false
	for _, set := range b.sets {
		b.setText(set[0], set[1:])
	}
	if b.conflict != nil {
		merges, text := b.Sets, strings.TrimSpace(textOf(b.conflict))
		if strings.HasSuffix(strings.ToUpper(text), "UPDATE") {
			text += map[bool]string{true: " SET c = 1", false: " c = 1"}[strings.Contains(strings.ToUpper(text), "CONFLICT")]
		}
		b.Sets = nil
		b.suffix(flow.String("ON "+text), nil)
		b.Merges = merges
	}
	if b.Verb == flow.Insert || b.Verb == flow.Update && len(b.sets) == 0 {
		b.setFrom(b.model, b.choice)
	}
	return b
}

func (l *Library) bunFinish(c *flow.Call) *flow.Value {
	b := l.bunQueryOf(c)
	dests := c.Spread()
	if len(dests) == 0 && c.Name() != "Exec" {
		dests = []*flow.Value{b.dest}
	}
	finish := func(q *query) *flow.Value {
		switch c.Name() {
		case "Count":
			return c.Return(q.err(), q.Count(&q.Event))
		case "Exists":
			return c.Return(q.err(), flow.Truth(q.Hit(&q.Event)))
		case "Exec", "Rows":
			q.into(first(dests))
			return c.Return(q.err(), q.result(c.ResultType(0), true))
		}
		if len(dests) > 1 {
			q.intoColumns(dests)
		} else if q.into(first(dests)) {
			return c.Return(q.err(), q.Count(&q.Event))
		}
		return c.Return(q.rowErr())
	}
	if b.raw != nil {
		return l.execute(c, sqlCall{handle: b.handle, text: b.raw[0], args: b.raw[1:], known: len(b.raw) - 1, style: orm.Bun}, finish)
	}
	if b.run(c); b.Verb == flow.Insert {
		b.fillKey(b.model)
	}
	return finish(b.query)
}
