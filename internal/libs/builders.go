package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// squirrel, goqu and dbr build a statement by a chain of calls with much the same names.

const dbrPath = "github.com/gocraft/dbr"

func init() {
	register(builderRule, "github.com/Masterminds/squirrel", "github.com/doug-martin/goqu", dbrPath)
}

const builderFinishers Set = "Exec Query QueryRow Scan ScanStruct ScanStructs ScanVal ScanVals Count Pluck Load LoadOne Rows ReturnInt64 ReturnString"

func builderRule(l *Library, callee *callgraph.Callee) *Rule {
	name := baseName(callee.Name)
	switch {
	case Set("ToSql ToSQL Sql").Has(name):
		return computes(l.render)
	case name == "ReplacePlaceholders":
		return computes(func(c *flow.Call) *flow.Value { return c.Return(flow.NilValue, c.Arg(0)) })
	case callee.Recv == "" && strings.HasSuffix(name, "With") && builderFinishers.Has(baseName(strings.TrimSuffix(name, "With"))):
		return readsOrActs(l.runWith)
	case callee.Local() == "TxDatabase.Wrap":
		return supports(func(c *flow.Call) *flow.Value {
			work, sig := Callback(c)
			if t := l.transactionOf(c.Machine, c.Recv, false); t != nil {
				return l.end(c.Machine, t, c.Apply(work, sig))
			}
			return nil
		})
	case Set("Database TxDatabase Session Connection Tx").Has(callee.Recv) && returnsError(callee):
		return sqlRule(l, callee)
	case isFinisher(callee):
		return readsOrActs(l.builderFinish)
	case returnsError(callee) || callee.Obj.Signature().Results().Len() != 1:
		return transactionRule(l, callee)
	case !strings.HasPrefix(callee.Pkg, dbrPath) || callee.Recv == "":
		return computes(link)
	case ReturnsReceiver(callee):
		return computes(extend)
	}
	return computes(startBuilder)
}

func isFinisher(callee *callgraph.Callee) bool {
	if callee.Recv == "" || strings.HasSuffix(callee.Recv, "Row") || callee.Recv == "RowScanner" {
		return false
	}
	// Rows runs a query in dbr, and gives an insert its rows in goqu.
	return builderFinishers.Has(baseName(callee.Name)) && !ReturnsReceiver(callee)
}

func (l *Library) render(c *flow.Call) *flow.Value {
	builder := c.Keep(c.Recv)
	text := c.Wrap(&built{make: func(c *flow.Call) *query { return l.builderQueryOf(c, builder(c.Machine)).query }}, nil)
	return c.Return(flow.NilValue, text, flow.NilValue)
}

// runWith is squirrel's ExecWith(db, builder) and its like.
func (l *Library) runWith(c *flow.Call) *flow.Value {
	operands := c.Spread()
	b := l.builderQueryOf(c, operands[1])
	b.handle = operands[0]
	return b.run(c).answer(c, baseName(strings.TrimSuffix(c.Name(), "With")), nil)
}

type builderQuery struct {
	*query
	columns []string
	raw     []*flow.Value
	exists  bool
}

var builderVerbs = map[string]flow.Verb{
	"Insert": flow.Insert, "InsertInto": flow.Insert, "Replace": flow.Insert, "Update": flow.Update, "Delete": flow.Delete, "DeleteFrom": flow.Delete,
}

func (l *Library) builderQueryOf(c *flow.Call, builder *flow.Value) *builderQuery {
	chain := chainOf(c.Machine, builder)
	b := &builderQuery{query: l.newQuery(c.Machine, flow.Read, chain, viaSQL, orm.DB)}
	b.steps(chain, b.step)
	if b.exists {
		b.outputs = []output{{kind: existsOutput}}
	}
	return b
}

// nameOf returns the name in a string, or in goqu's T("name").As("alias").
func nameOf(v *flow.Value) string {
	for v = v.Unboxed(); v.Kind == flow.Link; v = v.Args[0].Unboxed() {
		if Set("T I C").Has(v.Name) {
			return textOf(nth(v.Args, 1))
		}
	}
	return textOf(v)
}

