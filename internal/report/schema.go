package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/idemlint/idemlint/internal/schema"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// Schema prints tables and their keys, each with the place that defines it, relative to dir.
func Schema(w io.Writer, dir string, tables []*schema.Table) error {
	var rows strings.Builder
	for i, table := range tables {
		if i > 0 {
			rows.WriteString("\n")
		}
		title := table.Name
		if table.Dialect != "" {
			title += " (" + string(table.Dialect) + ")"
		}
		fmt.Fprintf(&rows, "%s\t%s\n", oneLine(title), oneLine(Line(table.Position, dir)))
		keys := 0
		for _, index := range table.Indexes {
			if index.Unique || index.Primary {
				keys++
				fmt.Fprintf(&rows, "  %s\t%s\n", oneLine(describeKey(index)), oneLine(Line(index.Position, dir)))
			}
		}
		switch {
		case table.Uncertain:
			rows.WriteString("  a statement about this table was not understood: it may have other keys\n")
		case keys == 0:
			rows.WriteString("  no unique key\n")
		}
	}
	return writeColumns(w, rows.String())
}

func describeKey(index schema.Index) string {
	kind := "unique " + index.Name
	if index.Primary {
		kind = "primary key"
	}
	text := kind + " (" + strings.Join(mapped(index.Parts, describePart), ", ") + ")"
	if index.NullsNotDistinct {
		text += " nulls not distinct"
	}
	if len(index.Where) > 0 {
		text += " where " + sqltext.Conjunction(index.Where)
	}
	return text
}

func describePart(part schema.Part) string {
	switch {
	case part.Folded:
		return part.Column + " ignoring case"
	case part.Computed:
		return "an expression of " + part.Column
	}
	return part.Column
}
