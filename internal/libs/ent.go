package libs

import (
	"cmp"
	"go/constant"
	"go/types"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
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
	root   *types.Package
	pkg    *types.Package
	typ    types.Type // a pointer to its struct
	suffix string
	verb   flow.Verb
}

func entityOf(root *types.Package, typeName string) *entity {
	for _, kind := range entKinds {
		name, ok := strings.CutSuffix(typeName, kind.suffix)
		if !ok || !declares(root, name, name+"Mutation") {
			continue
		}
		for _, pkg := range root.Imports() {
			if pkg.Path() == root.Path()+"/"+strings.ToLower(name) {
				return &entity{root, pkg, types.NewPointer(root.Scope().Lookup(name).Type()), kind.suffix, kind.verb}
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

func (e *entity) table() string { return e.constant("Table") }

// idOf returns the id in v, a pointer to one of these entities.
func (e *entity) idOf(m *flow.Machine, v *flow.Value) *flow.Value {
	return cmp.Or(m.Member(v, e.typ, "ID"), v)
}

func entRule(l *Library, callee *callgraph.Callee) *Rule {
	root := callee.Obj.Pkg()
	if root != nil && isEdgePredicate(callee) && (!callee.Own || l.graph.IsGenerated(callee.Obj.Pos())) {
		return computes(link)
	}
	if callee.Recv == "" || strings.HasSuffix(callee.Recv, "Error") || !declares(root, "NotSingularError", "MaskNotFound") {
		return nil
	}
	if callee.Own && !l.graph.IsGenerated(callee.Obj.Pos()) {
		return nil
	}
	e, name := entityOf(root, callee.Recv), callee.Name
	switch {
	case e == nil && strings.HasSuffix(callee.Recv, "Edges"):
		return nil
	case e == nil:
		return entClientRule(l, callee)
	case e.verb == 0 && Set("Get GetX").Has(name):
		return reads(func(c *flow.Call) *flow.Value { return l.entFinish(c, e, startBuilder(c)) })
	case e.suffix == "" && name == "Unwrap":
		return computes(func(c *flow.Call) *flow.Value { return c.Recv })
	case e.suffix == "" && name != "Update" && !followsEdge(name):
		return computes(nil)
	case e.verb == 0:
		return computes(startBuilder)
	case !Set("First FirstID Only OnlyID All IDs Count Exist Scan Int Ints String Strings Float64 Save Exec ID").Has(strings.TrimSuffix(name, "X")):
		// It counts as a read, so that a function which only adds to a builder is followed.
		return reads(entStep)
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
	if c.Name() == "Clone" || followsEdge(c.Name()) {
		branch := *c
		branch.Recv = chainOf(c.Machine, c.Recv)
		return startBuilder(&branch)
	}
	return extend(c)
}
