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
		text += " where " + strings.Join(mapped(index.Where, describeExpr), " and ")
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

func describeExpr(expr *sqltext.Expr) string {
	args := mapped(expr.Args, describeExpr)
	switch expr.Kind {
	case sqltext.Column, sqltext.Number, sqltext.Boolean:
		return expr.Name
	case sqltext.String:
		return "'" + strings.ReplaceAll(expr.Name, "'", "''") + "'"
	case sqltext.Null:
		return "null"
	case sqltext.Func:
		return expr.Name + "(" + strings.Join(args, ", ") + ")"
	case sqltext.Operator:
		return describeOperator(expr.Name, args)
	default:
		return "…"
	}
}

func describeOperator(name string, args []string) string {
	switch {
	case len(args) == 1 && strings.HasPrefix(name, "is "):
		return args[0] + " " + name
	case len(args) == 1:
		return name + " " + args[0]
	case len(args) > 1 && (name == "in" || name == "not in"):
		return args[0] + " " + name + " (" + strings.Join(args[1:], ", ") + ")"
	case name == "or":
		return "(" + strings.Join(args, " or ") + ")"
	}
	return strings.Join(args, " "+name+" ")
}
