package schema

import (
	"cmp"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// modelsIn returns the tables of the structs that args may hold. A table that the call names overrides theirs.
func (c *code) modelsIn(style orm.Style, table value, args ...value) []step {
	var steps []step
	for _, arg := range args {
		for _, origin := range c.modelOrigins(style, arg) {
			model := c.mapper.Of(style, origin.typ())
			name := ""
			if table.expr != nil {
				name = strings.ToLower(c.text(table.under(origin)))
			} else if model != nil {
				name = model.Table
			}
			if model == nil || name == "" || sqltext.HasHole(name) {
				c.report(c.position(origin), "model not read: the module's source does not tell its type or its table")
				continue
			}
			steps = append(steps, c.modelStep(model, name, c.position(origin)))
		}
	}
	return steps
}

// modelOrigins traces arg only as far as its type does not tell the struct.
func (c *code) modelOrigins(style orm.Style, arg value) []value {
	if arg.expr != nil && c.mapper.Of(style, arg.typ()) != nil {
		return []value{arg}
	}
	return c.trace(arg)
}

// synchronise takes the tables that a library creates or adds to. In a numbered file that is one step of a history,
// and elsewhere it happens at every start.
func (c *code) synchronise(call value, steps []step) {
	for _, s := range steps {
		if isNumbered(c.file.file) {
			c.file.steps, c.file.portable = append(c.file.steps, s), true
		} else {
			c.models = append(c.models, placed{call.pkg.Dir, s})
		}
	}
}

// modelStep returns the step that makes a model's table. It is placed at the struct where that is the module's own.
func (c *code) modelStep(model *orm.Model, table string, at result.Position) step {
	place := func(field *types.Var) result.Position {
		if declared := c.prog.Position(field.Pos()); isWithin(declared.File, c.prog.Root) && !isSkipped(c.prog.Root, declared.File) {
			return declared
		}
		return at
	}
	if own := slices.IndexFunc(model.Fields, func(f orm.Field) bool { return len(f.Path) == 1 }); own >= 0 {
		at = place(model.Fields[own].Var)
	}
	s := newModel(table, at)
	primary, primaryAt := &sqltext.Key{Unique: true, Primary: true, Constraint: true}, at
	for _, f := range model.Fields {
		column := &sqltext.ColumnDefinition{Name: f.Column, NotNull: f.NotNull, Identity: f.Auto && f.Default == ""}
		declared, _, _ := strings.Cut(strings.ToLower(f.Type), "(")
		column.Type = cmp.Or(declared, columnType(f.Var.Type()))
		column.Unsigned = strings.Contains(strings.ToLower(f.Type), "unsigned")
		if f.Default != "" {
			column.Default = defaultValue(f.Default)
		}
		s.add(place(f.Var), sqltext.Change{Action: sqltext.AddColumn, Column: column})
		if f.Primary {
			primary.Parts, primaryAt = append(primary.Parts, sqltext.KeyPart{Expr: columnExpr(f.Column)}), place(f.Var)
		}
	}
	if primary.Parts != nil {
		s.add(primaryAt, sqltext.Change{Action: sqltext.AddIndex, Key: primary})
	}
	for _, index := range model.Indexes {
		s.add(place(index.Var), indexChange(sqltext.Key{Name: index.Name, Unique: index.Unique, Constraint: index.Unique}, index.Parts, index.Where))
	}
	for i, condition := range model.Checks {
		s.addCheck(fmt.Sprintf("chk_%s_%d", table, i), condition)
	}
	return s
}

func newModel(table string, at result.Position) step {
	return step{Change: sqltext.Change{Action: sqltext.CreateTable, Table: table}, at: at, model: true}
}

func (s *step) add(at result.Position, element sqltext.Change) {
	s.elements = append(s.elements, step{Change: element, at: at})
}

func (s *step) addCheck(name, condition string) {
	conjuncts, err := sqltext.ParseCondition(condition)
	if err != nil {
		s.add(s.at, sqltext.Change{Err: err})
		return
	}
	s.add(s.at, sqltext.Change{Action: sqltext.AddCheck, Name: name, Check: conjuncts})
}

// defaultValue reads a tag's default, where a bare word is a string.
func defaultValue(text string) *sqltext.Expr {
	if e, err := sqltext.ParseExpr(text); err == nil && e.Kind != sqltext.Column {
		return e
	}
	return &sqltext.Expr{Kind: sqltext.String, Name: strings.Trim(text, `"`)}
}

// columnType gives the kind of column that the libraries make for a Go type.
func columnType(t types.Type) string {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if basic, ok := t.Underlying().(*types.Basic); ok {
		switch info := basic.Info(); {
		case info&types.IsString != 0:
			return "text"
		case info&types.IsInteger != 0:
			return "bigint"
		case info&types.IsFloat != 0:
			return "double precision"
		case info&types.IsBoolean != 0:
			return "boolean"
		}
	}
	_, name := typeName(t)
	return namedColumnTypes[name]
}

var namedColumnTypes = map[string]string{
	"Time": "timestamp", "NullTime": "timestamp", "DeletedAt": "timestamp",
	"NullString": "text", "NullInt64": "bigint", "Decimal": "numeric", "UUID": "uuid",
}

// indexChange completes a key from the SQL of its parts and of its predicate.
func indexChange(key sqltext.Key, parts []string, where string) sqltext.Change {
	if err := sqltext.ParseKey(&key, strings.Join(parts, ", "), where); err != nil {
		return sqltext.Change{Err: err}
	}
	return sqltext.Change{Action: sqltext.AddIndex, Key: &key, IfAbsent: true}
}

var tagStyles = []struct {
	tag   string
	style orm.Style
}{{"gorm", orm.GORM}, {"bun", orm.Bun}, {"pg", orm.Bun}, {"xorm", orm.Xorm}, {"orm", orm.Beego}}

// readTags notes the package's structs whose tags declare a unique key.
func (c *code) readTags(pkg *load.Package) {
	for _, name := range pkg.Types.Scope().Names() {
		declared, ok := pkg.Types.Scope().Lookup(name).(*types.TypeName)
		if !ok || structOf(declared.Type()) == nil {
			continue
		}
		for _, library := range tagStyles {
			if !declaresUnique(structOf(declared.Type()), library.tag) {
				continue
			}
			if model := c.mapper.Of(library.style, declared.Type()); model.Table != "" {
				c.unmigrated = append(c.unmigrated, placed{pkg.Dir, c.modelStep(model, model.Table, c.prog.Position(declared.Pos()))})
			}
		}
	}
}

func declaresUnique(fields *types.Struct, key string) bool {
	for i := range fields.NumFields() {
		if strings.Contains(strings.ToLower(reflect.StructTag(fields.Tag(i)).Get(key)), "unique") {
			return true
		}
	}
	return false
}

// tableOf returns the table that an argument names, as a string or as a model.
func (c *code) tableOf(style orm.Style, arg value) string {
	if origins := c.modelOrigins(style, arg); len(origins) == 1 {
		if model := c.mapper.Of(style, origins[0].typ()); model != nil {
			return cmp.Or(model.Table, sqltext.Hole)
		}
	}
	return c.name(arg)
}
