package schema

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/parallel"
	"github.com/idemlint/idemlint/internal/policy"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// Build replays the module's migrations, or only those of sources where there are any, and the definitions in its Go code.
func Build(prog *load.Program, mapper *orm.Mapper, sources []policy.SchemaSource) *Schema {
	b := &builder{root: prog.Root, drivers: driverDialects(prog)}
	code := readCode(prog, mapper)
	b.unanalysed = code.unanalysed
	for _, source := range orDefault(prog.Root, sources) {
		migrations := b.readFiles(source, code)
		migrations = append(migrations, code.takeMigrations(source.Path)...)
		for _, d := range b.replay(migrations) {
			d.packages, d.listed = source.Packages, len(sources) > 0
		}
	}
	b.replay(code.migrations)
	b.addModels(code.models)
	b.placeStrays()
	b.addModels(code.models) // what a stray step dropped, the library makes again
	b.addGuesses(code.unmigrated)
	b.addCollections(code.collections)
	s := b.schema()
	if mapper.HasUnknownPrefix() {
		s.prefix = commonPrefix(s.tables)
	}
	return s
}

type builder struct {
	root       string
	drivers    []Dialect
	databases  []*database
	unanalysed []result.Unanalysed
}

func (b *builder) readFiles(source policy.SchemaSource, code *code) []migration {
	files, failures := filesOf(source.Path)
	for _, err := range failures {
		failure := result.Unanalysed{File: source.Position.File, Line: source.Position.Line, Reason: "migrations not read: " + err.Error()}
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			failure.File = cmp.Or(failure.File, pathError.Path)
			failure.Reason = fmt.Sprintf("migrations not read: %s: %v", b.fromRoot(pathError.Path), pathError.Err)
		}
		b.unanalysed = append(b.unanalysed, failure)
	}
	migrations := make([]migration, len(files))
	_ = parallel.Each(context.Background(), len(files), func(i int) error { // each failure is kept with its file
		err := parallel.Guard(func() error {
			text, err := readText(files[i])
			expanded := code.expand(filepath.Dir(files[i]), text)
			migrations[i] = parseMigration(files[i], expanded)
			migrations[i].portable = expanded != text
			return err
		})
		if err != nil {
			migrations[i] = unreadMigration(files[i], err)
		}
		return nil
	})
	return migrations
}

// fromRoot spells a path so that it is the same in every checkout.
func (b *builder) fromRoot(path string) string {
	if relative, err := filepath.Rel(b.root, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

func (b *builder) replay(migrations []migration) []*database {
	from := len(b.databases)
	for _, h := range histories(migrations) {
		if h.isPortable() && slices.Contains(b.drivers, h.dialect) {
			h.dialect = "" // its spelling is that of one branch, so the preferred driver tells more
		}
		d := newDatabase(h.dir, b.dialectOf(h.dir, h.dialect))
		d.replay(h)
		b.databases = append(b.databases, d)
	}
	return b.databases[from:]
}

// dialectOf falls back from the SQL's own dialect to the folder's name, and then to the drivers.
func (b *builder) dialectOf(dir string, spelled Dialect) Dialect {
	named := namedDialect(strings.TrimPrefix(dir, b.root))
	if named == MongoDB {
		named = ""
	}
	if dialect := cmp.Or(spelled, named); dialect == cockroachDB {
		return PostgreSQL
	} else if dialect != "" {
		return dialect
	}
	if len(b.drivers) > 0 && b.drivers[0] != MongoDB {
		return b.drivers[0]
	}
	return ""
}

// databaseAt returns the database of a package's own definitions.
func (b *builder) databaseAt(dir string, dialect Dialect) *database {
	for _, d := range b.databases {
		if d.dir == dir && d.dialect == dialect {
			return d
		}
	}
	d := newDatabase(dir, dialect)
	b.databases = append(b.databases, d)
	return d
}

// holders returns the databases that a step written in dir is about: the nearest of those that have its table.
func (b *builder) holders(dir string, s step) []*database {
	found := slices.DeleteFunc(usedFrom(b.databases, dir), func(d *database) bool { return d.target(s) == nil })
	nearest := 0
	for _, d := range found {
		nearest = max(nearest, nearness(d.dir, dir))
	}
	return slices.DeleteFunc(found, func(d *database) bool { return nearness(d.dir, dir) < nearest })
}

func (b *builder) addModels(models []placed) {
	for _, model := range models {
		holders := b.holders(model.dir, model.step)
		if len(holders) == 0 {
			holders = []*database{b.databaseAt(model.dir, b.dialectOf(model.dir, ""))}
		}
		for _, d := range holders {
			d.merge(model.step).modelled = true
		}
	}
}

// placeStrays applies the steps that one history takes on the tables of another.
func (b *builder) placeStrays() {
	for _, from := range b.databases {
		for _, s := range from.strays {
			b.placeStray(from, s)
		}
		from.strays = nil
	}
}

func (b *builder) placeStray(from *database, s step) {
	if sqltext.HasHole(s.Table) {
		b.doubtTablesThatFit(from, s.Key)
		return
	}
	if s.Action == sqltext.DropTable || s.Action == sqltext.RenameTable {
		return
	}
	holders := b.holders(from.dir, s)
	if len(holders) == 0 && s.Table != "" && s.Action == sqltext.AddIndex {
		// Its definition is elsewhere, but what is known of its keys still counts.
		from.merge(step{Change: sqltext.Change{Table: s.Table}, at: s.at}).uncertain = true
		holders = []*database{from}
	}
	for _, d := range holders {
		t := d.target(s)
		sameHistory := d == from && isNumbered(s.at.File) && isNumbered(t.at.File)
		if sameHistory && !t.uncertain && !t.modelled {
			continue // the step came before the table was made anew
		}
		// Nothing says whether the other history runs before or after this one.
		index := t.index(sqltext.Unqualified(s.Name))
		dropsKey := s.Action == sqltext.DropIndex && index != nil && index.Unique
		if dropsKey && !t.modelled {
			t.uncertain = true
		}
		if s.Key == nil || !t.hasKey(s.Key) {
			d.change(t, s)
		}
	}
}

// doubtTablesThatFit marks the tables on which a unique key with no known table may be.
func (b *builder) doubtTablesThatFit(from *database, key *sqltext.Key) {
	for _, d := range b.databases {
		if d != from && (from.collections || len(from.tables) > 0) {
			continue
		}
		for _, t := range d.tables {
			lacks := func(part sqltext.KeyPart) bool { return t.column(part.Expr.FirstColumn()) == nil }
			t.uncertain = t.uncertain || d.collections || !slices.ContainsFunc(key.Parts, lacks) && !t.hasKey(key)
		}
	}
}

// addGuesses adds the models whose tags declare keys though nothing is seen to create their tables.
func (b *builder) addGuesses(models []placed) {
	for _, model := range models {
		holders := b.holders(model.dir, model.step)
		if len(holders) == 0 {
			b.databaseAt(model.dir, b.dialectOf(model.dir, "")).merge(model.step).uncertain = true
		}
	}
}

// addCollections puts all of MongoDB's collections in one database, since indexes may be made from anywhere.
func (b *builder) addCollections(steps []step) {
	d := b.databaseAt(b.root, MongoDB)
	for _, s := range steps {
		d.apply(s)
	}
	for _, s := range d.strays {
		if s.Key != nil {
			b.doubtTablesThatFit(d, s.Key)
		}
	}
}
