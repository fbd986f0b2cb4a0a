package orm

import (
	"cmp"
	"go/types"
	"strings"
)

func beegoTable(b *builder, t types.Type) string {
	if name, declared := b.tableByMethod(t); declared {
		return name
	}
	return xormSnake(b.typeName)
}

func beegoField(b *builder, m member) (embed bool, prefix string) {
	if m.Var.Embedded() {
		return true, ""
	}
	var f Field
	unique, name := false, xormSnake(m.Var.Name())
	for item := range strings.SplitSeq(m.tag.Get("orm"), ";") {
		word, argument, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(item), ")"), "(")
		switch {
		case word == "-", word == "reverse", word == "rel" && argument == "m2m":
			return false, ""
		case word == "rel":
			name += "_id"
		case word == "column":
			f.Column = argument
		case word == "pk":
			f.Primary = true
		case word == "auto":
			f.Primary, f.Auto = true, true
		case word == "unique":
			unique = true
		}
	}
	if basic, ok := m.Type.Underlying().(*types.Basic); ok && m.Var.Name() == "Id" && !f.Primary && basic.Info()&types.IsInteger != 0 {
		f.Primary, f.Auto = true, true
	}
	f.Column, f.OmitZero = cmp.Or(f.Column, name), f.Auto
	if column := b.add(m, f); unique {
		b.index(Index{Unique: true, Parts: quoted(column), Var: m.Var})
	}
	return false, ""
}
