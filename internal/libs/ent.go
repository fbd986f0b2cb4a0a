package libs

import (
	"go/constant"
	"go/types"
	"reflect"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// ent generates its builders into the module. They are understood by their generated names, and not followed.

func init() {
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		switch {
		case callee.Name == "IsUniqueConstraintError" || callee.Name == "IsConstraintError":
			return computes(isFault(duplicate))
		case callee.Recv == "" && (strings.HasPrefix(callee.Name, "Field") || strings.HasSuffix(callee.Name, "Predicates") || callee.Name == "DoNothing"):
			return computes(link)
		}
		return nil
	}, "entgo.io/ent")
}

var entKinds = []struct {
	suffix string
	verb   flow.Verb
}{
	{"Query", flow.Read}, {"Select", flow.Read}, {"GroupBy", flow.Read},
	{"CreateBulk", flow.Insert}, {"Create", flow.Insert}, {"UpsertOne", flow.Insert}, {"UpsertBulk", flow.Insert},
	{"UpdateOne", flow.Update}, {"Update", flow.Update}, {"DeleteOne", flow.Delete}, {"Delete", flow.Delete},
	{"Client", 0}, {"", 0},
}

// entity is one of ent's types, with the generated package that names its table and columns.
type entity struct {
	pkg    *types.Package
	suffix string
	verb   flow.Verb
}

func entityOf(root *types.Package, typeName string) *entity {
	for _, kind := range entKinds {
		name, ok := strings.CutSuffix(typeName, kind.suffix)
		if !ok || root.Scope().Lookup(name+"Mutation") == nil {
			continue
		}
		for _, pkg := range root.Imports() {
			if pkg.Path() == root.Path()+"/"+strings.ToLower(name) {
				return &entity{pkg, kind.suffix, kind.verb}
			}
		}
	}
	return nil
}

func (e *entity) constant(name string) string {
	if c, ok := e.pkg.Scope().Lookup(name).(*types.Const); ok && c.Val().Kind() == constant.String {
		return constant.StringVal(c.Val())
	}
	return ""
}

// column returns the column of a field, or of the edge whose id the field is.
func (e *entity) column(field string) string {
	if column := e.constant("Field" + field); column != "" {
		return column
	}
	return e.constant(strings.TrimSuffix(field, "ID") + "Column")
}

func entRule(l *Library, callee *callgraph.Callee) *Rule {
	root := callee.Obj.Pkg()
	if callee.Recv == "" || strings.HasSuffix(callee.Recv, "Error") || !declares(root, "NotSingularError", "MaskNotFound") {
		return nil
	}
	if callee.Own && !l.graph.IsGenerated(callee.Obj.Pos()) {
		return nil
	}
	e, name := entityOf(root, callee.Recv), callee.Name
	switch {
	case e == nil:
		return entClientRule(l, callee)
	case e.verb == 0 && Set("Get GetX").Has(name):
		return reads(func(c *flow.Call) *flow.Value { return l.entFinish(c, e, startBuilder(c)) })
	case e.verb == 0 && e.suffix == "" && name != "Update" && !strings.HasPrefix(name, "Query"):
		return computes(nil)
	case e.verb == 0:
		return computes(startBuilder)
	case !Set("First FirstID Only OnlyID All IDs Count Exist Scan Int Ints String Strings Float64 Save Exec ID").Has(strings.TrimSuffix(name, "X")):
		return computes(entStep)
	case e.verb == flow.Read:
		return reads(func(c *flow.Call) *flow.Value { return l.entFinish(c, e, c.Recv) })
	}
	return acts(func(c *flow.Call) *flow.Value { return l.entFinish(c, e, c.Recv) })
}

// declares reports whether pkg declares all the names, by which a generator's output is known.
func declares(pkg *types.Package, names ...string) bool {
	return every(names, func(name string) bool { return pkg.Scope().Lookup(name) != nil })
}

func entClientRule(l *Library, callee *callgraph.Callee) *Rule {
	switch callee.Local() {
	case "Client.Tx":
		return transactionRule(l, &callgraph.Callee{Name: "Begin"})
	case "Tx.Client", "Client.Debug":
		return computes(func(c *flow.Call) *flow.Value { return c.Recv })
	case "Client.BeginTx", "Tx.Commit", "Tx.Rollback", "config.ExecContext", "config.QueryContext":
		return sqlRule(l, callee)
	}
	return computes(nil)
}

func entStep(c *flow.Call) *flow.Value {
	if c.Sig.Results().Len() != 1 || c.Name() == "Mutation" {
		return c.Derived()
	}
	// Both go on from the chain so far, without changing it.
	if c.Name() == "Clone" || strings.HasPrefix(c.Name(), "Query") {
		branch := *c
		branch.Recv = chainOf(c.Machine, c.Recv)
		return startBuilder(&branch)
	}
	return extend(c)
}

