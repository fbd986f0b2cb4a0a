package schema

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/sqltext"
)

var (
	// freshFunction matches the functions whose value differs for each row.
	freshFunction = regexp.MustCompile(`uuid|ulid|random|nextval|rowid|nanoid|ksuid|snowflake|^(rand|newid|xid|now|clock_timestamp)$`)
	// foldingCollation matches the names that MySQL, SQLite and PostgreSQL's manual give to such collations.
	foldingCollation = regexp.MustCompile(`_ci$|^nocase$|case_?insensitive|ks-level[12]`)
)

// finish returns the table that the draft has become.
func (t *draft) finish(dialect Dialect) *Table {
	table := &Table{Name: displayName(t.name), Position: t.at, Dialect: dialect, Uncertain: t.uncertain, Pruned: t.pruned}
	for _, c := range t.columns {
		table.Columns = append(table.Columns, Column{
			Name: c.Name, Type: displayName(c.Type), NotNull: c.NotNull || isSerial(c.Type), Default: c.Default, Generated: isGenerated(c),
		})
		if c.Unsigned {
			table.Checks = append(table.Checks, sqltext.Apply(">=", columnExpr(c.Name), &sqltext.Expr{Kind: sqltext.Number, Name: "0"}))
		}
	}
	for _, c := range t.checks {
		table.Checks = append(table.Checks, c.conjuncts...)
	}
	for _, key := range t.indexes {
		index := Index{
			Name: key.Name, Position: key.at, Unique: key.Unique, Primary: key.Primary, Where: key.Where, NullsNotDistinct: key.NullsNotDistinct,
		}
		for _, part := range key.Parts {
			index.Parts = append(index.Parts, t.part(part, dialect))
			if column := table.Column(part.Expr.Name); column != nil && key.Primary {
				isRowID := dialect == SQLite && column.Type == "integer" && len(key.Parts) == 1
				column.NotNull, column.Generated = true, column.Generated || isRowID
			}
		}
		table.Indexes = append(table.Indexes, index)
	}
	return table
}

// displayName writes what is known only at run time as a star.
func displayName(name string) string { return strings.ReplaceAll(name, sqltext.Hole, "*") }

func columnExpr(name string) *sqltext.Expr { return &sqltext.Expr{Kind: sqltext.Column, Name: name} }

func isSerial(columnType string) bool { return strings.Contains(columnType, "serial") }

func isGenerated(c sqltext.ColumnDefinition) bool {
	generated := c.Identity || isSerial(c.Type)
	c.Default.Walk(func(e *sqltext.Expr) {
		generated = generated || e.Kind == sqltext.Func && freshFunction.MatchString(e.Name)
	})
	return generated
}

func (t *draft) part(key sqltext.KeyPart, dialect Dialect) Part {
	e := key.Expr
	if column := t.column(e.Name); e.Kind == sqltext.Column && column != nil && column.Computed.FirstColumn() != "" {
		e = column.Computed
	}
	part := Part{Column: e.FirstColumn()}
	e.Walk(func(inner *sqltext.Expr) {
		folds := inner.Kind == sqltext.Func && (inner.Name == "lower" || inner.Name == "upper")
		part.Folded = part.Folded || folds
		part.Computed = part.Computed || !folds && inner.Kind != sqltext.Column
	})
	collation := key.Collation
	if column := t.column(part.Column); column != nil {
		collation = cmp.Or(collation, column.Collation)
		if isText := strings.Contains(column.Type, "char") || strings.HasSuffix(column.Type, "text"); isText && dialect == MySQL {
			collation = cmp.Or(collation, t.collation, "utf8mb4_0900_ai_ci")
		}
		part.Folded = part.Folded || column.Type == "citext"
	}
	part.Folded = part.Folded || collation != "" && foldingCollation.MatchString(collation)
	return part
}

// sameKeys reports whether two definitions of a table have unique keys on the same columns. It passes over what
// dialects must say differently: letter case, and the predicate of a partial index.
func sameKeys(a, b *Table) bool {
	keys := func(t *Table) []string {
		var all []string
		for _, index := range t.Indexes {
			if !index.Unique {
				continue
			}
			var columns []string
			for _, part := range index.Parts {
				columns = append(columns, part.Column)
			}
			slices.Sort(columns)
			all = append(all, fmt.Sprint(columns))
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	return slices.Equal(keys(a), keys(b))
}
