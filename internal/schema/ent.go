package schema

import (
	"cmp"
	"errors"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/jinzhu/inflection"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// entIndex is a unique index that a hand-written schema declares, or with no index, the table that it names.
type entIndex struct {
	entity string
	table  string
	index  value
}

var errEntIndex = errors.New("the generated schema lacks this unique index, and its columns cannot be told")

// entTable reads a table of the generated migrate/schema.go, and reports whether v is one.
func (c *code) entTable(v value) bool {
	if path, name := typeName(v.typ()); name != "Table" || path != "entgo.io/ent/dialect/sql/schema" || v.field("Columns").expr == nil {
		return false
	}
	s := newModel(c.name(v.field("Name")), c.position(v))
	s.add(s.at, indexChange(sqltext.Key{Unique: true, Primary: true}, c.entColumns(v.field("PrimaryKey")), ""))
	if v.field("PrimaryKey").expr == nil {
		s.elements = nil
	}
	for _, column := range c.trace(v.field("Columns")) {
		definition := &sqltext.ColumnDefinition{
			Name: c.name(column.field("Name")), NotNull: !c.isTrue(column.field("Nullable")), Identity: c.isTrue(column.field("Increment")),
		}
		if kind, ok := column.field("Type").expr.(*ast.SelectorExpr); ok {
			definition.Type = strings.ToLower(strings.TrimPrefix(kind.Sel.Name, "Type"))
			definition.Type = cmp.Or(entTypes[definition.Type], definition.Type)
		}
		if given := column.field("Default"); given.expr != nil {
			definition.Default = c.literal(given)
		}
		s.add(c.position(column), sqltext.Change{Action: sqltext.AddColumn, Column: definition})
		if c.isTrue(column.field("Unique")) {
			s.add(c.position(column), indexChange(sqltext.Key{Unique: true, Constraint: true}, []string{strconv.Quote(definition.Name)}, ""))
		}
	}
	for _, index := range c.trace(v.field("Indexes")) {
		key := sqltext.Key{Name: c.name(index.field("Name")), Unique: c.isTrue(index.field("Unique"))}
		s.add(c.position(index), indexChange(key, c.entColumns(index.field("Columns")), c.entPredicate(index.field("Annotation"))))
	}
	c.models = append(c.models, placed{v.pkg.Dir, s})
	return true
}

var entTypes = map[string]string{"string": "varchar", "time": "timestamp", "int64": "bigint", "float64": "double precision", "bool": "boolean"}

// entColumns returns the quoted names in a list such as {UsersColumns[1], UsersColumns[4]}.
func (c *code) entColumns(list value) []string {
	literal, ok := list.expr.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	var names []string
	for _, item := range literal.Elts {
		name := sqltext.Hole
		if element, ok := item.(*ast.IndexExpr); ok {
			columns := c.trace(list.with(element.X))
			if i, err := strconv.Atoi(c.text(list.with(element.Index))); err == nil && i < len(columns) {
				name = c.name(columns[i].field("Name"))
			}
		}
		names = append(names, `"`+name+`"`)
	}
	return names
}

func (c *code) entPredicate(annotations ...value) string {
	for _, annotation := range annotations {
		for _, origin := range c.trace(annotation) {
			if _, callee := origin.call(); callee != nil && callee.Name() == "IndexWhere" {
				return c.text(first(origin.arguments()))
			}
			if where := origin.field("Where"); where.expr != nil {
				return c.text(where)
			}
		}
	}
	return ""
}

// entChecks reads the generated statement UsersTable.Annotation.Checks = map[string]string{…}.
func (c *code) entChecks(pkg *load.Package, assignment *ast.AssignStmt) {
	checks, _ := assignment.Lhs[0].(*ast.SelectorExpr)
	if checks == nil || checks.Sel.Name != "Checks" {
		return
	}
	annotation, _ := checks.X.(*ast.SelectorExpr)
	literal, _ := assignment.Rhs[0].(*ast.CompositeLit)
	if path, _ := typeName(pkg.Info.TypeOf(checks.X)); path != "entgo.io/ent/dialect/entsql" || annotation == nil || literal == nil {
		return
	}
	for _, table := range c.trace(value{pkg: pkg, expr: annotation.X}) {
		s := newModel(c.name(table.field("Name")), c.position(table))
		for _, item := range literal.Elts {
			if entry, ok := item.(*ast.KeyValueExpr); ok {
				s.addCheck(c.name(value{pkg: pkg, expr: entry.Key}), c.text(value{pkg: pkg, expr: entry.Value}))
			}
		}
		c.models = append(c.models, placed{pkg.Dir, s})
	}
}

// entSchemaMethod notes what the Indexes and Annotations methods of a hand-written schema return.
func (c *code) entSchemaMethod(pkg *load.Package, decl *ast.FuncDecl) {
	method, _ := pkg.Info.Defs[decl.Name].(*types.Func)
	if method == nil || decl.Recv == nil || decl.Body == nil || method.Name() != "Indexes" && method.Name() != "Annotations" {
		return
	}
	results := method.Signature().Results()
	if results.Len() != 1 || !strings.HasPrefix(results.At(0).Type().String(), "[]entgo.io/ent") {
		return
	}
	_, entity := typeName(method.Signature().Recv().Type())
	for _, returned := range c.of(results.At(0)) {
		for _, item := range c.trace(value{pkg: pkg, expr: returned.expr}) {
			table := item.field("Table")
			if _, callee := item.call(); callee != nil && callee.Name() == "Table" {
				table = first(item.arguments())
			}
			if method.Name() == "Indexes" {
				c.entIndexes = append(c.entIndexes, entIndex{entity: entity, index: item})
			} else if table.expr != nil {
				c.entIndexes = append(c.entIndexes, entIndex{entity: entity, table: c.name(table)})
			}
		}
	}
}

// addEntIndexes adds the unique indexes that the generated tables lack, as they do until the generator runs again.
func (c *code) addEntIndexes() {
	tables := map[string]string{}
	for _, declared := range c.entIndexes {
		tables[declared.entity] = cmp.Or(declared.table, tables[declared.entity], inflection.Plural(orm.Snake(declared.entity)))
	}
	for _, declared := range c.entIndexes {
		calls := callsIn(c.chain(declared.index))
		at := slices.IndexFunc(c.models, func(model placed) bool { return model.step.Table == tables[declared.entity] })
		if _, unique := calls["Unique"]; !unique || at < 0 {
			continue
		}
		generated := &c.models[at].step
		fields := c.contents(calls["Fields"])
		width := len(fields) + len(c.contents(calls["Edges"]))
		isColumn := func(field string) bool {
			return slices.ContainsFunc(generated.elements, func(e step) bool { return e.Column != nil && e.Column.Name == field })
		}
		columns := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return !isColumn(field) })
		if slices.ContainsFunc(generated.elements, func(e step) bool {
			return e.Key != nil && e.Key.Unique && len(e.Key.Parts) == width && containsAll(partNames(e.Key.Parts), columns)
		}) {
			continue
		}
		change := sqltext.Change{Err: errEntIndex}
		if len(columns) == width {
			change = indexChange(sqltext.Key{Unique: true}, columns, c.entPredicate(calls["Annotations"]...))
		}
		generated.add(c.position(declared.index), change)
	}
}

func containsAll(all, some []string) bool {
	return !slices.ContainsFunc(some, func(one string) bool { return !slices.Contains(all, one) })
}
