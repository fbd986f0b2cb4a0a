package schema

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/sqltext"
)

var errRunTimeName = errors.New("a name in it is known only at run time")

// database is the tables that one history, or one package's models, have made so far.
type database struct {
	dir      string
	dialect  Dialect
	packages []string // the policy's patterns for the packages that use it
	listed   bool     // the policy names it
	// collections says that it is MongoDB's, where a hole in a name is a part of the name.
	collections bool

	tables     map[string]*draft
	searchPath string
	strays     []step // steps about tables that it did not create
	cut        bool   // a part of a file was not read, and may have been about any table
	unanalysed []result.Unanalysed
}

func newDatabase(dir string, dialect Dialect) *database {
	return &database{dir: dir, dialect: dialect, tables: map[string]*draft{}, collections: dialect == MongoDB}
}

// plain strips the schema that a name has when it states none.
func plain(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "public."), "main.")
}

func isQualified(name string) bool { return strings.Contains(name, ".") }

// resolve returns the keys of tables that a name may mean: itself, or else those that differ by having a schema or none.
func resolve[T any](tables map[string]T, name string) []string {
	if _, ok := tables[plain(name)]; ok {
		return []string{plain(name)}
	}
	if base := sqltext.Unqualified(name); base != name {
		if _, ok := tables[base]; ok {
			return []string{base}
		}
		return nil
	}
	var found []string
	for other := range tables {
		if strings.HasSuffix(other, name) && sqltext.Unqualified(other) == name {
			found = append(found, other)
		}
	}
	slices.Sort(found)
	return found
}

func (d *database) qualified(name string) string {
	if d.searchPath != "" && !isQualified(name) {
		name = d.searchPath + "." + name
	}
	return plain(name)
}

func (d *database) find(name string) *draft {
	if t := d.tables[d.qualified(name)]; t != nil {
		return t
	}
	if found := resolve(d.tables, name); len(found) == 1 {
		return d.tables[found[0]]
	}
	return nil
}

// target returns the table that a step is about. One that names only an index is about the table that has it.
func (d *database) target(s step) *draft {
	if s.Table != "" {
		return d.find(s.Table)
	}
	name := sqltext.Unqualified(s.Name)
	schema := strings.TrimSuffix(d.qualified(s.Name), name)
	var inSchema, elsewhere []string
	for _, t := range d.tables {
		switch {
		case name == "" || t.index(name) == nil:
		case schema+sqltext.Unqualified(t.name) == t.name:
			inSchema = append(inSchema, t.name)
		case !isQualified(s.Name) || !isQualified(t.name):
			elsewhere = append(elsewhere, t.name)
		}
	}
	for _, names := range [][]string{inSchema, elsewhere} {
		if len(names) > 0 {
			return d.tables[slices.Min(names)]
		}
	}
	return nil
}

func (d *database) replay(h history) {
	for _, m := range h.migrations {
		d.searchPath = ""
		for _, s := range m.steps {
			d.apply(s)
		}
	}
	d.searchPath = ""
}

func (d *database) report(at result.Position, cause error) {
	reason := "schema statement not understood: " + strings.ReplaceAll(cause.Error(), "\n", ": ")
	d.unanalysed = append(d.unanalysed, result.Unanalysed{File: at.File, Line: at.Line, Reason: reason})
}

func (d *database) apply(s step) {
	if s.Action == sqltext.Unreadable {
		d.report(s.at, s.Err)
		d.cut = d.cut || errors.Is(s.Err, sqltext.ErrScriptCut)
	}
	switch {
	case s.Action == sqltext.SetSearchPath:
		if d.searchPath = s.Name; strings.HasPrefix(s.Name, "$") {
			d.searchPath = ""
		}
	case sqltext.HasHole(s.Table) && (!d.collections || s.Table == sqltext.Hole):
		d.applyAnywhere(s)
	case s.model:
		d.merge(s)
	case s.Action == sqltext.CreateTable:
		d.create(s)
	default:
		if t := d.target(s); t != nil {
			d.change(t, s)
		} else {
			d.strays = append(d.strays, s)
		}
	}
}

// applyAnywhere takes a step whose table is known only at run time. A unique key may then be on any table that has
// its columns.
func (d *database) applyAnywhere(s step) {
	copies := slices.ContainsFunc(s.elements, func(e step) bool { return e.Action == sqltext.CopyColumns })
	if s.Action == sqltext.CreateTable && !copies && len(s.elements) > 0 {
		d.report(s.at, errRunTimeName)
	}
	if s.Key != nil && s.Key.Unique {
		d.report(s.at, errRunTimeName)
		d.strays = append(d.strays, s)
	}
}

func (d *database) create(s step) {
	name := d.qualified(s.Table)
	before := d.tables[name]
	t := &draft{name: name, at: s.at, collation: s.Name}
	for _, element := range s.elements {
		if element.Action == sqltext.Unreadable {
			d.report(element.at, element.Err)
		}
		d.change(t, element)
	}
	if before != nil && !isNumbered(s.at.File) && !sameKeys(before.finish(d.dialect), t.finish(d.dialect)) {
		before.uncertain, t.uncertain = true, true // two definitions, and nothing says which one runs
	}
	if before == nil || !s.IfAbsent {
		d.tables[name] = t
	}
}

func (d *database) change(t *draft, s step) {
	if s.Action != sqltext.Unreadable && sqltext.HasHole(s.Name+s.NewName) && t.hasUniqueKey() {
		d.report(s.at, errRunTimeName)
		t.uncertain = true
		return
	}
	switch s.Action {
	case sqltext.DropTable:
		delete(d.tables, t.name)
	case sqltext.RenameTable:
		delete(d.tables, t.name)
		if !isQualified(s.NewName) {
			s.NewName = strings.TrimSuffix(t.name, sqltext.Unqualified(t.name)) + s.NewName
		}
		t.name = plain(s.NewName)
		d.tables[t.name] = t
	case sqltext.CopyColumns:
		if source := d.find(s.Name); source != nil {
			t.columns, t.checks = append(t.columns, source.columns...), append(t.checks, source.checks...)
		}
	case sqltext.CopyIndexes:
		source := d.find(s.Name)
		if source == nil {
			t.uncertain = true
			return
		}
		t.uncertain = t.uncertain || source.uncertain
		for _, index := range source.indexes {
			index.Name = ""
			t.addIndex(index.Key, s.at, false, d.dialect)
		}
	default:
		t.change(s, d.dialect)
	}
}

// merge takes a table that a library brings up to date at every start: what the model declares is added, and
// nothing is removed.
func (d *database) merge(model step) *draft {
	t := d.find(model.Table)
	if t == nil {
		t = &draft{name: plain(model.Table), at: model.at}
		d.tables[t.name] = t
	}
	for _, element := range model.elements {
		if element.Action == sqltext.Unreadable {
			d.report(element.at, element.Err)
		}
		if element.Key == nil || !t.hasKey(element.Key) {
			t.change(element, d.dialect)
		}
	}
	return t
}

func (d *database) sortedTables() []*draft {
	return slices.SortedFunc(maps.Values(d.tables), func(a, b *draft) int { return strings.Compare(a.name, b.name) })
}
