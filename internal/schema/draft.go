package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// maxNameLength is where PostgreSQL cuts a name.
const maxNameLength = 63

// draft is a table while its migrations are replayed.
type draft struct {
	name              string
	at                result.Position
	collation         string
	columns           []sqltext.ColumnDefinition
	indexes           []draftIndex
	checks            []check
	uncertain, pruned bool
	modelled          bool // a library restores its model at every start
}

type draftIndex struct {
	sqltext.Key
	at result.Position
}

type check struct {
	name      string
	conjuncts []*sqltext.Expr
}

func clip(name string) string { return name[:min(len(name), maxNameLength)] }

func (t *draft) column(name string) *sqltext.ColumnDefinition {
	for i := range t.columns {
		if t.columns[i].Name == name {
			return &t.columns[i]
		}
	}
	return nil
}

func (t *draft) index(name string) *draftIndex {
	for i := range t.indexes {
		if clip(t.indexes[i].Name) == clip(name) {
			return &t.indexes[i]
		}
	}
	return nil
}

func (t *draft) hasUniqueKey() bool {
	return slices.ContainsFunc(t.indexes, func(index draftIndex) bool { return index.Unique })
}

// hasKey reports whether an index already does what key does.
func (t *draft) hasKey(key *sqltext.Key) bool {
	return slices.ContainsFunc(t.indexes, func(index draftIndex) bool {
		return index.Primary && key.Primary || index.Unique == key.Unique && (index.Where == nil) == (key.Where == nil) &&
			slices.Equal(partNames(index.Parts), partNames(key.Parts))
	})
}

func (t *draft) change(s step, dialect Dialect) {
	name := sqltext.Unqualified(s.Name)
	switch s.Action {
	case sqltext.Unreadable:
		t.uncertain = true
	case sqltext.Prune:
		t.pruned = true
	case sqltext.AddColumn, sqltext.ReplaceColumn, sqltext.SetType, sqltext.SetDefault, sqltext.SetNotNull, sqltext.SetIdentity:
		t.changeColumn(s.Action, *s.Column)
	case sqltext.DropColumn:
		t.dropColumn(name, dialect)
	case sqltext.RenameColumn:
		t.renameColumn(name, s.NewName)
	case sqltext.AddIndex:
		t.addIndex(*s.Key, s.at, s.IfAbsent, dialect)
	case sqltext.AdoptIndex:
		if index := t.index(name); index != nil {
			index.Name, index.Primary = cmp.Or(s.Key.Name, name), s.Key.Primary
		} else {
			t.uncertain = true
		}
	case sqltext.DropIndex:
		t.indexes = slices.DeleteFunc(t.indexes, func(index draftIndex) bool { return clip(index.Name) == clip(name) })
		t.checks = slices.DeleteFunc(t.checks, func(c check) bool { return clip(c.name) == clip(name) })
	case sqltext.DropPrimaryKey:
		t.indexes = slices.DeleteFunc(t.indexes, func(index draftIndex) bool { return index.Primary })
	case sqltext.RenameIndex:
		if index := t.index(name); index != nil {
			index.Name = s.NewName
		}
		if i := slices.IndexFunc(t.checks, func(c check) bool { return c.name == name }); i >= 0 {
			t.checks[i].name = s.NewName
		}
	case sqltext.AddCheck:
		t.addCheck(name, s.Check, dialect)
	}
}

func (t *draft) changeColumn(action sqltext.Action, to sqltext.ColumnDefinition) {
	column := t.column(to.Name)
	switch {
	case column == nil:
		t.columns = append(t.columns, to)
	case action == sqltext.ReplaceColumn:
		*column = to
	case action == sqltext.SetType:
		column.Type, column.Collation = to.Type, to.Collation
	case action == sqltext.SetDefault:
		column.Default = to.Default
	case action == sqltext.SetNotNull:
		column.NotNull = to.NotNull
	case action == sqltext.SetIdentity:
		column.Identity = to.Identity
	}
}

func columnsIn(exprs ...*sqltext.Expr) []string {
	var names []string
	for _, e := range exprs {
		e.Walk(func(part *sqltext.Expr) {
			if part.Kind == sqltext.Column && !slices.Contains(names, part.Name) {
				names = append(names, part.Name)
			}
		})
	}
	return names
}

// dropColumn takes with the column every index that uses it, except in MySQL, which only narrows them.
func (t *draft) dropColumn(name string, dialect Dialect) {
	uses := func(exprs ...*sqltext.Expr) bool { return slices.Contains(columnsIn(exprs...), name) }
	t.columns = slices.DeleteFunc(t.columns, func(c sqltext.ColumnDefinition) bool { return c.Name == name })
	t.checks = slices.DeleteFunc(t.checks, func(c check) bool { return uses(c.conjuncts...) })
	var kept []draftIndex
	for _, index := range t.indexes {
		parts := slices.DeleteFunc(slices.Clone(index.Parts), func(part sqltext.KeyPart) bool { return uses(part.Expr) })
		if !uses(index.Where...) && (len(parts) == len(index.Parts) || dialect == MySQL && len(parts) > 0) {
			index.Parts = parts
			kept = append(kept, index)
		}
	}
	t.indexes = kept
}

