package libs

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// gorm.io/gen generates typed queries into the module. Their calls are turned into GORM's own, and not followed.

func init() {
	register(func(l *Library, callee *callgraph.Callee) *Rule {
		if callee.Recv != "DO" {
			return nil
		}
		return genQuery{library: l}.rule(callee)
	}, "gorm.io/gen")
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		switch {
		case callee.Recv != "":
			return computes(genExpression)
		case Set("And Or Not").Has(callee.Name):
			return computes(link)
		}
		return nil
	}, "gorm.io/gen/field")
}

func genModelRule(l *Library, callee *callgraph.Callee) *Rule {
	pkg := callee.Obj.Pkg()
	if !callee.Own || !declares(pkg, "Query", "QueryTx", "Use") || !l.graph.IsGenerated(callee.Obj.Pos()) {
		return nil
	}
	switch callee.Recv {
	case "Query", "QueryTx":
		return transactionRule(l, callee)
	case "":
		if callee.Name == "Use" {
			return computes(l.genUse)
		}
		return nil
	}
	query := callee.Obj.Signature().Recv().Type()
	if results := callee.Obj.Signature().Results(); callee.Name == "WithContext" && results.Len() == 1 {
		query = results.At(0).Type()
	}
	take, _, _ := types.LookupFieldOrMethod(query, true, pkg, "Take")
	if take, ok := take.(*types.Func); ok && take.Signature().Results().Len() > 0 {
		return genQuery{l, take.Signature().Results().At(0).Type()}.rule(callee)
	}
	return nil
}

// genUse keeps the queries that are made from a transaction in it.
func (l *Library) genUse(c *flow.Call) *flow.Value {
	if t := l.transactionOf(c.Machine, c.Arg(0), false); t != nil {
		return t.value
	}
	return nil
}

// genQuery gives meaning to the methods of a model's query. Those that it inherits do not know the model.
type genQuery struct {
	library *Library
	model   types.Type
}

const genSteps Set = "WithContext Debug ReadDB WriteDB Session Clauses Returning Not Or Where Select Omit Order Distinct Join LeftJoin RightJoin " +
	"Group Having Limit Offset Scopes Unscoped Attrs Assign Joins Preload UnderlyingDB"

const genUpdates Set = "Update UpdateSimple Updates UpdateColumn UpdateColumnSimple UpdateColumns"

func (g genQuery) rule(callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case genSteps.Has(name):
		return computes(g.step)
	case Set("First Take Last Find Count Scan").Has(name):
		return reads(g.read)
	case Set("Create CreateInBatches Save Delete FirstOrCreate").Has(name), genUpdates.Has(name):
		return acts(g.write)
	}
	return nil
}

// chain returns the receiver as a chain of GORM's calls.
func (g genQuery) chain(c *flow.Call) *flow.Value {
	db := c.Each(c.Load(c.Recv), func(v *flow.Value) *flow.Value {
		if v.Kind == flow.Field && v.Name == "DO" {
			return v.Args[0]
		}
		return v
	})
	if g.model != nil {
		db = flow.Then(db, "Model", flow.Box(g.model, flow.NilValue))
	}
	return db
}

func (g genQuery) step(c *flow.Call) *flow.Value {
	switch name := c.Name(); name {
	case "Where", "Or", "Not", "Clauses", "Limit", "Unscoped":
		return flow.Then(g.chain(c), name, c.Spread()...)
	case "Scopes", "Join", "RightJoin", "Having":
		return flow.Then(g.chain(c), unknownScope)
	}
	return g.chain(c)
}

func (g genQuery) read(c *flow.Call) *flow.Value {
	if c.Name() == "Scan" {
		_, err := g.library.gormRead(c, g.chain(c), "Scan", c.Spread())
		return err
	}
	return g.library.gormReturning(c, g.chain(c))
}

func (g genQuery) write(c *flow.Call) *flow.Value {
	db, name, args := g.chain(c), c.Name(), c.Spread()
	switch name {
	case "FirstOrCreate":
		return g.library.gormReturning(c, db)
	case "Create", "CreateInBatches", "Save", "Delete":
		if g.model != nil && len(args) > 0 {
			args = []*flow.Value{flow.Box(g.model, args[0])}
			if name == "CreateInBatches" {
				args[0] = flow.Box(c.ArgType(0), c.Arg(0))
			}
		}
	case "Updates", "UpdateColumns":
		if g.library.newQuery(c.Machine, flow.Update, db, viaGORM, orm.GORM).recordOf(args[0]) != nil {
			db = flow.Then(db, "Model", args[0])
		}
	default:
		name, args = "Updates", []*flow.Value{genAssignments(c)}
	}
	if name == "Save" {
		db, name = flow.Then(db, overwriting), "Create"
	}
	q, err := g.library.gormRun(c, db, name, args)
	return c.Return(err, c.Wrap(&gormOutcome{err: err, affected: q.affected()}, nil))
}

// genAssignments returns what Update or UpdateSimple is given, as a map from columns to values.
func genAssignments(c *flow.Call) *flow.Value {
	all, assignments := c.NewMap(), c.Spread()
	if !strings.HasSuffix(c.Name(), "Simple") {
		assignments = []*flow.Value{flow.Then(flow.NilValue, "Value", genColumn(c, len(c.Args)), c.Arg(1))}
		if given := c.Arg(1).Unboxed(); given.Kind == flow.Link && Set("Add Sub").Has(given.Name) {
			assignments[0] = given
		}
	}
	for _, assignment := range assignments {
		call, column, value := assignment.Unboxed(), c.Unknown(nil, 0), c.Unknown(nil, 0)
		if call.Kind == flow.Link && textOf(nth(call.Args, 1)) != "" {
			column = call.Args[1]
		}
		switch operand := nth(call.Args, 2); call.Name {
		case "Value", "Null":
			value = operand
		case "Add":
			value = flow.Then(flow.NilValue, "Expr", c.Join(column, flow.String(" + ?")), operand)
		case "Sub":
			value = flow.Then(flow.NilValue, "Expr", c.Join(column, flow.String(" - ?")), operand)
		}
		c.Put(all, column, value)
	}
	return all
}

// genExpression is a call on a column, such as Eq or Add. It takes the form in which other builders spell it.
func genExpression(c *flow.Call) *flow.Value {
	return flow.Then(flow.NilValue, c.Name(), append([]*flow.Value{genColumn(c, len(c.Args)+1)}, c.Spread()...)...)
}

// genColumn returns the column that the call's nth operand from the end is, by the field that it is taken from.
// Its value would not tell, since a query's fields are filled when the program starts.
func genColumn(c *flow.Call, fromEnd int) *flow.Value {
	site, ok := c.Here().Site.(ssa.CallInstruction)
	if !ok || len(site.Common().Args) < fromEnd {
		return flow.String("")
	}
	for operand := site.Common().Args[len(site.Common().Args)-fromEnd]; ; {
		if holder := callgraph.Holder(operand); holder != nil && c.Graph.IsGenerated(holder.Pos()) && c.Graph.Owns(holder.Pkg()) {
			return flow.String(orm.Snake(holder.Name()))
		}
		switch outer := operand.(type) {
		case *ssa.MakeInterface:
			operand = outer.X
		case *ssa.UnOp:
			operand = outer.X
		case *ssa.Field:
			operand = outer.X
		case *ssa.FieldAddr:
			operand = outer.X
		default:
			return flow.String("")
		}
	}
}
