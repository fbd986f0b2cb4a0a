package schema

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// Schema is the tables of all of a module's databases. It is safe for concurrent use.
type Schema struct {
	root       string
	databases  []*database
	finished   map[*draft]*Table
	tables     []*Table
	dialect    Dialect
	unanalysed []result.Unanalysed

	// prefix is what the program is taken to put before its models' names when it runs.
	prefix string

	answers  sync.Map // question to *Table
	variants sync.Map // variant to *Table
}

type question struct{ pkgDir, name string }

// variant is a table with what its rivals add to it. There is one Table for each, so that pointers tell tables apart.
type variant struct {
	table             *Table
	uncertain, pruned bool
}

func (b *builder) schema() *Schema {
	s := &Schema{root: b.root, databases: b.databases, finished: map[*draft]*Table{}, unanalysed: b.unanalysed}
	var present []Dialect
	for _, d := range b.databases {
		s.unanalysed = append(s.unanalysed, d.unanalysed...)
		for _, t := range d.sortedTables() {
			t.uncertain = t.uncertain || d.cut
			s.finished[t] = t.finish(d.dialect)
			s.tables = append(s.tables, s.finished[t])
			present = append(present, d.dialect)
		}
	}
	s.dialect = chooseDialect(present, b.drivers)
	slices.SortStableFunc(s.tables, func(a, b *Table) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(s.unanalysed, result.Unanalysed.Compare)
	s.unanalysed = slices.Compact(s.unanalysed)
	return s
}

// chooseDialect prefers the SQL dialects of the tables to those of the drivers, and both to MongoDB.
func chooseDialect(tables, drivers []Dialect) Dialect {
	for _, among := range [][]Dialect{tables, drivers} {
		for _, dialect := range preference {
			if dialect != MongoDB && slices.Contains(among, dialect) {
				return dialect
			}
		}
	}
	if slices.Contains(drivers, MongoDB) {
		return MongoDB
	}
	return ""
}

// Dialect returns the module's kind of database: PostgreSQL if that is among several, and zero if it is unknown.
func (s *Schema) Dialect() Dialect { return s.dialect }

// Tables returns every table by name. One that several sets of migrations define is there once for each.
func (s *Schema) Tables() []*Table { return s.tables }

// Unanalysed returns the files and statements that could not be read.
func (s *Schema) Unanalysed() []result.Unanalysed { return s.unanalysed }

// Prefix returns what the program is taken to put before its models' names when it runs; most often nothing.
func (s *Schema) Prefix() string { return s.prefix }

// Table returns the table that code in the folder pkgDir means by name, which is in lower case and may be
// qualified. It returns nil when there is none, or when tables in several schemas fit and their keys differ. In a
// collection's name, a hole or a star matches the part that is known only at run time.
func (s *Schema) Table(pkgDir, name string) *Table {
	q := question{pkgDir, name}
	answer, ok := s.answers.Load(q)
	if !ok {
		table := s.choose(question{pkgDir, s.prefix + name})
		if table == nil && s.prefix != "" {
			table = s.choose(q)
		}
		answer, _ = s.answers.LoadOrStore(q, table)
	}
	return answer.(*Table)
}

// candidate is one definition of a table, with what speaks for it, the weightiest first.
type candidate struct {
	*Table
	decisive []int // the merits that settle which table is meant
	nearness int
	lesser   []int
}

func (c candidate) compare(other candidate) int {
	return cmp.Or(slices.Compare(c.decisive, other.decisive), c.nearness-other.nearness, slices.Compare(c.lesser, other.lesser))
}

func (s *Schema) choose(q question) *Table {
	wanted := namedDialect(strings.TrimPrefix(q.pkgDir, s.root))
	var candidates []candidate
	for _, d := range usedFrom(s.databases, q.pkgDir) {
		names := resolve(d.tables, strings.ReplaceAll(q.name, "*", sqltext.Hole))
		for _, name := range names {
			t := s.finished[d.tables[name]]
			if !sameKeys(t, s.finished[d.tables[names[0]]]) {
				return nil
			}
			exact, inDialect := name == plain(q.name), wanted != "" && t.Dialect == wanted
			defined := len(t.Columns) > 0 || d.collections
			candidates = append(candidates, candidate{
				Table:    t,
				decisive: []int{merit(exact), merit(d.listed), merit(inDialect), merit(defined)},
				nearness: nearness(d.dir, q.pkgDir),
				lesser:   []int{merit(t.Dialect == s.dialect), merit(isNumbered(t.Position.File))},
			})
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	best := slices.MaxFunc(candidates, candidate.compare)
	chosen := *best.Table
	for _, other := range candidates {
		if best.isRival(other) {
			chosen.Uncertain = chosen.Uncertain || !sameKeys(best.Table, other.Table)
			chosen.Pruned = chosen.Pruned || other.Pruned
		}
	}
	if chosen.Uncertain == best.Uncertain && chosen.Pruned == best.Pruned {
		return best.Table
	}
	shared, _ := s.variants.LoadOrStore(variant{best.Table, chosen.Uncertain, chosen.Pruned}, &chosen)
	return shared.(*Table)
}

// isRival reports whether other may be the table that is meant. One further away, with other columns or with
// migrations of its own, is another service's table of the same name.
func (c candidate) isRival(other candidate) bool {
	if !slices.Equal(c.decisive, other.decisive) || other.isOldDumpOf(c) {
		return false
	}
	if c.nearness == other.nearness {
		return true
	}
	bothMigrated := isNumbered(c.Position.File) && isNumbered(other.Position.File)
	return !bothMigrated && (hasColumnsOf(c.Table, other.Table) || hasColumnsOf(other.Table, c.Table))
}

// isOldDumpOf reports whether c is in a file that stands alone, and lacks columns that other's migrations have added.
func (c candidate) isOldDumpOf(other candidate) bool {
	standsAlone := !isNumbered(c.Position.File) && !isFromCode(c.Table)
	return standsAlone && isNumbered(other.Position.File) && len(c.Columns) > 0 && !hasColumnsOf(c.Table, other.Table)
}

func hasColumnsOf(t, other *Table) bool {
	return !slices.ContainsFunc(other.Columns, func(c Column) bool { return t.Column(c.Name) == nil })
}

func merit(earned bool) int {
	if earned {
		return 1
	}
	return 0
}

// usedFrom returns the databases that code in dir may use. The policy can give a database to some packages alone.
func usedFrom(databases []*database, dir string) []*database {
	claims := func(d *database) bool {
		return slices.ContainsFunc(d.packages, func(pattern string) bool {
			top, recursive := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
			return dir == filepath.FromSlash(top) || recursive && isWithin(dir, filepath.FromSlash(top))
		})
	}
	claimed := slices.ContainsFunc(databases, claims)
	return slices.DeleteFunc(slices.Clone(databases), func(d *database) bool {
		if d.packages == nil {
			return claimed && d.listed
		}
		return !claims(d) && !isWithin(dir, d.dir)
	})
}

func isWithin(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, dir+string(filepath.Separator))
}

// nearness counts the folders that two paths share from the top.
func nearness(a, b string) int {
	as, bs := strings.Split(a, string(filepath.Separator)), strings.Split(b, string(filepath.Separator))
	shared := 0
	for shared < min(len(as), len(bs)) && as[shared] == bs[shared] {
		shared++
	}
	return shared
}