func (t *draft) renameColumn(from, to string) {
	if t.column(to) != nil {
		return
	}
	for i := range t.columns {
		column := &t.columns[i]
		if column.Computed = renamed(column.Computed, from, to); column.Name == from {
			column.Name = to
		}
	}
	for i := range t.indexes {
		index := &t.indexes[i]
		index.Parts, index.Where = slices.Clone(index.Parts), allRenamed(index.Where, from, to)
		for j := range index.Parts {
			index.Parts[j].Expr = renamed(index.Parts[j].Expr, from, to)
		}
	}
	for i := range t.checks {
		t.checks[i].conjuncts = allRenamed(t.checks[i].conjuncts, from, to)
	}
}

// renamed copies e, since expressions are shared.
func renamed(e *sqltext.Expr, from, to string) *sqltext.Expr {
	if e == nil {
		return nil
	}
	copied := *e
	if copied.Args = allRenamed(e.Args, from, to); e.Kind == sqltext.Column && e.Name == from {
		copied.Name = to
	}
	return &copied
}

func allRenamed(exprs []*sqltext.Expr, from, to string) []*sqltext.Expr {
	var all []*sqltext.Expr
	for _, e := range exprs {
		all = append(all, renamed(e, from, to))
	}
	return all
}

func (t *draft) addIndex(key sqltext.Key, at result.Position, ifAbsent bool, dialect Dialect) {
	if key.Name == "" || sqltext.HasHole(key.Name) {
		key.Name = t.defaultIndexName(key, dialect)
	}
	before := t.index(key.Name)
	switch {
	case before == nil && key.Primary && t.hasKey(&key):
	case before == nil:
		t.indexes = append(t.indexes, draftIndex{key, at})
	case !ifAbsent:
		*before = draftIndex{key, at}
	}
}

func partNames(parts []sqltext.KeyPart) []string {
	names := make([]string, len(parts))
	for i, part := range parts {
		if names[i] = part.Expr.Name; part.Expr.Kind != sqltext.Column && part.Expr.Kind != sqltext.Func {
			names[i] = "expr"
		}
	}
	return names
}

// defaultIndexName gives the name that the database would, so that a later migration can drop the index by it.
func (t *draft) defaultIndexName(key sqltext.Key, dialect Dialect) string {
	columns, label := partNames(key.Parts), "idx"
	switch {
	case dialect == MongoDB:
		return strings.Join(columns, "_1_") + "_1"
	case dialect == MySQL && key.Primary:
		return "primary"
	case dialect == MySQL && len(columns) > 0:
		name := columns[0]
		for n := 2; t.index(name) != nil && len(name) < maxNameLength; n++ {
			name = columns[0] + "_" + strconv.Itoa(n)
		}
		return name
	case key.Primary:
		columns, label = nil, "pkey"
	case key.Constraint:
		label = "key"
	}
	return t.postgresName(columns, label)
}

func (t *draft) addCheck(name string, conjuncts []*sqltext.Expr, dialect Dialect) {
	columns := columnsIn(conjuncts...)
	switch {
	case name != "":
	case dialect == MySQL:
		name = sqltext.Unqualified(t.name) + "_chk_" + strconv.Itoa(len(t.checks)+1)
	case len(columns) == 1:
		name = t.postgresName(columns, "check")
	default:
		name = t.postgresName(nil, "check")
	}
	t.checks = append(slices.DeleteFunc(t.checks, func(c check) bool { return c.name == name }), check{name, conjuncts})
}

// postgresName joins the table, the columns and the label. PostgreSQL shortens the longer of the first two until
// the name fits, and numbers the label until it is free.
func (t *draft) postgresName(columns []string, label string) string {
	for n, suffix := 1, "_"+label; ; n, suffix = n+1, "_"+label+strconv.Itoa(n) {
		table, joined := sqltext.Unqualified(t.name), ""
		if len(columns) > 0 {
			joined = "_" + strings.Join(columns, "_")
		}
		for len(table)+len(joined)+len(suffix) > maxNameLength {
			if len(table) >= len(joined) {
				table = table[:len(table)-1]
			} else {
				joined = joined[:len(joined)-1]
			}
		}
		name := table + joined + suffix
		if t.index(name) == nil && !slices.ContainsFunc(t.checks, func(c check) bool { return c.name == name }) {
			return name
		}
	}
}
