package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// go-pg is bun's forerunner: its builder has much the same steps, but the call that ends it says what it does.

const goPG = "github.com/go-pg/pg"

func init() { register(goPGRule, goPG) }

var goPGVerbs = map[string]flow.Verb{
	"Select": flow.Read, "First": flow.Read, "Last": flow.Read, "Count": flow.Read, "Exists": flow.Read, "SelectAndCount": flow.Read,
	"Insert": flow.Insert, "Update": flow.Update, "UpdateNotZero": flow.Update, "Delete": flow.Delete, "ForceDelete": flow.Delete,
}

func goPGRule(l *Library, callee *callgraph.Callee) *Rule {
	name := strings.TrimSuffix(callee.Name, "Context")
	switch {
	case Set("Exec ExecOne Query QueryOne").Has(name):
		return readsOrActs(func(c *flow.Call) *flow.Value { return l.goPGRaw(c, name) })
	case name == "Model" && callee.Recv != "Query":
		return computes(startBuilder)
	case callee.Recv == "Query":
		return goPGBuilderRule(l, callee)
	case name == "In":
		return computes(func(c *flow.Call) *flow.Value { return c.Content(c.Arg(0)) })
	case Set("Scan With Conn").Has(name):
		return computes(link)
	}
	return transactionRule(l, &callgraph.Callee{Name: name})
}

func goPGBuilderRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case goPGVerbs[name] == flow.Read:
		return reads(l.goPGFinish)
	case goPGVerbs[name] != 0:
		return acts(l.goPGFinish)
	case name == "SelectOrInsert":
		return acts(l.goPGSelectOrInsert)
	case name == "WhereGroup" || name == "WhereOrGroup":
		return computes(bunWhereGroup)
	case name == "Apply":
		return computes(bunApply)
	case ReturnsReceiver(callee):
		return computes(extend)
	}
	return nil
}

func (l *Library) goPGQueryOf(c *flow.Call, name string) *bunQuery {
	b := l.newBunQuery(c, goPGVerbs[name], viaGoPG)
	b.choice.skipZero = name == "UpdateNotZero"
	b.Limited = name == "First" || name == "Last"
	if b.take(); b.Verb == flow.Insert {
		b.Tests = nil
	}
	return b
}

func (l *Library) goPGFinish(c *flow.Call) *flow.Value {
	b := l.goPGQueryOf(c, c.Name())
	dests := scanned(c.Spread())
	if len(dests) == 0 {
		dests = []*flow.Value{b.dest}
	}
	b.run(c)
	switch {
	case c.Name() == "Count" || c.Name() == "Exists":
		return b.counted(c)
	case b.Verb == flow.Read:
		return b.scanInto(c, dests)
	case b.Verb == flow.Insert:
		b.fillKey(b.model)
	case b.returning:
		b.intoAny(dests)
	}
	err := b.err()
	// With RETURNING, one struct must be given a row.
	if b.returning && b.model != nil && !b.model.many {
		err = b.rowErr()
	}
	return c.Return(err, b.result(c.ResultType(0), true))
}

// scanned returns the destinations, which pg.Scan may hold.
func scanned(dests []*flow.Value) []*flow.Value {
	if scan := first(dests).Unboxed(); scan.Kind == flow.Link && scan.Name == "Scan" {
		return scan.Args[1:]
	}
	return dests
}

// goPGSelectOrInsert reads the row again when its insert is refused, so that the loser sees no error.
func (l *Library) goPGSelectOrInsert(c *flow.Call) *flow.Value {
	read := l.goPGQueryOf(c, "Select")
	read.run(c)
	err, inserted := read.err(), flow.Truth(read.Missed)
	c.Only(c.And(read.Missed, read.Failed.Not()), func() {
		insert := l.goPGQueryOf(c, "Insert")
		insert.Conflict = flow.Ignore
		insert.run(c).fillKey(insert.model)
		err, inserted = c.Choose(read.Missed, insert.err(), err), flow.Truth(c.And(read.Missed, c.Hit(&insert.Event)))
	})
	read.into(read.dest)
	return c.Return(err, inserted)
}

func (l *Library) goPGRaw(c *flow.Call, name string) *flow.Value {
	b := l.newBunQuery(c, flow.Read, viaGoPG)
	raw, dests := c.Spread(), []*flow.Value(nil)
	if strings.HasPrefix(name, "Query") {
		raw, dests = rest(raw), scanned(raw[:1])
	}
	if c.Callee.Recv == "Stmt" {
		raw = append([]*flow.Value{c.Unknown(nil, 0)}, raw...)
	}
	return l.execute(c, rawCall(b.handle, b.spliced(raw), viaGoPG, orm.Bun), func(q *query) *flow.Value {
		q.intoAny(dests)
		if strings.HasSuffix(name, "One") {
			return c.Return(q.rowErr(), q.result(c.ResultType(0), true))
		}
		return c.Return(q.err(), q.result(c.ResultType(0), true))
	})
}
