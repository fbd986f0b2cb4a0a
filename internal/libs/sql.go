package libs

import (
	"go/types"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// database/sql, and the libraries that take SQL text in the same way: sqlx, pgx and scany. sqlc's output calls these.

func init() {
	register(sqlRule, "database/sql", "github.com/jmoiron/sqlx", "github.com/georgysavva/scany",
		"github.com/cockroachdb/cockroach-go", "github.com/jackc/pgconn")
	register(func(l *Library, callee *callgraph.Callee) *Rule { return firstRule(l, callee, pgxRule, sqlRule) }, "github.com/jackc/pgx")
}

// prepared is a statement that waits for its arguments.
type prepared struct {
	flow.Inert
	handle, text *flow.Value
}

// baseName returns a method's name without the marks of its variants.
func baseName(name string) string {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "Must"), "Named")
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, "Context"), "Named"), "x")
}

func sqlRule(l *Library, callee *callgraph.Callee) *Rule {
	if rule := transactionRule(l, callee); rule != nil {
		return rule
	}
	switch name := baseName(callee.Name); name {
	case "Exec", "Query", "QueryRow", "Get", "Select":
		if Set("Value Null Batch BatchResults CommandTag").Has(callee.Recv) {
			return nil
		}
		return &Rule{Reach: callgraph.Reads | callgraph.Acts, Meaning: func(c *flow.Call) *flow.Value { return l.runSQL(c, name) }}
	case "Prepare":
		return computes(func(c *flow.Call) *flow.Value {
			_, s := sqlCallOf(c)
			return c.Return(flow.NilValue, c.Wrap(&prepared{handle: s.handle, text: s.text}, c.ResultType(0)))
		})
	case "Stmt":
		return computes(func(c *flow.Call) *flow.Value {
			if p, ok := first(c.Spread()).Unboxed().Object.(*prepared); ok {
				return c.Wrap(&prepared{handle: c.Recv, text: p.text}, c.ResultType(0))
			}
			return nil
		})
	case "Rebind":
		return computes(func(c *flow.Call) *flow.Value { return c.Args[len(c.Args)-1] })
	case "In":
		return computes(func(c *flow.Call) *flow.Value { return c.Return(flow.NilValue, c.Args...) })
	case "Unsafe", "Conn", "Acquire":
		return computes(link)
	case "ScanAll", "ScanOne", "ScanRow", "StructScan":
		return computes(scanResult)
	}
	return nil
}

func scanResult(c *flow.Call) *flow.Value {
	operands := c.Spread()
	for i, operand := range operands {
		if r := resultOf(c.Machine, operand); r != nil && len(operands) == 2 {
			if r.into(operands[1-i]) {
				return r.err()
			}
			return r.rowErr()
		}
	}
	return nil
}

// sqlCallOf sorts a call's operands: those before the text, and the text with its handle and arguments.
func sqlCallOf(c *flow.Call) (before []*flow.Value, s sqlCall) {
	operands, known := c.Operands()
	s = sqlCall{handle: handleOf(c), text: c.Unknown(nil, 0), style: orm.DB}
	if strings.Contains(c.Callee.Pkg, "pgx") || strings.HasPrefix(c.Callee.Pkg, runtimePath) {
		s.driver = viaPGX
	}
	at := -1
	for i, position := 0, 0; i < c.Sig.Params().Len() && at < 0; i++ {
		if types.Identical(c.ArgType(i), types.Typ[types.String]) {
			at = position
		} else if !flow.IsContext(c.ArgType(i)) {
			position++
		}
	}
	if at >= 0 {
		s.text, s.args, s.known = operands[at], operands[at+1:], known-at-1
		return operands[:at], s
	}
	if c.Recv != nil {
		if p, ok := c.Narrow(c.Recv).Unboxed().Object.(*prepared); ok {
			s.handle, s.text = p.handle, p.text
		}
	}
	if Set("Get Select").Has(baseName(c.Name())) && len(operands) > 0 {
		before, operands, known = operands[:1], operands[1:], known-1
	}
	s.args, s.known = operands, known
	return before, s
}

func (l *Library) runSQL(c *flow.Call, name string) *flow.Value {
	before, s := sqlCallOf(c)
	return l.execute(c, s, func(q *query) *flow.Value { return q.answer(c, name, nth(before, len(before)-1)) })
}

// answer returns what the database/sql method of this name would.
func (q *query) answer(c *flow.Call, name string, dest *flow.Value) *flow.Value {
	switch name {
	case "Get":
		q.into(dest)
		return c.Return(q.rowErr())
	case "Select":
		q.into(dest)
		return c.Return(q.err())
	}
	return c.Return(q.err(), q.result(c.ResultType(0), name == "Query"))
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
			q.Partial = true
			return c.Return(q.run(c).err())
		})
	}
	return nil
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
		c.Only(r.yields(), func() { row = c.Nth(c.Apply(convert, sig, r.query.result(nil, true)), 0, t) })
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
	t := l.begin(c, c.Recv, nil)
	_, steps := c.Chain(chainOf(c.Machine, first(c.Spread())))
	for _, step := range steps {
		c.Only(step.Path, func() {
			s := sqlCall{handle: t.value, text: first(step.Args), args: step.Args[1:], known: len(step.Args) - 1, driver: viaPGX, style: orm.DB}
			l.execute(c, s, func(*query) *flow.Value { return flow.Void })
		})
	}
	l.end(c.Machine, t, nil)
	return c.Return(nil)
}
