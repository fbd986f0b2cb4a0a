package schema

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/sqltext"
)

// history is the migrations that one tool runs on one database, in its order.
type history struct {
	dir        string
	dialect    Dialect
	migrations []migration
}

var (
	// numbered matches the name of a migration, or of the folder that holds one.
	numbered = regexp.MustCompile(`^(?i:v|migration_?|migrate_?|m|_)?\d`)
	digits   = regexp.MustCompile(`\d+`)
	// flywayVersion is cut from the description so that V1__b sorts before V1.1__a.
	flywayVersion = regexp.MustCompile(`^[Vv]\d[\d._]*?__`)
)

// historyDir returns the folder whose migrations run together with file. Some tools give each its own folder.
func historyDir(file string) string {
	dir := filepath.Dir(file)
	if numbered.MatchString(filepath.Base(dir)) && filepath.Ext(file) != ".go" {
		return filepath.Dir(dir)
	}
	return dir
}

func isNumbered(file string) bool {
	return numbered.MatchString(filepath.Base(file)) || historyDir(file) != filepath.Dir(file)
}

// runOrder gives a key that sorts the files of one history: a base schema, then by number, then Flyway's repeatables.
func runOrder(file string) string {
	name := strings.TrimPrefix(file, historyDir(file)+string(filepath.Separator))
	rank := "0"
	if isNumbered(file) {
		rank = "1"
	} else if strings.HasPrefix(name, "R__") {
		rank = "2"
	}
	if version := flywayVersion.FindString(name); version != "" {
		name = strings.ReplaceAll(strings.TrimSuffix(version, "__"), "_", ".") + " " + name[len(version):]
	}
	return rank + digits.ReplaceAllStringFunc(name, func(number string) string {
		return strings.Repeat("0", max(0, 24-len(number))) + number
	})
}

// histories groups migrations by folder and dialect.
func histories(migrations []migration) []history {
	byDir := map[string][]migration{}
	order := map[string]string{}
	for _, m := range migrations {
		if !isNumbered(m.file) {
			m.dropTeardown()
		}
		order[m.file] = runOrder(m.file)
		byDir[historyDir(m.file)] = append(byDir[historyDir(m.file)], m)
	}
	var all []history
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		group := supported(byDir[dir])
		slices.SortStableFunc(group, func(a, b migration) int { return strings.Compare(order[a.file], order[b.file]) })
		all = append(all, splitByDialect(dir, group)...)
	}
	return all
}

func (h history) isPortable() bool {
	return slices.ContainsFunc(h.migrations, func(m migration) bool { return m.portable })
}

func totalSpelling(group []migration) (total sqltext.Spelling) {
	for _, m := range group {
		total = total.Plus(m.spelling)
	}
	return total
}

// supported leaves out what is written for another kind of database, and beside it what may be.
func supported(group []migration) []migration {
	foreign := func(m migration) bool {
		return m.spelling.Other > 0 && m.spelling.Other >= m.spelling.PostgreSQL+m.spelling.MySQL+m.spelling.SQLite
	}
	isSQL := func(m migration) bool { return filepath.Ext(m.file) != ".go" }
	mostlyForeign := foreign(migration{spelling: totalSpelling(group)})
	return slices.DeleteFunc(group, func(m migration) bool {
		return foreign(m) || mostlyForeign && isSQL(m) && spelledDialect(m.spelling) == ""
	})
}

// splitByDialect makes a history for each dialect that the names of the files tell apart, as pop's do. A file for
// no dialect runs in each, unless one for that dialect has its number.
func splitByDialect(dir string, group []migration) []history {
	own := map[Dialect]map[string]bool{}
	named := make([]Dialect, len(group))
	version := func(m migration) string { return digits.FindString(filepath.Base(m.file)) }
	fizz := slices.ContainsFunc(group, func(m migration) bool { return m.isFizz() })
	for i, m := range group {
		name := filepath.Base(m.file)
		if fizz { // pop takes the dialect from after the first dot
			_, name, _ = strings.Cut(name, ".")
		}
		if named[i] = namedDialect(name); named[i] != "" {
			if own[named[i]] == nil {
				own[named[i]] = map[string]bool{}
			}
			own[named[i]][version(m)] = true
		}
	}
	if len(own) == 0 || len(own) == 1 && !fizz {
		return []history{{dir, spelledDialect(totalSpelling(group)), group}}
	}
	if fizz && own[PostgreSQL] == nil && slices.Contains(named, "") {
		own[""] = nil // Fizz also runs on the databases that no file names
	}
	var all []history
	for _, dialect := range slices.SortedFunc(maps.Keys(own), cmp.Compare) {
		h := history{dir: dir, dialect: dialect}
		for i, m := range group {
			if named[i] == dialect || named[i] == "" && (version(m) == "" || !own[dialect][version(m)]) {
				h.migrations = append(h.migrations, m)
			}
		}
		if dialect != cockroachDB || own[PostgreSQL] == nil {
			all = append(all, h)
		}
	}
	return all
}