func (b *builderQuery) step(name string, args []*flow.Value) {
	if verb, ok := builderVerbs[name]; ok {
		b.Verb = verb
		if name == "Replace" {
			b.Conflict = flow.Overwrite
		}
	}
	switch name {
	case "From", "Into", "Table", "Insert", "InsertInto", "Replace", "Update", "Delete", "DeleteFrom":
		b.from(nameOf(first(args)))
	case "SelectBySql", "InsertBySql", "UpdateBySql", "DeleteBySql":
		b.raw = args
	case "RunWith":
		b.handle = first(args)
	case "Columns", "Cols", "Column", "Select", "Returning":
		b.listColumns(name, args)
	case "Values", "Vals":
		b.values(args)
	case "Rows", "Record", "SetMap":
		b.setAll(first(b.flatten(args)))
	case "Set", "Pair":
		if len(args) == 1 {
			b.setAll(args[0])
		} else {
			b.setValue(textOf(first(args)), nth(args, 1))
		}
	case "IncrBy", "DecrBy":
		b.set(textOf(first(args)), nth(args, 1), signs[name])
	case "Where":
		if text := first(args).Unboxed(); text.Kind == flow.Const || text.Kind == flow.Concat {
			b.whereText(text, rest(args))
		} else {
			b.predicates(args)
		}
	case "Join", "InnerJoin", "LeftJoin", "RightJoin":
		b.join(first(args))
	case "Limit":
		b.Limited = true
	case "ForUpdate", "ForNoKeyUpdate":
		b.Exclusive = true
	case "Prefix":
		b.exists = strings.Contains(strings.ToUpper(textOf(first(args))), "EXISTS")
	case "Suffix":
		b.suffix(first(args), rest(args))
	case "Ignore", "Options", "OnConflict":
		b.onConflict(name, first(args).Unboxed())
	}
}

func (b *builderQuery) listColumns(name string, args []*flow.Value) {
	if b.Verb == flow.Insert && name != "Returning" {
		b.columns = append(b.columns, b.names(args)...)
		return
	}
	for _, arg := range b.flatten(args) {
		v := arg.Unboxed()
		for v.Kind == flow.Link && v.Name == "As" {
			v = v.Args[0].Unboxed()
		}
		switch {
		case v.Kind == flow.Const || v.Kind == flow.Concat:
			b.selectText(v, nil)
		case v.Kind != flow.Link:
		case v.Name == "L":
			b.selectText(nth(v.Args, 1), nil)
		case Set("COUNT SUM MAX MIN").Has(v.Name):
			b.selectText(flow.String(v.Name+"(c)"), nil)
		case v.Name == "COALESCE":
			b.listColumns(name, v.Args[1:2])
		default:
			b.outputs = append(b.outputs, output{column: columnName(nameOf(v))})
		}
	}
}

func (b *builderQuery) values(args []*flow.Value) {
	if len(args) == 1 && len(b.columns) > 1 {
		args = b.flatten(args)
	}
	b.Partial = b.Partial || len(args) != len(b.columns)
	for i, column := range b.columns[:min(len(b.columns), len(args))] {
		b.setValue(column, args[i])
	}
}

func (b *builderQuery) setAll(v *flow.Value) {
	if r := b.recordOf(v); r != nil {
		b.setFrom(r, columnChoice{only: b.columns})
	} else {
		b.entries(v, b.setValue)
	}
}

func (b *builderQuery) onConflict(name string, v *flow.Value) {
	switch option := strings.ToUpper(textOf(v)); {
	case name == "Ignore" || v.Name == "DoNothing" || strings.Contains(option, "IGNORE"):
		b.Conflict = flow.Ignore
	case name == "OnConflict" || strings.Contains(option, "REPLACE"):
		b.Conflict = flow.Overwrite
	}
}

func (l *Library) builderFinish(c *flow.Call) *flow.Value {
	b := l.builderQueryOf(c, c.Recv)
	name, dests := baseName(c.Name()), c.Spread()
	finish := func(q *query) *flow.Value {
		switch name {
		case "Scan":
			q.intoColumns(dests)
			return q.rowErr()
		case "LoadOne":
			return q.answer(c, "Get", first(dests))
		case "ScanStruct", "ScanVal":
			q.into(first(dests))
			return c.Return(q.err(), flow.Truth(q.yields()))
		case "ScanStructs", "ScanVals", "Pluck", "Load", "Count":
			q.into(first(dests))
			return c.Return(q.err(), q.Count(&q.Event))
		case "ReturnInt64", "ReturnString":
			return c.Return(q.rowErr(), q.output(0, c.ResultType(0)))
		case "Rows":
			name = "Query"
		}
		return q.answer(c, name, nil)
	}
	if len(b.raw) > 0 {
		return l.execute(c, rawCall(b.handle, b.raw, viaSQL, orm.DB), finish)
	}
	return finish(b.run(c))
}
