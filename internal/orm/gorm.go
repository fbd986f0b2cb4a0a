package orm

import (
	"cmp"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"
)

func gormTable(b *builder, t types.Type) string {
	if name, declared := b.tableByMethod(t); declared || b.typeName == "" {
		return name
	}
	return b.gormTableOf(b.typeName)
}

func (s *settings) gormTableOf(typeName string) string {
	if s.gormSingular {
		return s.gormPrefix + s.gormName(typeName)
	}
	return s.gormPrefix + inflection.Plural(s.gormName(typeName))
}

// GORMTable returns the table that GORM's naming gives a type of this name.
func (m *Mapper) GORMTable(typeName string) string { return m.settings().gormTableOf(typeName) }

// HasUnknownPrefix reports whether the program puts a prefix, known only at run time, before the names of its tables.
func (m *Mapper) HasUnknownPrefix() bool { return m.settings().gormPrefixUnknown }

func (s *settings) gormName(name string) string {
	if s.gormKeepsCase {
		return name
	}
	return Snake(name)
}

func gormField(b *builder, m member) (embed bool, prefix string) {
	tag := parseOptions(splitEscaped(m.tag.Get("gorm"), ";"))
	if b.gormV1 {
		tag = append(tag, parseOptions(strings.Split(m.tag.Get("sql"), ";"))...)
	}
	if scope, ignored := tag.lookup("-"); ignored && scope != "migration" || !m.Var.Exported() && !b.gormV1 {
		return false, ""
	}
	if tag.set("embedded") || m.Var.Embedded() && isRecord(m.Type) {
		return true, tag.value("embeddedprefix", "embedded_prefix")
	}
	if isAssociation(m.Type) && !tag.set("serializer", "json", "type") {
		return false, ""
	}
	f := Field{
		Column:     cmp.Or(strings.Trim(tag.value("column"), "`\""), b.gormName(m.Var.Name())),
		Primary:    tag.set("primarykey", "primary_key"),
		Auto:       tag.set("autoincrement", "auto_increment"),
		Version:    isNamed(m.Type, "gorm.io/plugin/optimisticlock.Version"),
		SoftDelete: isNamed(m.Type, "gorm.io/gorm.DeletedAt", "gorm.io/plugin/soft_delete.DeletedAt") || b.gormV1 && m.Var.Name() == "DeletedAt",
		Type:       tag.value("type"),
		Default:    tag.value("default"),
		NotNull:    tag.set("not null", "notnull"),
	}
	f.OmitZero = f.Default != "" || f.Auto
	f.Auto = f.Auto || strings.HasSuffix(f.Default, ")")
	if _, stated := tag.lookup("autoincrement", "auto_increment"); !stated && isInteger(m.Type) {
		b.mayIncrement = append(b.mayIncrement, m.Var)
	}
	gormKeys(b, m, b.add(m, f), tag)
	return false, ""
}

var checkName = regexp.MustCompile(`^[\w-]+,`)

func gormKeys(b *builder, m member, column string, tag options) {
	name := func(kind, subject string) string {
		return strings.ReplaceAll(kind+"_"+b.Table+"_"+subject, ".", "_")
	}
	for _, o := range tag {
		switch {
		case o.key == "unique" && !strings.EqualFold(o.value, "false"):
			b.index(Index{Name: name("uni", column), Unique: true, Parts: quoted(column), Var: m.Var})
		case o.key == "check":
			b.Checks = append(b.Checks, checkName.ReplaceAllString(o.value, ""))
		case b.gormV1 && (o.key == "unique_index" || o.key == "index"):
			unique, kind := o.key == "unique_index", "idx"
			if unique {
				kind = "uix"
			}
			for given := range strings.SplitSeq(o.value, ",") {
				b.index(Index{Name: cmp.Or(given, name(kind, column)), Unique: unique, Parts: quoted(column), Var: m.Var})
			}
		case !b.gormV1 && (o.key == "uniqueindex" || o.key == "index"):
			items := splitEscaped(o.value, ",")
			details := parseOptions(items[1:])
			index := Index{
				Name:   cmp.Or(items[0], name("idx", b.gormName(cmp.Or(details.value("composite"), m.Var.Name())))),
				Unique: o.key == "uniqueindex" || details.set("unique") || strings.EqualFold(details.value("class"), "unique"),
				Parts:  []string{cmp.Or(details.value("expression"), quoted(column)[0])},
				Where:  details.value("where"),
				Var:    m.Var,
			}
			b.index(index)
		}
	}
}

// gormFinish makes id the key where no tag names one, and lets a lone integer key count up.
func gormFinish(b *builder) {
	var keys []*Field
	for i := range b.Fields {
		if b.Fields[i].Primary {
			keys = append(keys, &b.Fields[i])
		}
	}
	id := slices.IndexFunc(b.Fields, func(f Field) bool { return f.Column == "id" || f.Var.Name() == "ID" && len(f.Path) == 1 })
	if id >= 0 && (len(keys) == 0 || b.Fields[id].Primary) {
		b.Fields[id].Primary = true
		keys = []*Field{&b.Fields[id]}
	}
	if len(keys) == 1 && slices.Contains(b.mayIncrement, keys[0].Var) {
		keys[0].Auto, keys[0].OmitZero = true, true
	}
}