func (q *query) entStep(e *entity, step flow.Step) {
	name, arg := step.Name, first(step.Args)
	switch name {
	case "Where":
		q.predicates(step.Args)
	case "Get", "GetX", "UpdateOneID", "DeleteOneID":
		q.where("id", "=", arg)
	case "UpdateOne", "DeleteOne":
		q.where("id", "=", q.Member(arg, step.Link.Callee.Obj.Signature().Params().At(0).Type(), "ID"))
	case "Update":
		if recv := step.Link.Callee.Obj.Signature().Recv().Type(); !strings.HasSuffix(step.Link.Callee.Recv, "Client") {
			q.where("id", "=", q.Member(step.Link.Args[0], recv, "ID"))
		}
	case "CreateBulk":
		for _, builder := range step.Args[:min(1, len(step.Args))] {
			q.entSteps(e, builder)
		}
	case "Limit":
		q.Limited = true
	case "ForUpdate":
		q.Exclusive = true
	case "OnConflict", "OnConflictColumns":
		q.Conflict, q.Target = flow.Overwrite, q.names(step.Args)
		for _, option := range step.Args {
			if option.Name == "DoNothing" {
				q.Conflict = flow.Ignore
			}
		}
	case "DoNothing", "Ignore":
		q.Conflict = flow.Ignore
	case "Aggregate":
		q.Sums = q.Sums || arg.Fn != nil && callgraph.Outermost(arg.Fn).Name() == "Sum"
	case "Select":
		for _, column := range q.names(step.Args) {
			q.outputs = append(q.outputs, output{column: column})
		}
	case "Modify":
		q.Partial = true
	default:
		q.entField(e, name, arg)
	}
}

func (q *query) entField(e *entity, method string, arg *flow.Value) {
	if strings.HasPrefix(method, "Query") && method != "Query" {
		// It follows an edge, so the tests so far were about another table.
		q.Tests, q.Partial = nil, true
	}
	for _, prefix := range []string{"SetNillable", "Set", "Add", "Clear"} {
		field, ok := strings.CutPrefix(method, prefix)
		column := e.column(field)
		if !ok || column == "" {
			continue
		}
		set := func() { q.set(column, arg, signs[prefix]) }
		if q.Conflict == flow.Overwrite {
			q.merging(set)
		} else {
			set()
		}
		return
	}
}

func (q *query) entSteps(e *entity, builder *flow.Value) {
	_, steps := q.Chain(chainOf(q.Machine, builder))
	for _, step := range steps {
		q.maybe = !step.Always
		q.entStep(e, step)
	}
	q.maybe = false
}

// entLayout reads the columns from an entity's json tags, which ent sets to their names.
type entLayout struct {
	entity *entity
	fields *types.Struct
}

func (l entLayout) Column(path []int) (string, bool) {
	if column := l.entity.constant("Field" + l.fields.Field(path[0]).Name()); column != "" {
		return column, false
	}
	name, _, _ := strings.Cut(reflect.StructTag(l.fields.Tag(path[0])).Get("json"), ",")
	if name == "edges" || name == "-" {
		return "", false
	}
	return name, false
}

func (l *Library) entFinish(c *flow.Call, e *entity, builder *flow.Value) *flow.Value {
	q := l.newQuery(c.Machine, max(e.verb, flow.Read), builder, viaEnt, orm.DB)
	q.from(e.constant("Table"))
	q.entSteps(e, builder)
	name := strings.TrimSuffix(c.Name(), "X")
	single := Set("Get First FirstID Only OnlyID").Has(name) || strings.HasSuffix(e.suffix, "One") && e.verb != flow.Insert
	q.Limited = q.Limited || single
	if q.Sums {
		q.outputs = []output{{kind: aggregateOutput, column: flow.SumColumn}}
	}
	q.run(c)
	err := q.err()
	if single || q.Conflict == flow.Ignore {
		err = q.rowErr()
	}
	row := func(t types.Type) *flow.Value {
		if s := callgraph.StructOf(t); s != nil && isRecord(t) {
			return c.NewRow(&q.Event, entLayout{e, s})
		}
		if len(q.outputs) > 0 {
			return q.output(0, t)
		}
		return c.ColumnOf(&q.Event, "id", t)
	}
	switch t := c.ResultType(0); {
	case name == "Scan":
		q.into(first(c.Spread()))
		return c.Return(err)
	case t == nil || flow.IsError(t):
		return c.Return(err)
	case name == "Exist":
		return c.Return(err, flow.Truth(q.Hit(&q.Event)))
	case name == "Count":
		return c.Return(err, q.Count(&q.Event))
	case isList(t):
		q.Many = e.verb == flow.Read
		return c.Return(err, c.NewRows(&q.Event, row(flow.Elem(t))))
	case e.suffix == "Update" || e.suffix == "Delete":
		return c.Return(err, q.affected())
	default:
		return c.Return(err, c.Choose(q.yields(), row(t), flow.ZeroOf(t)))
	}
}
