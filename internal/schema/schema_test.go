package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/policy"
)

func unpack(t testing.TB, archive string) string {
	t.Helper()
	root := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err == nil {
		err = os.CopyFS(root, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func buildFiles(root string, sources ...policy.SchemaSource) *Schema {
	prog := &load.Program{Root: root}
	return Build(prog, orm.NewMapper(prog), sources)
}

// describe lists a table's unique keys. A ~ marks a folded part, and a ^ a computed one.
func describe(t *Table) string {
	if t == nil {
		return "nil"
	}
	words := []string{t.Name}
	for _, index := range t.Indexes {
		var parts []string
		for _, part := range index.Parts {
			parts = append(parts, part.Column+strings.Repeat("~", merit(part.Folded))+strings.Repeat("^", merit(part.Computed)))
		}
		key := strings.Repeat("pk", merit(index.Primary)) + "(" + strings.Join(parts, ",") + ")"
		if index.Where != nil {
			key += fmt.Sprint(index.Where)
		}
		if index.Unique {
			words = append(words, key)
		}
	}
	if t.Checks != nil {
		words = append(words, fmt.Sprint("check", t.Checks))
	}
	if t.Pruned {
		words = append(words, "pruned")
	}
	if t.Uncertain {
		words = append(words, "uncertain")
	}
	return strings.Join(words, " ")
}

func describeAll(s *Schema) string {
	lines := []string{"dialect: " + string(s.Dialect())}
	for _, table := range s.Tables() {
		lines = append(lines, describe(table))
	}
	for _, u := range s.Unanalysed() {
		lines = append(lines, fmt.Sprintf("! %s:%d: %s", filepath.Base(u.File), u.Line, strings.TrimPrefix(u.Reason, "schema statement not understood: ")))
	}
	return strings.Replace(strings.Join(lines, "\n"), "dialect: \n", "", 1) + "\n"
}

// forEachArchive runs test on the archives of a folder, whose comment is what describeAll should say.
func forEachArchive(t *testing.T, folder string, test func(t *testing.T, archive string) *Schema) {
	files, err := filepath.Glob(filepath.Join("testdata", folder, "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no archives: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			archive, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if got, want := describeAll(test(t, string(archive))), string(txtar.Parse(archive).Comment); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestMigrations(t *testing.T) {
	forEachArchive(t, "sql", func(t *testing.T, archive string) *Schema { return buildFiles(unpack(t, archive)) })
}

func TestMigrationsSavedOnWindows(t *testing.T) {
	forEachArchive(t, "sql", func(t *testing.T, archive string) *Schema {
		saved := txtar.Parse([]byte(archive))
		for i, file := range saved.Files {
			saved.Files[i].Data = []byte("\ufeff" + strings.ReplaceAll(string(file.Data), "\n", "\r\n"))
		}
		return buildFiles(unpack(t, string(txtar.Format(saved))))
	})
}

func TestOtherLineEndsAndSpaces(t *testing.T) {
	root := unpack(t, "-- 1.sql --\n-- +goose Up\rcreate\u00a0table a (id int\u00a0unique);\r-- +goose Down\rdrop table a;\n")
	if got := describe(buildFiles(root).Table(root, "a")); got != "a (id)" {
		t.Errorf("the table is %q", got)
	}
}

func TestGoDefinitions(t *testing.T) {
	libraries, err := os.ReadFile(filepath.Join("testdata", "libraries.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	forEachArchive(t, "go", func(t *testing.T, archive string) *Schema {
		prog, err := load.Load(t.Context(), load.Config{Dir: unpack(t, archive+string(libraries[strings.Index(string(libraries), "-- "):]))})
		if err != nil {
			t.Fatal(err)
		}
		if len(prog.Broken) > 0 {
			t.Fatal(prog.Broken)
		}
		return Build(prog, orm.NewMapper(prog), nil)
	})
}

// Each level multiplies the ways to the text, so that to go down them all would never end.
func TestTextWithVeryManySources(t *testing.T) {
	var source strings.Builder
	source.WriteString("-- go.mod --\nmodule shop\n-- shop.go --\npackage shop\nvar ddl = \"CREATE TABLE t (id int UNIQUE) \" + level0()\nfunc level9() string { return \"\" }\n")
	for level := range 9 {
		fmt.Fprintf(&source, "func level%d() string {\n%sreturn \"\"\n}\n", level,
			strings.Repeat(fmt.Sprintf("if len(\"x\") > 1 { return level%[1]d() + level%[1]d() }\n", level+1), 200))
	}
	prog, err := load.Load(t.Context(), load.Config{Dir: unpack(t, source.String())})
	if err != nil {
		t.Fatal(err)
	}
	if got := describe(Build(prog, orm.NewMapper(prog), nil).Table(prog.Root, "t")); !strings.HasPrefix(got, "t (id)") {
		t.Errorf("the table is %q", got)
	}
}

const severalDatabases = `
-- shop/migrations/1.sql --
create table users (id serial primary key, email text unique);
create table billing.plans (code text unique);
create table billing.fees (code text unique);
create table archive.fees (code text);
create table carts (id int, owner int unique);
-- admin/migrations/1.sql --
create table users (id serial primary key, badge text);
-- shop/schema.sql --
create table carts (id int, owner int);
-- store/postgres/1.sql --
create table tokens (value text unique);
-- store/mysql/1.sql --
create table tokens (value varchar(9));
`

func TestTable(t *testing.T) {
	root := unpack(t, severalDatabases)
	s := buildFiles(root)
	for _, test := range []struct{ dir, name, want string }{
		{"shop/api", "users", "users pk(id) (email)"},
		{"shop/api", "public.users", "users pk(id) (email)"},
		{"admin", "users", "users pk(id)"},
		{"cmd", "users", "users pk(id) uncertain"},
		{"shop", "plans", "billing.plans (code)"},
		{"shop", "archive.fees", "archive.fees"},
		{"shop", "fees", "nil"},
		{"shop", "archive.plans", "nil"},
		{"shop", "carts", "carts (owner) uncertain"},
		{"store/mysql", "tokens", "tokens"},
		{"store", "tokens", "tokens (value) uncertain"},
	} {
		if got := describe(s.Table(filepath.Join(root, test.dir), test.name)); got != test.want {
			t.Errorf("%s from %s: got %s, want %s", test.name, test.dir, got, test.want)
		}
	}
}

func TestPolicySources(t *testing.T) {
	root := unpack(t, severalDatabases)
	sources := []policy.SchemaSource{
		{Path: filepath.Join(root, "shop", "migrations")},
		{Path: filepath.Join(root, "admin", "migrations", "1.sql"), Packages: []string{filepath.Join(root, "staff") + "/..."}},
		{Path: filepath.Join(root, "missing")},
	}
	s := buildFiles(root, sources...)
	for _, test := range []struct{ dir, name, want string }{
		{"staff/api", "users", "users pk(id)"},
		{"staff", "carts", "nil"},
		{"admin", "users", "users pk(id) (email)"},
		{"shop", "carts", "carts (owner)"},
		{"store", "tokens", "nil"},
	} {
		if got := describe(s.Table(filepath.Join(root, test.dir), test.name)); got != test.want {
			t.Errorf("%s from %s: got %s, want %s", test.name, test.dir, got, test.want)
		}
	}
	if u := s.Unanalysed(); len(u) != 1 || !strings.HasPrefix(u[0].Reason, "migrations not read: missing: ") {
		t.Errorf("the missing folder was reported as %v", u)
	}
	got, refusals := Files(root, sources)
	if want := []string{sources[1].Path, filepath.Join(sources[0].Path, "1.sql")}; !slices.Equal(got, want) || len(refusals) != 1 {
		t.Errorf("got the files %v and the refusals %v, want %v and the missing folder", got, refusals, want)
	}
}

func TestOversizedFileIsNeverOpened(t *testing.T) {
	root := unpack(t, "-- 1.sql --\ncreate table a (id int);\n-- 2.sql --\n")
	if err := os.Truncate(filepath.Join(root, "2.sql"), maxFileSize+1); err != nil {
		t.Fatal(err)
	}
	if files, refusals := Files(root, nil); len(files) != 1 || len(refusals) != 1 {
		t.Errorf("got the files %v and the refusals %v", files, refusals)
	}
	const want = "a uncertain\n! 2.sql:1: the rest of the file was not read: it is larger than 128 MiB\n"
	if got := describeAll(buildFiles(root)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestColumnsAndPositions(t *testing.T) {
	root := unpack(t, `-- 1.sql --
create table t (
  id bigserial primary key,
  ref uuid not null default gen_random_uuid(),
  state character varying(9) default 'new',
  unique nulls not distinct (ref, state)
);
alter table t alter state set not null, alter ref drop not null;
  create index on t (state);
`)
	table := buildFiles(root).Table(root, "t")
	var got []string
	for _, c := range table.Columns {
		got = append(got, fmt.Sprint(c.Name, " ", c.Type, " ", c.NotNull, c.Default, c.Generated))
	}
	for _, index := range table.Indexes {
		got = append(got, fmt.Sprint(index.Name, " ", index.Position.Line, index.Position.Column, index.NullsNotDistinct))
	}
	want := []string{
		"id bigserial true <nil> true", "ref uuid false gen_random_uuid() true", "state character varying true 'new' false",
		"t_pkey 2 3 false", "t_ref_state_key 5 3 true", "t_state_idx 8 3 false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzReplay(f *testing.F) { fuzzMigration(f, ".sql") }
func FuzzFizz(f *testing.F)   { fuzzMigration(f, ".fizz") }

func fuzzMigration(f *testing.F, extension string) {
	archives, _ := filepath.Glob(filepath.Join("testdata", "sql", "*.txtar"))
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			if filepath.Ext(file.Name) == extension {
				f.Add(string(file.Data))
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		b := &builder{}
		b.replay([]migration{parseMigration("1"+extension, text)})
		b.placeStrays()
		s := b.schema()
		describeAll(s)
		for _, u := range s.Unanalysed() {
			if u.Line < 1 || u.Line > strings.Count(text, "\n")+2 {
				t.Errorf("%v is outside the file", u)
			}
		}
	})
}

func BenchmarkBuild(b *testing.B) {
	var archive strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&archive, `-- migrations/%[1]d_step.up.sql --
create table t%[1]d (id bigserial primary key, owner uuid not null references users (id), ref text not null,
  amount numeric(18, 2) not null check (amount >= 0), state text default 'new', at timestamptz not null default now());
create unique index t%[1]d_ref on t%[1]d (owner, lower(ref)) where state <> 'void';
alter table t%[2]d add column note%[1]d text;
drop index if exists t%[2]d_ref;
insert into t%[1]d (ref) values ('a'), ('b');
`, i, i/2)
	}
	root := unpack(b, archive.String())
	for b.Loop() {
		if got := len(buildFiles(root).Tables()); got != 2000 {
			b.Fatalf("got %d tables", got)
		}
	}
}
