package libs

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

func init() {
	register(func(l *Library, callee *callgraph.Callee) *Rule { return firstRule(l, callee, pgxRule, sqlRule) }, "github.com/jackc/pgx")
}

func pgxRule(l *Library, callee *callgraph.Callee) *Rule {
	switch callee.Name {
	case "CollectRows", "AppendRows", "CollectOneRow", "CollectExactlyOneRow":
		return computes(collectRows)
	case "ForEachRow":
		return computes(func(c *flow.Call) *flow.Value {
			r := resultOf(c.Machine, c.Arg(0))
			if r == nil {
				return nil
			}
			r.Many = true
			r.intoColumns(r.flatten(c.Args[1:2]))
			each, sig := Callback(c)
			c.Only(r.yields(), func() { c.Apply(each, sig) })
			return c.Return(r.err())
		})
	case "Queue":
		return acts(extend)
	case "SendBatch":
		return acts(l.sendBatch)
	case "CopyFrom":
		return acts(func(c *flow.Call) *flow.Value {
			q := l.newQuery(c.Machine, flow.Insert, c.Recv, viaPGX, orm.DB)
			q.from(strings.Join(q.names(c.Spread()[:1]), "."))
			q.setCopied(q.names(c.Spread()[1:2]), c.Spread()[2].Unboxed())
			return c.Return(q.run(c).err())
		})
	case "CopyFromRows":
		return computes(func(c *flow.Call) *flow.Value { return c.Arg(0) })
	}
	return nil
}

// setCopied takes the last of the rows that are copied to stand for all, if its values can be told apart.
func (q *query) setCopied(columns []string, rows *flow.Value) {
	var values []flow.Element
	if all := q.Elements(rows); len(all) > 0 {
		values = q.Elements(all[len(all)-1].Value)
	}
	if q.Partial = len(columns) == 0 || len(values) != len(columns); q.Partial {
		return
	}
	for i, column := range columns {
		q.set(column, values[i].Value, 0)
	}
}

func collectRows(c *flow.Call) *flow.Value {
	r := resultOf(c.Machine, nth(c.Args, len(c.Args)-2))
	if r == nil {
		return nil
	}
	t, list := c.ResultType(0), strings.HasSuffix(c.Name(), "Rows")
	if list {
		t, r.Many = flow.Elem(t), true
	}
	var row *flow.Value
	switch convert, sig := Callback(c); {
	case convert.Fn != nil && convert.Fn.Blocks != nil:
		row = c.Unknown(t, 0)
		c.Only(r.yields(), func() { row = c.Nth(c.Apply(convert, sig, r.result(nil, true)), 0, t) })
	case convert.Fn != nil && strings.Contains(convert.Fn.Name(), "ByPos") && len(r.outputs) > 0:
		row = c.NewRow(&r.Event, &layout{byPosition: r.outputs})
	default:
		row = r.one(t)
	}
	if list {
		return c.Return(r.err(), c.NewRows(&r.Event, row))
	}
	return c.Return(r.rowErr(), c.Choose(r.yields(), row, flow.ZeroOf(t)))
}

// sendBatch runs the queued statements, which share a transaction.
func (l *Library) sendBatch(c *flow.Call) *flow.Value {
	t, results := l.begin(c, c.Recv, nil), &batchResults{}
	_, steps := c.Chain(chainOf(c.Machine, first(c.Spread())))
	for _, step := range steps {
		c.Only(step.Path, func() {
			l.execute(c, rawCall(t.value, step.Args, viaPGX, orm.DB), func(q *query) *flow.Value {
				results.queries = append(results.queries, q)
				return flow.Void
			})
		})
	}
	l.end(c.Machine, t, nil)
	return c.Wrap(results, c.ResultType(0))
}

// batchResults hands out the results of a batch's statements, in order.
type batchResults struct {
	flow.Outcome
	queries []*query
	next    int
}

func (b *batchResults) Method(c *flow.Call) *flow.Value {
	if c.Name() == "Close" {
		err := flow.NilValue
		for _, q := range slices.Backward(b.queries) {
			err = c.Choose(c.And(q.Event.Path, c.IsNil(q.err()).Not()), q.err(), err)
		}
		return err
	}
	if len(b.queries) == 0 {
		return nil
	}
	// The last stands for all that a loop has queued.
	q := b.queries[min(b.next, len(b.queries)-1)]
	b.next++
	return q.answer(c, c.Name(), nil)
}
