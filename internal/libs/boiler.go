package libs

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// SQLBoiler generates its models into the module. Their queries are followed down to its runtime. A record's own
// writes are understood by their names, since they find their columns by reflection.

func init() {
	register(boilerRule, "github.com/volatiletech/sqlboiler", "github.com/aarondl/sqlboiler")
}

func boilerRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name, pkg := baseName(callee.Name), callee.Obj.Pkg().Name(); {
	case pkg == "boil" && callee.Name == "BeginTx":
		return transactionRule(l, callee)
	case pkg == "boil" && callee.Recv != "" && strings.HasSuffix(callee.Recv, "Executor"):
		return sqlRule(l, callee)
	case pkg == "boil" && Set("Infer Whitelist Blacklist Greylist").Has(name):
		return computes(boilerLink)
	case name == "Apply" && callee.Recv == "", pkg == "queries" && boilerSetters.Has(name):
		return computes(boilerExtend)
	case pkg == "qm" || pkg == "qmhelper" || pkg == "queries" && name == "Raw":
		return computes(boilerLink)
	case callee.Recv == "Query" && Set("Bind Exec Query QueryRow").Has(name):
		return readsOrActs(l.boilerFinish)
	}
	return nil
}

const boilerSetters Set = "SetCount SetLimit SetDelete SetUpdate"

// boilerLink is a call that makes a part of a query.
func boilerLink(c *flow.Call) *flow.Value {
	if c.Name() == "Rels" {
		return joinElements(c, c.NewList(c.Spread()...), flow.String("."))
	}
	part := flow.Then(flow.NilValue, c.Name(), c.Spread()...)
	part.Type = c.ResultType(0)
	return c.Return(flow.NilValue, part)
}

// boilerExtend adds to the chain of the query that is the call's first argument.
func boilerExtend(c *flow.Call) *flow.Value {
	operands := c.Spread()
	slot := slotOf(c.Machine, operands[0])
	c.Store(slot, flow.Then(c.Load(slot), c.Name(), operands[1:]...))
	return flow.Void
}

type boilerQuery struct {
	*query
	call *flow.Call // the one that runs it
	raw  []*flow.Value
}

func (l *Library) boilerQueryOf(c *flow.Call, built, handle *flow.Value) *boilerQuery {
	b := &boilerQuery{query: l.newQuery(c.Machine, flow.Read, handle, viaSQL, orm.DB), call: c}
	b.steps(chainOf(c.Machine, built), b.step)
	return b
}

func (b *boilerQuery) step(name string, args []*flow.Value) {
	switch name {
	case "Apply":
		for _, mod := range args {
			b.steps(mod.Unboxed(), b.step)
		}
	case "Raw", "SQL":
		b.raw = args
	case "From":
		b.from(textOf(first(args)))
	case "Where", "And", "WhereIn", "AndIn", "WhereNotIn", "AndNotIn":
		b.condition(args)
	case "Or":
		b.or(func() { b.condition(args) })
	case "Or2":
		b.or(func() { b.step("Apply", args) })
	case "Expr":
		b.step("Apply", args)
	case "WhereIsNull":
		b.where(textOf(first(args)), "null", nil)
	case "WhereIsNotNull":
		b.where(textOf(first(args)), "notnull", nil)
	case "Load":
		b.load(textOf(first(args)), rest(args))
	case "WhereNullEQ":
		if nth(args, 1).IsZero() {
			b.where(textOf(first(args)), "=", nth(args, 2))
		} else {
			b.where(textOf(first(args)), "<>", nth(args, 2))
		}
	case "InnerJoin", "LeftOuterJoin":
		b.join(first(args))
	case "Select":
		for _, column := range args {
			b.selectText(column, nil)
		}
	case "For":
		b.suffix(b.Join(flow.String("FOR "), first(args)), nil)
	case "Limit", "SetLimit":
		b.Limited = true
	case "SetCount":
		b.outputs = []output{{kind: countOutput}}
	case "SetDelete":
		b.Verb = flow.Delete
	case "SetUpdate":
		b.Verb = flow.Update
		b.entries(first(args), b.setValue)
	}
}

// load adds a relation such as "Owner.Profile". The model has a method of each one's name, which makes its query.
func (b *boilerQuery) load(path string, mods []*flow.Value) {
	name, further, nested := strings.Cut(path, ".")
	if nested {
		mods = []*flow.Value{flow.Then(flow.NilValue, "Load", append([]*flow.Value{flow.String(further)}, mods...)...)}
	}
	b.relations = append(b.relations, relation{[]string{"R", name}, func(row *flow.Value, t types.Type) *query {
		method, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		maker, ok := method.(*types.Func)
		if !ok || maker.Signature().Results().Len() != 1 {
			return nil
		}
		made := b.CallMethod(flow.Box(t, row), name, b.NewList(mods...))
		built := b.Member(made, maker.Signature().Results().At(0).Type(), "Query")
		if built == nil {
			return nil
		}
		if related := b.library.boilerQueryOf(b.call, built, b.handle); related.Table != "" {
			return related.run(b.call)
		}
		return nil
	}})
}

