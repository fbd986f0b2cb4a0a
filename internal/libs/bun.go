package libs

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/sqltext"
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
	case name == "WhereGroup":
		return computes(bunWhereGroup)
	case name == "Apply":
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

// groupEnd is the step that closes a WhereGroup.
const groupEnd = "end of group"

func bunWhereGroup(c *flow.Call) *flow.Value {
	extend(c)
	bunApply(c)
	slot := slotOf(c.Machine, c.Recv)
	c.Store(slot, flow.Then(c.Load(slot), groupEnd))
	return c.Recv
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
	chain     *flow.Value
	model     *record
	dest      *flow.Value
	choice    columnChoice
	raw       []*flow.Value
	conflict  *flow.Value
	sets      [][]*flow.Value
	groups    []bunGroup
	returning bool
}

// bunGroup is an open WhereGroup.
type bunGroup struct {
	before []flow.Test
	or     bool
}

var bunPlaceholder = regexp.MustCompile(`\?\w*`)

// spliced returns a text and its arguments, with the identifiers among them put into the text, and with the model
// last, whose fields are the named arguments.
func (b *bunQuery) spliced(operands []*flow.Value) []*flow.Value {
	text, ok := operands[0].Text()
	args := rest(operands)
	if !ok {
		return operands
	}
	var kept []*flow.Value
	next := 0
	text = bunPlaceholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		at, err := strconv.Atoi(placeholder[1:])
		if placeholder == "?" {
			at, next = next, next+1
		} else if err != nil {
			return placeholder
		}
		arg := nth(args, at)
		if Set("Ident Name Safe").Has(typeNameOf(arg)) {
			return flow.Template(arg, sqltext.Hole)
		}
		kept = append(kept, arg)
		return "?"
	})
	return slices.Concat([]*flow.Value{flow.String(text)}, kept, []*flow.Value{b.dest})
}

func (b *bunQuery) step(name string, args []*flow.Value) {
	if Set("NewRaw Table TableExpr ModelTableExpr Where WhereOr ColumnExpr Set").Has(name) && len(args) > 0 {
		args = b.spliced(args)
	}
	switch name {
	case "NewRaw":
		b.raw = args
	case "Conn":
		b.handle = first(args)
	case "Table", "TableExpr", "ModelTableExpr":
		b.from(textOf(first(args)))
	case "Where", "WhereIn":
		b.whereText(first(args), rest(args))
	case "WhereOr":
		b.or(func() { b.whereText(first(args), rest(args)) })
	case "WhereGroup", "WhereOrGroup":
		b.groups = append(b.groups, bunGroup{b.Tests, name == "WhereOrGroup" || strings.Contains(strings.ToUpper(textOf(first(args))), "OR")})
		b.Tests = nil
	case groupEnd:
		b.closeGroup()
	case "Join":
		b.join(first(args))
	case "WherePK":
		if columns := b.names(args); len(columns) > 0 {
			b.whereColumns(b.model, columns...)
		} else {
			b.wherePrimary(b.model)
		}
	case "Column":
		b.choice.only = append(b.choice.only, b.names(args)...)
		for _, column := range b.flatten(args) {
			b.selectText(column, nil)
		}
	case "ColumnExpr", "Returning":
		b.returning = b.returning || name == "Returning"
		b.selectText(first(args), rest(args))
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
	case "OnConflict":
		b.conflict = b.Join(flow.String("CONFLICT "), first(args))
	case "Ignore":
		b.Conflict = flow.Ignore
	case "Replace":
		b.Conflict = flow.Overwrite
	}
}

func (b *bunQuery) closeGroup() {
	if len(b.groups) == 0 {
		return
	}
	group, inner := b.groups[len(b.groups)-1], b.Tests
	b.groups, b.Tests = b.groups[:len(b.groups)-1], group.before
	add := func() { b.Tests = append(b.Tests, inner...) }
	if group.or {
		b.or(add)
	} else {
		add()
	}
}

// newBunQuery starts the query of the call's receiver, with its model.
func (l *Library) newBunQuery(c *flow.Call, verb flow.Verb, via driver) *bunQuery {
	chain := chainOf(c.Machine, c.Recv)
	b := &bunQuery{query: l.newQuery(c.Machine, verb, chain, via, orm.Bun), chain: chain, dest: flow.NilValue}
	b.narrowed = true
	b.steps(chain, func(name string, args []*flow.Value) {
		if baseName(name) == "Model" {
			b.dest, b.model = first(args), b.recordOf(first(args))
		}
	})
	return b
}

// take adds the builder's steps.
func (b *bunQuery) take() {
	if b.model != nil {
		b.from(b.model.Table)
	}
	b.steps(b.chain, b.step)
	assign := func() {
		for _, set := range b.sets {
			b.setText(set[0], set[1:])
		}
	}
	if b.conflict != nil {
		b.onConflict(strings.ToUpper(strings.TrimSpace(textOf(b.conflict))))
		b.merging(assign)
	} else {
		assign()
	}
	if b.Verb == flow.Insert || b.Verb == flow.Update && len(b.sets) == 0 {
		b.setFrom(b.model, b.choice)
	}
}

// onConflict reads the text of On, whose assignments and condition are given by calls of their own.
func (b *bunQuery) onConflict(text string) {
	switch {
	case strings.HasSuffix(text, "DO UPDATE"):
		text += " SET c = DEFAULT"
	case strings.HasSuffix(text, "KEY UPDATE"):
		text += " c = DEFAULT"
	}
	b.suffix(flow.String("ON "+text), nil)
	if len(b.Tests) > 0 {
		b.Conflict, b.Tests = flow.Ignore, nil
	}
}

func (l *Library) bunFinish(c *flow.Call) *flow.Value {
	b := l.newBunQuery(c, bunVerbs[c.Callee.Recv], viaSQL)
	b.take()
	dests := c.Spread()
	if len(dests) == 0 && c.Name() != "Exec" {
		dests = []*flow.Value{b.dest}
	}
	finish := func(q *query) *flow.Value {
		switch c.Name() {
		case "Count", "Exists":
			return q.counted(c)
		case "Exec", "Rows":
			q.into(first(dests))
			return c.Return(q.err(), q.result(c.ResultType(0), true))
		}
		return q.scanInto(c, dests)
	}
	if b.raw != nil {
		return l.execute(c, rawCall(b.handle, b.raw, viaSQL, orm.Bun), finish)
	}
	if b.run(c); b.Verb == flow.Insert {
		b.fillKey(b.model)
	}
	return finish(b.query)
}

// counted returns the results of Count or Exists.
func (q *query) counted(c *flow.Call) *flow.Value {
	if c.Name() == "Exists" {
		return c.Return(q.err(), flow.Truth(q.Hit(&q.Event)))
	}
	return c.Return(q.err(), q.Count(&q.Event))
}

// scanInto fills the destinations, and returns the results of a call for which only a list may be empty.
func (q *query) scanInto(c *flow.Call, dests []*flow.Value) *flow.Value {
	if q.intoAny(dests) {
		return c.Return(q.err(), q.Count(&q.Event))
	}
	return c.Return(q.rowErr())
}
