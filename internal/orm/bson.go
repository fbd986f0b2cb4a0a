package orm

import (
	"cmp"
	"strings"
)

func bsonField(b *builder, m member) (embed bool, prefix string) {
	text, tagged := m.tag.Lookup("bson")
	if !tagged && !strings.Contains(string(m.tag), ":") { // the driver takes a bare tag for its own
		text = string(m.tag)
	}
	items := strings.Split(text, ",")
	tag := parseOptions(items)
	if tag.set("inline") {
		return true, ""
	}
	if text != "-" && m.Var.Exported() {
		f := Field{Column: cmp.Or(items[0], m.Var.Name()), OmitZero: tag.set("omitempty")}
		f.Primary = f.Column == "_id"
		f.Auto = f.Primary && f.OmitZero
		b.add(m, f)
	}
	return false, ""
}
