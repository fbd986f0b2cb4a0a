package libs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// gormQuery is a chain of GORM's calls.
type gormQuery struct {
	*query
	model     *record
	dest      *flow.Value // what Model was given
	returning bool
	choice    columnChoice
	selects   [][]*flow.Value
	attrs     []*flow.Value
	raw       []*flow.Value
	v1        bool
	unscoped  bool
	call      *flow.Call // the one that runs it
}

func (l *Library) gormQueryOf(c *flow.Call, db *flow.Value, verb flow.Verb) *gormQuery {
	g := &gormQuery{query: l.newQuery(c.Machine, verb, db, viaGORM, orm.GORM), v1: c.Callee.Pkg == gormV1, call: c}
	// These come first, since they say which columns the conditions are about.
	g.steps(db, func(name string, args []*flow.Value) {
		switch name {
		case "Model":
			g.dest, g.model = first(args), g.recordOf(first(args))
		case "Joins", "InnerJoins":
			g.join(first(args))
		}
	})
	g.steps(db, g.step)
	return g
}

func (g *gormQuery) step(name string, args []*flow.Value) {
	switch name {
	case "Table":
		g.Table = ""
		g.from(textOf(first(args)))
	case "Where":
		g.condition(args)
	case "Or":
		g.or(func() { g.condition(args) })
	case "Not":
		g.not(g.testsOf(func() { g.condition(args) }))
	case unknownScope:
		g.Partial = true
	case overwriting:
		g.Conflict = flow.Overwrite
	case "Unscoped":
		g.unscoped = true
	case "Preload":
		g.preload(textOf(first(args)), rest(args))
	case "Limit":
		g.Limited = true
	case "Select":
		g.selects = append(g.selects, args)
		g.choice.only = g.names(args)
	case "Omit":
		g.choice.except = g.names(args)
	case "Attrs", "Assign":
		g.attrs = append(g.attrs, args...)
	case "Raw":
		g.raw = args
	case "Set":
		// Only version 1 heeds these settings.
		if g.v1 && Set("gorm:query_option gorm:insert_option").Has(textOf(first(args))) {
			g.suffix(nth(args, 1), nil)
		}
		g.assignments(args)
	case "Clauses":
		for _, clause := range args {
			g.clause(clause)
		}
	}
}

var bareColumn = regexp.MustCompile("^[\\w.`\"]+$")

// condition adds what Where or a finisher was given: text, a struct, a map or a primary key.
func (g *gormQuery) condition(args []*flow.Value) {
	if len(args) == 0 {
		return
	}
	v := args[0]
	inner := g.Narrow(v.Unboxed())
	text, isText := inner.Text()
	switch r := g.recordOf(v); {
	case isMap(v):
		g.entries(v, func(column string, value *flow.Value) { g.where(column, "=", value) })
	case typeNameOf(v) == "DB":
		g.group(inner)
	case isClause(v):
		for _, expression := range args {
			g.expression(expression)
		}
	case r != nil:
		g.whereLike(r)
	case isText && len(args) == 2 && bareColumn.MatchString(text):
		g.where(text, "=", args[1])
	case isText || len(args) > 1 || inner.Kind == flow.Concat:
		g.whereText(inner, args[1:])
	default:
		g.where(g.model.primaryColumn(), "=", v)
	}
}

// group adds the conditions of a chain that is itself given as a condition.
func (g *gormQuery) group(db *flow.Value) {
	tests := g.testsOf(func() {
		g.steps(db, func(name string, args []*flow.Value) {
			if Set("Where Or Not").Has(name) {
				g.step(name, args)
			}
		})
	})
	g.Tests = append(g.Tests, tests...)
}

// on settles the table, from the model or else from what the finisher was given.
func (g *gormQuery) on(value *flow.Value) *record {
	r := g.recordOf(value)
	if g.model == nil {
		g.model = r
	}
	if g.model != nil {
		g.from(g.model.Table)
	}
	return r
}

func isClause(v *flow.Value) bool {
	if v.Kind != flow.Boxed {
		return v.Kind == flow.Link
	}
	pkg, _ := callgraph.TypeName(v.Type)
	return strings.HasSuffix(pkg, "gorm/clause") || pkg == "gorm.io/gen/field"
}

// part returns a field of a clause.
func (g *gormQuery) part(clause *flow.Value, name string) *flow.Value {
	return cmp.Or(g.Member(clause, clause.Type, name), flow.NilValue)
}

// columnIn returns the name in a string or a clause.Column.
func (g *gormQuery) columnIn(v *flow.Value) string {
	return cmp.Or(textOf(v), textOf(g.part(v, "Name")))
}

func (g *gormQuery) clause(v *flow.Value) {
	says := func(field, word string) bool {
		return strings.Contains(strings.ToUpper(textOf(g.part(v, field))), word)
	}
	switch kind := typeNameOf(v); {
	case kind == "Locking":
		g.Exclusive = !says("Strength", "SHARE")
	case kind == "Insert" && says("Modifier", "IGNORE"):
		g.Conflict = flow.Ignore
	case kind == "Returning":
		g.returning = true
	case kind == "OnConflict":
		g.onConflict(v)
	case operators[kind] != "" || kind == "IN":
		g.expression(v)
	}
}

func (g *gormQuery) onConflict(v *flow.Value) {
	g.Conflict = flow.Overwrite
	if g.part(v, "DoNothing").When == cond.True || !g.part(v, "Where").IsZero() {
		g.Conflict = flow.Ignore
	}
	for _, column := range g.Elements(g.part(v, "Columns")) {
		g.Target = append(g.Target, columnName(g.columnIn(column.Value)))
	}
	g.merging(func() { g.assignments([]*flow.Value{g.part(v, "DoUpdates")}) })
}

// assignments adds those that are given as clauses.
func (g *gormQuery) assignments(clauses []*flow.Value) {
	for _, v := range clauses {
		switch inner := v.Unboxed(); {
		case inner.Kind == flow.Link && inner.Name == "Assignments":
			g.entries(inner.Args[1], g.setValue)
		case inner.Kind == flow.Link && inner.Name == "AssignmentColumns":
			for _, column := range g.names(inner.Args[1:]) {
				g.set(column, flow.Term(flow.Symbol, column), 0)
			}
		case inner.Kind == flow.List:
			g.assignments(g.flatten([]*flow.Value{inner}))
		case inner.Kind == flow.Struct && g.Member(inner, inner.Type, "Value") != nil:
			g.setValue(g.columnIn(g.part(inner, "Column")), g.part(inner, "Value"))
		}
	}
}

// expression adds a condition that is given as a clause.
func (g *gormQuery) expression(v *flow.Value) {
	switch kind, call := typeNameOf(v), v.Unboxed(); {
	case operators[kind] != "":
		g.compare(g.columnIn(g.part(v, "Column")), kind, []*flow.Value{g.part(v, "Value")})
	case kind == "IN":
		g.compare(g.columnIn(g.part(v, "Column")), "In", []*flow.Value{g.part(v, "Values")})
	case call.Kind != flow.Link:
		g.Partial = true
	case call.Name == "Expr":
		g.condition(call.Args[1:])
	case call.Name == "Or":
		g.anyOf(g.branches(call.Args[1:], g.expression))
	case call.Name == "Not":
		g.not(slices.Concat(g.branches(call.Args[1:], g.expression)...))
	case call.Name == "And":
		g.condition(call.Args[1:])
	default:
		g.called(call)
	}
}
