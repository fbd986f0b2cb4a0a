package orm

import (
	"cmp"
	"go/types"
	"strings"

	"github.com/jinzhu/inflection"
)

// dbTable follows pop, the one library of this style that takes a table from a struct.
func dbTable(b *builder, t types.Type) string {
	if name, declared := b.tableByMethod(t); declared {
		return name
	}
	return inflection.Plural(Snake(b.typeName))
}

func dbField(b *builder, m member) (embed bool, prefix string) {
	items := strings.Split(cmp.Or(m.tag.Get("db"), m.tag.Get("boil")), ",")
	name, tag := items[0], parseOptions(items[1:])
	association := cmp.Or(m.tag.Get("has_many"), m.tag.Get("has_one"), m.tag.Get("belongs_to"), m.tag.Get("many_to_many"))
	switch {
	case name == "-" || association != "":
		return false, ""
	case isRecord(m.Type) && (m.Var.Embedded() || tag.set("bind")):
		if name != "" {
			name += "."
		}
		return true, name
	case name == "" && isAssociation(m.Type):
		return false, ""
	case name == "" && b.dbLowersNames:
		name = m.Var.Name()
	}
	f := Field{Column: cmp.Or(name, Snake(m.Var.Name())), OmitZero: tag.set("omitempty")}
	f.Primary = m.Var.Name() == "ID"
	for item := range strings.SplitSeq(m.tag.Get("goqu"), ",") {
		f.Auto = f.Auto || item == "skipinsert"
		f.OmitZero = f.OmitZero || item == "defaultifempty" || item == "omitempty"
	}
	f.Auto = f.Auto || f.Primary && b.pop
	b.add(m, f)
	return false, ""
}
