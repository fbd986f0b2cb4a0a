package libs

import (
	"cmp"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

// What GORM adds to a query from the model alone: its associations, and its mark of deletion.

// preload adds an association such as "Owner.Profile", with the conditions on the last of them.
func (g *gormQuery) preload(path string, conditions []*flow.Value) {
	name, further, nested := strings.Cut(path, ".")
	g.relations = append(g.relations, relation{[]string{name}, func(row *flow.Value, t types.Type) *query {
		indices, held := fieldNamed(t, []string{name})
		target := g.library.mapper.Of(orm.GORM, held)
		if target == nil || target.Table == "" {
			return nil
		}
		related := &gormQuery{query: g.library.newQuery(g.Machine, flow.Read, g.handle, viaGORM, orm.GORM), call: g.call, model: &record{Model: target}}
		related.from(target.Table)
		related.associatedWith(g.recordOf(flow.Box(t, row)), name, gormTagOf(t, indices))
		switch {
		case nested:
			related.preload(further, conditions)
		case textOf(first(conditions)) != "":
			related.condition(conditions)
		default:
			related.Partial = len(conditions) > 0
		}
		return related.run(g.call)
	}})
}

var (
	foreignKeyTag = regexp.MustCompile(`(?i)\bforeign_?key:\s*(\w+)`)
	// An association with one of these tags goes by more than a foreign key and a primary key.
	indirectTag = regexp.MustCompile(`(?i)many2many|polymorphic|references:\s*(\w{3,}|[^i])|association_?foreign_?key`)
)

// gormTagOf returns the gorm tag of the field that the indices lead to.
func gormTagOf(t types.Type, indices []int) string {
	tag := ""
	for _, i := range indices {
		fields := callgraph.StructOf(t)
		t, tag = fields.Field(i).Type(), fields.Tag(i)
	}
	return reflect.StructTag(tag).Get("gorm")
}

// associatedWith adds the test that the rows are those of the owner's association, which has this name and tag.
func (g *gormQuery) associatedWith(owner *record, name, tag string) {
	_, ownerName := callgraph.TypeName(owner.typ)
	key := ""
	if match := foreignKeyTag.FindStringSubmatch(tag); match != nil {
		key = match[1]
	}
	ownKey, otherKey := owner.columnOf(cmp.Or(key, name+"ID")), g.model.columnOf(cmp.Or(key, ownerName+"ID"))
	// The tested column is the association's, and its value is in the owner's.
	tested, holder := foreignColumn(owner.Table, owner.primaryColumn()), owner.primaryColumn()
	switch {
	case indirectTag.MatchString(tag) || ownKey != "" && otherKey != "":
	case ownKey != "":
		tested, holder = g.model.primaryColumn(), ownKey
	case otherKey != "":
		tested = otherKey
	}
	g.fields(owner, func(field orm.Field, v *flow.Value) {
		if field.Column == holder {
			g.where(tested, "=", v)
		}
	})
}

// columnOf returns the column of the struct's field of this name, or "".
func (r *record) columnOf(name string) string {
	for _, field := range r.Fields {
		if strings.EqualFold(field.Var.Name(), name) {
			return field.Column
		}
	}
	return ""
}

// skipDeleted adds the test by which GORM passes over the rows that are marked as deleted. It is left out where it
// would pass for a queue's state or a write's guard: from a read that names no row, and a write that leaves the mark alone.
func (g *gormQuery) skipDeleted() {
	if g.unscoped || g.model == nil {
		return
	}
	namesRow := slices.ContainsFunc(g.Tests, func(t flow.Test) bool {
		return t.Op == "=" && !t.Maybe && t.Value.Has(flow.FromRequest|flow.FromRow|flow.FromResponse)
	})
	for _, field := range g.model.Fields {
		matters := g.Verb == flow.Read && namesRow || g.Verb == flow.Update && !g.WholeRow && g.Assigned(field.Column) != nil
		switch {
		case !field.SoftDelete || !matters || g.Tested(field.Column) != nil:
		case callgraph.StructOf(field.Var.Type()) != nil:
			g.where(field.Column, "null", nil)
		default:
			g.where(field.Column, "=", flow.Int(0))
		}
	}
}