// condition adds a text with its arguments, or a column, an operator and a value.
func (b *boilerQuery) condition(args []*flow.Value) {
	if column := textOf(first(args)); len(args) == 3 && bareColumn.MatchString(column) {
		b.whereText(b.Join(args[0], flow.String(" "), args[1], flow.String(" ?")), args[2:])
	} else {
		b.whereText(first(args), rest(args))
	}
}

func (l *Library) boilerFinish(c *flow.Call) *flow.Value {
	operands := c.Spread()
	b := l.boilerQueryOf(c, c.Recv, first(operands))
	finish := func(q *query) *flow.Value {
		name, dest := baseName(c.Name()), nth(operands, 1)
		if t := pointee(dest); t != nil && isList(t) {
			name = "Select"
		} else if name == "Bind" {
			name = "Get"
		}
		return q.answer(c, name, dest)
	}
	if b.raw != nil {
		return l.execute(c, rawCall(b.handle, b.raw, viaSQL, orm.DB), finish)
	}
	return finish(b.run(c))
}

var boilerWrites = map[string]flow.Verb{"Insert": flow.Insert, "Upsert": flow.Insert, "Update": flow.Update, "Delete": flow.Delete}

func boilerModelRule(l *Library, callee *callgraph.Callee) *Rule {
	if boilerWrites[callee.Name] == 0 || !callee.Own || !declares(callee.Obj.Pkg(), "TableNames", "NewQuery", callee.Recv+"Columns") {
		return nil
	}
	return acts(l.boilerWrite)
}

var insertedTable = regexp.MustCompile(`^INSERT INTO (\S+)`)

// boilerTable reads a model's table from the statement that its Insert method makes.
func (l *Library) boilerTable(model types.Type) string {
	insert := l.graph.MethodNamed(model, nil, "Insert").Func
	if insert == nil {
		return ""
	}
	for _, block := range insert.Blocks {
		for _, instr := range block.Instrs {
			call, _ := instr.(*ssa.Call)
			if match := insertedTable.FindStringSubmatch(constantText(call)); match != nil {
				return match[1]
			}
		}
	}
	return ""
}

func (l *Library) boilerWrite(c *flow.Call) *flow.Value {
	operands, model := c.Spread(), c.Sig.Recv().Type()
	q := l.newQuery(c.Machine, boilerWrites[c.Name()], first(operands), viaSQL, orm.DB)
	q.from(l.boilerTable(model))
	r := q.recordOf(flow.Box(model, c.Recv))
	var choice columnChoice
	for _, operand := range operands {
		switch {
		case operand.Kind != flow.Link:
		case operand.Name == "Whitelist" && c.Name() != "Upsert":
			choice.only = q.names(operand.Args[1:])
		case operand.Name == "Blacklist" && c.Name() != "Upsert":
			choice.except = q.names(operand.Args[1:])
		}
	}
	switch c.Name() {
	case "Upsert":
		if q.Conflict = flow.Overwrite; nth(operands, 1).IsZero() {
			q.Conflict = flow.Ignore
		}
	case "Update", "Delete":
		q.whereColumns(r, q.primaryKey()...)
	}
	if q.Verb != flow.Delete {
		q.setFrom(r, choice)
	}
	if q.Verb != flow.Insert {
		return c.Return(q.run(c).err(), q.affected())
	}
	// An empty key is left for the store to make, and so is any empty column that has a default.
	key, table := q.primaryKey(), l.schema.Table(q.callerDir(), q.Table)
	q.Sets = slices.DeleteFunc(q.Sets, func(set flow.Assignment) bool {
		hasDefault := len(choice.only) == 0 && table != nil && table.Column(set.Column) != nil && table.Column(set.Column).Default != nil
		return set.Value.IsZero() && (hasDefault || slices.Contains(key, set.Column))
	})
	q.run(c).fill(r, func(field orm.Field) bool { return slices.Contains(key, field.Column) })
	return c.Return(q.err(), q.affected())
}

// primaryKey returns the columns of the table's primary key, by the schema or else by custom.
func (q *query) primaryKey() []string {
	var columns []string
	if table := q.library.schema.Table(q.callerDir(), q.Table); table != nil {
		for _, index := range table.Indexes {
			for _, part := range index.Parts {
				if index.Primary {
					columns = append(columns, part.Column)
				}
			}
		}
	}
	if columns == nil {
		return []string{"id"}
	}
	return columns
}
