package orm

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"
)

const bunBaseModel = "github.com/uptrace/bun/schema.BaseModel"

// bunTag reads a tag of bun or go-pg: a name, which may be left out, and then options.
func bunTag(tag reflect.StructTag) (name string, rest options) {
	items := splitOutside(cmp.Or(tag.Get("bun"), tag.Get("pg")), ',')
	if !strings.Contains(items[0], ":") {
		name, items = items[0], items[1:]
	}
	return strings.ReplaceAll(name, `"`, ""), parseOptions(items)
}

func bunTable(b *builder, t types.Type) string {
	fields := structOf(t)
	for i := range fields.NumFields() {
		field := fields.Field(i)
		name, tag := bunTag(reflect.StructTag(fields.Tag(i)))
		switch {
		case isNamed(field.Type(), bunBaseModel) || field.Name() == "tableName":
			if name = cmp.Or(strings.ReplaceAll(tag.value("table"), `"`, ""), name); name != "" {
				return name
			}
		case field.Embedded() && tag.set("extend", "inherit") && isRecord(field.Type()):
			if named, ok := types.Unalias(field.Type()).(*types.Named); ok {
				return bunTable(&builder{typeName: named.Obj().Name()}, named)
			}
		}
	}
	return inflection.Plural(bunSnake(b.typeName))
}

func bunField(b *builder, m member) (embed bool, prefix string) {
	name, tag := bunTag(m.tag)
	if name == "-" || tag.set("rel", "m2m", "many2many") || isNamed(m.Type, bunBaseModel) {
		return false, ""
	}
	if prefix, embedded := tag.lookup("embed"); embedded || m.Var.Embedded() && isRecord(m.Type) {
		return true, prefix
	}
	_, goPG := m.tag.Lookup("pg")
	goPG = goPG || b.onlyGoPG
	f := Field{
		Column:     cmp.Or(tag.value("column"), name, bunSnake(m.Var.Name())),
		Primary:    tag.set("pk"),
		Auto:       tag.set("autoincrement", "identity"),
		SoftDelete: tag.set("soft_delete"),
		Type:       tag.value("type"),
		Default:    tag.value("default"),
		NotNull:    tag.set("notnull", "pk"),
	}
	f.OmitZero = f.Auto || f.Default != "" || tag.set("nullzero") || goPG && !tag.set("use_zero")
	f.Auto = f.Auto || strings.HasSuffix(f.Default, ")")
	column := b.add(m, f)
	for _, o := range tag {
		if o.key == "unique" {
			for group := range strings.SplitSeq(strings.Trim(o.value, `'"`), ",") {
				b.index(Index{Name: group, Unique: true, Parts: quoted(column), Var: m.Var})
			}
		}
	}
	return false, ""
}

// bunFinish makes id the key where no tag names one, as go-pg and the first versions of bun do.
func bunFinish(b *builder) {
	id := slices.IndexFunc(b.Fields, func(f Field) bool { return f.Column == "id" })
	if id >= 0 && !slices.ContainsFunc(b.Fields, func(f Field) bool { return f.Primary }) {
		b.Fields[id].Primary = true
		b.Fields[id].Auto = b.Fields[id].Auto || isInteger(b.Fields[id].Var.Type())
	}
}
