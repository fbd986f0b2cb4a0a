package sqltext

import (
	"slices"
	"strings"
)

// Spelling counts the statements that only one kind of database would accept.
type Spelling struct {
	PostgreSQL, MySQL, SQLite int
	Other                     int // ClickHouse, Cassandra, SQL Server or Oracle
}

// Plus returns the counts of both.
func (s Spelling) Plus(other Spelling) Spelling {
	return Spelling{s.PostgreSQL + other.PostgreSQL, s.MySQL + other.MySQL, s.SQLite + other.SQLite, s.Other + other.Other}
}

var (
	postgresWords = words(`serial bigserial smallserial jsonb timestamptz bytea :: concurrently plpgsql extension citext zone
		gen_random_uuid uuid_generate_v4 search_path`)
	mysqlWords  = words("auto_increment innodb myisam utf8mb4 charset longtext mediumtext longblob")
	sqliteWords = words("autoincrement pragma nocase rowid strftime unixepoch")
	otherWords  = words("lowcardinality datetime64 codec keyspace clustering nonclustered uniqueidentifier varchar2 minmax bloom_filter")
)

func (s *Spelling) count(ts tokens) {
	spelled := func(set wordSet) bool {
		for i, t := range ts {
			if previous := ts.at(i - 1); t.in(set) && !previous.is("(") && !previous.is(",") && !previous.is("column") {
				return true
			}
		}
		return false
	}
	action := ts
	mutates := action.accept("alter table") && action.name() != "" && action.accept("update", "delete where") // as ClickHouse does
	isMergeTree := func(t token) bool { return t.kind == wordToken && strings.HasSuffix(t.text, "mergetree") }
	switch {
	case mutates, spelled(otherWords), slices.ContainsFunc(ts, isMergeTree):
		s.Other++
	case spelled(mysqlWords):
		s.MySQL++
	case spelled(sqliteWords):
		s.SQLite++
	case spelled(postgresWords), ts.has(0, "do"):
		s.PostgreSQL++
	}
}
