package schema

import (
	"slices"
	"strings"
	"unicode"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// cockroachDB tells its migrations from PostgreSQL's. Its tables count as PostgreSQL's.
const cockroachDB Dialect = "cockroachdb"

// preference orders the dialects of a module that supports several.
var preference = []Dialect{PostgreSQL, MySQL, SQLite, MongoDB}

var dialectWords = map[string]Dialect{
	"postgres": PostgreSQL, "postgresql": PostgreSQL, "pg": PostgreSQL, "pgsql": PostgreSQL, "psql": PostgreSQL,
	"cockroach": cockroachDB, "cockroachdb": cockroachDB,
	"mysql": MySQL, "mariadb": MySQL, "tidb": MySQL,
	"sqlite": SQLite, "sqlite3": SQLite,
	"mongo": MongoDB, "mongodb": MongoDB,
}

// drivers holds the starts of import paths.
var drivers = map[Dialect][]string{
	PostgreSQL: {
		"github.com/jackc/pgx", "github.com/lib/pq", "gorm.io/driver/postgres", "github.com/go-pg/pg",
		"github.com/uptrace/bun/dialect/pgdialect", "github.com/uptrace/bun/driver/pgdriver", "github.com/jinzhu/gorm/dialects/postgres",
	},
	MySQL: {"github.com/go-sql-driver/mysql", "gorm.io/driver/mysql", "github.com/uptrace/bun/dialect/mysqldialect", "github.com/jinzhu/gorm/dialects/mysql"},
	SQLite: {
		"github.com/mattn/go-sqlite3", "modernc.org/sqlite", "gorm.io/driver/sqlite", "github.com/glebarez/", "github.com/ncruces/go-sqlite3",
		"github.com/uptrace/bun/dialect/sqlitedialect", "github.com/jinzhu/gorm/dialects/sqlite", "zombiezen.com/go/sqlite", "github.com/tursodatabase/",
	},
	MongoDB: {"go.mongodb.org/mongo-driver/mongo", "go.mongodb.org/mongo-driver/v2/mongo"},
}

// namedDialect returns the last dialect that a path names.
func namedDialect(path string) Dialect {
	words := strings.FieldsFunc(strings.ToLower(path), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, word := range slices.Backward(words) {
		if dialect := dialectWords[word]; dialect != "" {
			return dialect
		}
	}
	return ""
}

func spelledDialect(s sqltext.Spelling) Dialect {
	switch max(s.PostgreSQL, s.MySQL, s.SQLite) {
	case 0:
		return ""
	case s.PostgreSQL:
		return PostgreSQL
	case s.MySQL:
		return MySQL
	}
	return SQLite
}

// driverDialects returns the dialects of the drivers that the module itself imports, in order of preference. Only
// where it imports none do its dependencies' count, since a migration tool may import them all.
func driverDialects(prog *load.Program) []Dialect {
	direct := map[string]bool{}
	for _, pkg := range prog.Packages {
		for _, imported := range pkg.Types.Imports() {
			direct[imported.Path()] = true
		}
	}
	for _, imports := range []map[string]bool{direct, prog.Imported} {
		found := slices.DeleteFunc(slices.Clone(preference), func(d Dialect) bool { return !importsAny(imports, drivers[d]) })
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func importsAny(imports map[string]bool, prefixes []string) bool {
	for path := range imports {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
			return true
		}
	}
	return false
}
