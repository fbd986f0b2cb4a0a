package libs

import (
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// edge is an association between two of ent's entities.
type edge struct {
	name   string
	target *entity
	// column is the foreign key: in the table that the edge starts from if it is owned, and else in the target's.
	// An edge through a table of its own has none.
	column string
	owned  bool
}

// edge returns the entity's edge of this name, or nil.
func (e *entity) edge(name string) *edge {
	_, held := fieldNamed(e.typ, []string{"Edges", name})
	if held == nil {
		return nil
	}
	many := isList(held)
	if many {
		held = flow.Elem(held)
	}
	_, targetName := callgraph.TypeName(held)
	target := entityOf(e.root, targetName)
	if target == nil {
		return nil
	}
	return &edge{name: name, target: target, column: e.constant(name + "Column"), owned: !many && e.constant(name+"Table") == e.table()}
}

// edgeIn returns the edge that a generated function is named for, between a prefix and a suffix; or nil.
func (e *entity) edgeIn(function, prefix, suffix string) *edge {
	name, hasPrefix := strings.CutPrefix(function, prefix)
	name, hasSuffix := strings.CutSuffix(name, suffix)
	if !hasPrefix || !hasSuffix {
		return nil
	}
	return e.edge(name)
}

// isEdgePredicate reports whether the callee is the generated HasX or HasXWith.
func isEdgePredicate(callee *callgraph.Callee) bool {
	name, ok := strings.CutPrefix(callee.Name, "Has")
	return ok && callee.Recv == "" && declares(callee.Obj.Pkg(), "Table", "Edge"+strings.TrimSuffix(name, "With"))
}

// hasEdge adds the tests of HasX or HasXWith, and reports whether the call is one of them.
func (b *entQuery) hasEdge(c *flow.Call, call *flow.Value) bool {
	if e := b.entity.edgeIn(call.Name, "Has", ""); e != nil {
		b.where(e.columnFor("id"), "notnull", nil)
		return true
	}
	e := b.entity.edgeIn(call.Name, "Has", "With")
	if e == nil {
		return false
	}
	inner := b.library.newEntQuery(c, e.target, flow.Read, nil)
	inner.predicates(call.Args[1:])
	inner.mention(slices.Concat(inner.either...))
	b.Partial = b.Partial || inner.Partial
	if id := inner.foundBefore(); id != nil && e.owned {
		b.where(e.column, "=", id)
	}
	for _, test := range inner.Tests {
		test.Column, test.Maybe = e.columnFor(test.Column), test.Maybe || b.maybe
		b.Tests = append(b.Tests, test)
	}
	return true
}

// columnFor returns the name by which a query of the edge's source knows a column of its target.
func (e *edge) columnFor(column string) string {
	if e.owned && column == "id" {
		return e.column
	}
	return foreignColumn(strings.ToLower(e.name), column)
}

// foundBefore returns the id of the one row that an earlier read found by the same keys, and takes those keys
// from the query. It returns nil if there was no such read.
func (b *entQuery) foundBefore() *flow.Value {
	isKey := func(t flow.Test) bool { return t.Op == "=" && !t.Maybe && !t.Value.IsConstant() }
	keys := slices.DeleteFunc(slices.Clone(b.Tests), func(t flow.Test) bool { return !isKey(t) })
	if len(keys) == 0 || b.Tested("id") != nil {
		return nil
	}
	for _, read := range slices.Backward(b.Events()) {
		hasKey := func(key flow.Test) bool {
			test := read.Tested(key.Column)
			return test != nil && test.Op == "=" && test.Value.ID == key.Value.ID
		}
		if read.Verb == flow.Read && read.Table == b.Table && read.Limited && every(keys, hasKey) {
			b.Tests = slices.DeleteFunc(b.Tests, isKey)
			return b.ColumnOf(read, "id", nil)
		}
	}
	return nil
}

// along adds the test that the query's rows lie along the edge from the row with this id.
func (b *entQuery) along(e *edge, source *entity, id *flow.Value) {
	switch {
	case e.column == "":
		b.where(foreignColumn(source.table(), "id"), "=", id)
	case !e.owned:
		b.where(e.column, "=", id)
	default:
		b.where("id", "=", b.Each(id, func(id *flow.Value) *flow.Value {
			if id.Kind == flow.Column {
				return b.ColumnOf(id.Event, e.column, nil)
			}
			return flow.Part(id, e.column, nil)
		}))
	}
}

// traverse adds what QueryX says of the rows. The steps before it are about the entity that it starts from.
func (b *entQuery) traverse(c *flow.Call, before []flow.Step, step flow.Step) {
	source := entityOf(b.entity.root, step.Link.Callee.Recv)
	e := source.edgeIn(step.Name, "Query", "")
	switch {
	case e == nil:
		b.Partial = true
	case source.suffix == "":
		b.along(e, source, source.idOf(b.Machine, step.Link.Args[0]))
	case source.suffix == "Client":
		b.along(e, source, source.idOf(b.Machine, first(step.Args)))
	default:
		inner := b.library.newEntQuery(c, source, flow.Read, nil)
		inner.take(c, before)
		b.Partial = inner.Partial || inner.either != nil
		for _, test := range inner.Tests {
			if test.Column == "id" && test.Op == "=" && !test.Maybe {
				b.along(e, source, test.Value)
			} else {
				test.Column = foreignColumn(source.table(), test.Column)
				b.Tests = append(b.Tests, test)
			}
		}
	}
}

// with loads the edge along with each row. The options are functions that go on with the edge's query.
func (b *entQuery) with(c *flow.Call, e *edge, options []*flow.Value) {
	b.relations = append(b.relations, relation{[]string{"Edges", e.name}, func(row *flow.Value, _ types.Type) *query {
		builder := flow.Then(flow.NilValue, "", c.Unknown(nil, 0))
		related := b.library.newEntQuery(c, e.target, flow.Read, b.handle)
		for _, option := range options {
			if option.Fn != nil {
				c.Apply(option, option.Fn.Signature, builder)
			} else {
				related.Partial = true
			}
		}
		related.along(e, b.entity, b.entity.idOf(b.Machine, row))
		related.takeChain(c, builder)
		related.Tx = b.Tx
		return related.run(c)
	}})
}
