package libs

import (
	"go/constant"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// database/sql, and the libraries that take SQL text in the same way: sqlx, scany and, mostly, pgx. sqlc's output calls these.

func init() {
	register(sqlRule, "database/sql", "github.com/jmoiron/sqlx", "github.com/georgysavva/scany",
		"github.com/cockroachdb/cockroach-go", "github.com/jackc/pgconn")
}

// prepared is a statement that waits for its arguments.
type prepared struct {
	flow.Inert
	handle, text func(*flow.Machine) *flow.Value
}

// preparedIn returns the statement that v is, whether it was prepared on this run or wherever its field is set; or nil.
func preparedIn(c *flow.Call, v *flow.Value) *prepared {
	v = c.Narrow(v).Unboxed()
	if p, ok := v.Object.(*prepared); ok {
		return p
	}
	if text := constantText(c.MakerOf(v)); text != "" {
		return &prepared{handle: c.Keep(v), text: c.Keep(flow.String(text))}
	}
	return nil
}

// constantText returns the first constant string that the call is given, or "".
func constantText(call *ssa.Call) string {
	if call == nil {
		return ""
	}
	for _, arg := range call.Call.Args {
		if c, ok := arg.(*ssa.Const); ok && c.Value != nil && c.Value.Kind() == constant.String {
			return constant.StringVal(c.Value)
		}
	}
	return ""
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
	if callee.Name == "BindNamed" || callee.Name == "Named" && strings.HasSuffix(callee.Pkg, "/sqlx") {
		return computes(func(c *flow.Call) *flow.Value { return c.Return(flow.NilValue, c.Arg(0), c.NewList(c.Arg(1))) })
	}
	switch name := baseName(callee.Name); name {
	case "Exec", "Query", "QueryRow", "Get", "Select":
		if Set("Value Null Batch BatchResults CommandTag").Has(callee.Recv) {
			return nil
		}
		return l.statementRule(name)
	case "Prepare":
		return computes(prepare)
	case "Stmt":
		return computes(func(c *flow.Call) *flow.Value {
			if p := preparedIn(c, first(c.Spread())); p != nil {
				return c.Wrap(&prepared{handle: c.Keep(c.Recv), text: p.text}, c.ResultType(0))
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
func sqlCallOf(c *flow.Call, name string) (before []*flow.Value, s sqlCall) {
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
		if last := len(c.Args) - 1; c.Sig.Variadic() && last > 0 && types.Identical(c.ArgType(last-1), types.Typ[types.String]) {
			s.list = c.Args[last]
		}
		return operands[:at], s
	}
	if c.Recv != nil {
		if p := preparedIn(c, c.Recv); p != nil {
			s.handle, s.text = p.handle(c.Machine), p.text(c.Machine)
		}
	}
	if Set("Get Select").Has(name) && len(operands) > 0 {
		before, operands, known = operands[:1], operands[1:], known-1
	}
	s.args, s.known = operands, known
	return before, s
}

// statementRule runs SQL text as the database/sql or sqlx method of this name does.
func (l *Library) statementRule(name string) *Rule {
	return readsOrActs(func(c *flow.Call) *flow.Value {
		before, s := sqlCallOf(c, name)
		return l.execute(c, s, func(q *query) *flow.Value { return q.answer(c, name, nth(before, len(before)-1)) })
	})
}

func prepare(c *flow.Call) *flow.Value {
	_, s := sqlCallOf(c, "Prepare")
	return c.Return(flow.NilValue, c.Wrap(&prepared{handle: c.Keep(s.handle), text: c.Keep(s.text)}, c.ResultType(0)))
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
