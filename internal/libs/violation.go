package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/schema"
)

const anyViolation = `ERROR: pq: duplicate key value violates unique constraint "" (SQLSTATE 23505) unique_violation unique violation already exists; ` +
	"Error 1062 (23000): Duplicate entry ''; Error 1062: Duplicate entry '' for key; Duplicate entry for key; UNIQUE constraint failed: ; " +
	"E11000 duplicate key error; duplicated key not allowed "

// keyViolation is how the drivers word the violation of one key: lib/pq, pgx, MySQL before and since 8.0, and SQLite.
const keyViolation = ` pq: duplicate key value violates unique constraint "{key}" (23505);` +
	` ERROR: duplicate key value violates unique constraint "{key}" (SQLSTATE 23505);` +
	` ' for key '{mysql}'; ' for key '{table}.{mysql}';` +
	` constraint failed: UNIQUE constraint failed: {columns} (2067);`

// violationText returns a text that holds whatever a driver may say when the insert meets a duplicate.
func (l *Library) violationText(insert *flow.Event) string {
	if insert.Schema == nil {
		primary := schema.Index{Name: insert.Table + "_pkey", Primary: true, Unique: true}
		return violationsOf(insert.Table, []schema.Index{primary})
	}
	text, known := l.violations.Load(insert.Schema)
	if !known {
		text, _ = l.violations.LoadOrStore(insert.Schema, violationsOf(insert.Schema.Name, insert.Schema.Indexes))
	}
	return text.(string)
}

func violationsOf(table string, indexes []schema.Index) string {
	var text strings.Builder
	text.WriteString(anyViolation + table)
	table = table[strings.LastIndexByte(table, '.')+1:]
	for _, index := range indexes {
		var columns []string
		for _, part := range index.Parts {
			columns = append(columns, table+"."+part.Column)
			text.WriteString(" UNIQUE constraint failed: " + table + "." + part.Column)
		}
		inMySQL := index.Name
		if index.Primary {
			inMySQL = "PRIMARY"
		}
		names := strings.NewReplacer("{key}", index.Name, "{mysql}", inMySQL, "{table}", table, "{columns}", strings.Join(columns, ", "))
		text.WriteString(names.Replace(keyViolation))
	}
	return text.String()
}
