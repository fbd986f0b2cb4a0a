package libs

import (
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// entQuery is a chain of ent's calls.
type entQuery struct {
	*query
	entity *entity
}

func (l *Library) newEntQuery(c *flow.Call, e *entity, verb flow.Verb, handle *flow.Value) *entQuery {
	b := &entQuery{l.newQuery(c.Machine, verb, handle, viaEnt, orm.DB), e}
	b.from(e.table())
	b.ownLayout = func(fields *types.Struct) flow.Layout { return entLayout{e, fields} }
	b.ownPredicate = func(call *flow.Value) bool { return b.hasEdge(c, call) }
	return b
}

func (b *entQuery) takeChain(c *flow.Call, builder *flow.Value) {
	roots, steps := b.Chain(chainOf(b.Machine, builder))
	for _, root := range roots {
		// An entity stays in the transaction that read it.
		if read := root.Event; root.Kind == flow.Row && read.Tx != nil && !b.Meets(b.Machine.Path, read.Tx.Closed) {
			b.Tx = read.Tx
		}
	}
	b.take(c, steps)
}

func (b *entQuery) take(c *flow.Call, steps []flow.Step) {
	for i, step := range slices.Backward(steps) {
		if followsEdge(step.Name) {
			b.traverse(c, steps[:i], step)
			steps = steps[i+1:]
			break
		}
	}
	for _, step := range steps {
		b.maybe = !step.Always
		b.step(c, step)
	}
	b.maybe = false
}

func followsEdge(method string) bool { return strings.HasPrefix(method, "Query") && method != "Query" }

func (b *entQuery) step(c *flow.Call, step flow.Step) {
	name, arg := step.Name, first(step.Args)
	switch name {
	case "Where":
		b.predicates(step.Args)
	case "Get", "GetX", "UpdateOneID", "DeleteOneID":
		b.where("id", "=", arg)
	case "UpdateOne", "DeleteOne":
		b.where("id", "=", b.entity.idOf(b.Machine, arg))
	case "Update":
		if !strings.HasSuffix(step.Link.Callee.Recv, "Client") {
			b.where("id", "=", b.entity.idOf(b.Machine, step.Link.Args[0]))
		}
	case "CreateBulk":
		if len(step.Args) > 0 {
			b.takeChain(c, arg)
		}
	case "Limit":
		b.Limited = true
	case "ForUpdate":
		b.Exclusive = true
	case "OnConflict", "OnConflictColumns":
		b.Conflict, b.Target = flow.Overwrite, b.names(step.Args)
		for _, option := range step.Args {
			if option.Name == "DoNothing" {
				b.Conflict = flow.Ignore
			}
		}
	case "DoNothing", "Ignore":
		b.Conflict = flow.Ignore
	case "Aggregate":
		b.Sums = b.Sums || arg.Fn != nil && callgraph.Outermost(arg.Fn).Name() == "Sum"
	case "Select":
		for _, column := range b.names(step.Args) {
			b.outputs = append(b.outputs, output{column: column})
		}
	case "Modify":
		b.Partial = true
	default:
		if e := b.entity.edgeIn(name, "With", ""); e != nil {
			b.with(c, e, step.Args)
		} else if b.Conflict == flow.Overwrite {
			b.merging(func() { b.setter(name, arg) })
		} else {
			b.setter(name, arg)
		}
	}
}

// setter adds the assignment of a method that is named for a field, or for an edge whose key this table holds.
func (b *entQuery) setter(method string, arg *flow.Value) {
	for _, prefix := range []string{"SetNillable", "Set", "Add", "Clear"} {
		name, ok := strings.CutPrefix(method, prefix)
		if !ok {
			continue
		}
		column := b.entity.constant("Field" + name)
		if e := b.entity.edge(strings.TrimSuffix(name, "ID")); column == "" && e != nil && e.owned {
			if column = e.column; prefix == "Set" && e.name == name {
				arg = e.target.idOf(b.Machine, arg)
			}
		}
		if column != "" && (prefix != "SetNillable" || arg.Kind != flow.Nil) {
			b.set(column, arg, signs[prefix])
		}
		return
	}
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
	b := l.newEntQuery(c, e, max(e.verb, flow.Read), builder)
	b.takeChain(c, builder)
	name := strings.TrimSuffix(c.Name(), "X")
	single := Set("Get First FirstID Only OnlyID").Has(name) || strings.HasSuffix(e.suffix, "One") && e.verb != flow.Insert
	b.Limited = b.Limited || single
	if b.Sums {
		b.outputs = []output{{kind: aggregateOutput, column: flow.SumColumn}}
	}
	b.run(c)
	err := b.err()
	if single || b.Conflict == flow.Ignore {
		err = b.rowErr()
	}
	switch t := c.ResultType(0); {
	case name == "Scan":
		b.ownLayout = nil
		b.into(first(c.Spread()))
		return c.Return(err)
	case t == nil || flow.IsError(t):
		return c.Return(err)
	case name == "Exist":
		return c.Return(err, flow.Truth(b.Hit(&b.Event)))
	case name == "Count":
		return c.Return(err, b.Count(&b.Event))
	case isList(t):
		b.Many = e.verb == flow.Read
		return c.Return(err, c.NewRows(&b.Event, b.row(flow.Elem(t))))
	case e.suffix == "Update" || e.suffix == "Delete":
		return c.Return(err, b.affected())
	default:
		return c.Return(err, c.Choose(b.yields(), b.row(t), flow.ZeroOf(t)))
	}
}

// row returns an entity, the column that was selected, or else the id.
func (b *entQuery) row(t types.Type) *flow.Value {
	if isRecord(t) || len(b.outputs) > 0 {
		return b.one(t)
	}
	return b.ColumnOf(&b.Event, "id", t)
}
