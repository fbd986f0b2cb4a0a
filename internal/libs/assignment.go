package libs

import (
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

func (b binding) assignments(sets []sqltext.Assignment) {
	for _, set := range sets {
		b.assign(set.Column, set.Expr)
	}
}

func (b binding) assign(column string, e *sqltext.Expr) {
	if e.Kind == sqltext.Default {
		return
	}
	assignBranch := func(branch *sqltext.Expr) {
		if name, _ := b.column(branch); name != columnName(column) || branch.Table == "excluded" {
			b.assign(column, branch)
		}
	}
	if b.switched(e, assignBranch) {
		return
	}
	// COALESCE($1, column) leaves the column alone when it is given NULL.
	if e.Kind == sqltext.Func && e.Name == "coalesce" && len(e.Args) == 2 && e.Args[1].Name == columnName(column) {
		if v := b.stored(b.value(e.Args[0])); v.Kind != flow.Nil {
			b.set(column, v, 0)
		}
		return
	}
	if delta, sign := relative(columnName(column), e); sign != 0 {
		b.set(column, b.value(delta), sign)
	} else {
		b.set(column, b.value(e), 0)
	}
}

// signs holds the operators and the builders' methods that add to a column or take from it.
var signs = map[string]int{
	"+": +1, "Add": +1, "Incr": +1, "IncrBy": +1, "$inc": +1, "$push": +1,
	"-": -1, "Decr": -1, "DecrBy": -1,
}

// relative returns what e adds to or takes from the column's own value.
func relative(column string, e *sqltext.Expr) (delta *sqltext.Expr, sign int) {
	isOwn := func(e *sqltext.Expr) bool {
		if e.Kind == sqltext.Func && Set("coalesce ifnull").Has(e.Name) && len(e.Args) > 0 {
			e = e.Args[0]
		}
		return e.Kind == sqltext.Column && e.Name == column && e.Table != "excluded"
	}
	switch {
	case e.Kind == sqltext.Func && Set("greatest least").Has(e.Name):
		for _, arg := range e.Args {
			if delta, sign = relative(column, arg); sign != 0 {
				break
			}
		}
	case e.Kind != sqltext.Operator || len(e.Args) != 2 || e.Name != "+" && e.Name != "-":
	case isOwn(e.Args[0]):
		return e.Args[1], signs[e.Name]
	case isOwn(e.Args[1]) && e.Name == "+":
		return e.Args[0], +1
	default:
		return relative(column, e.Args[0])
	}
	return delta, sign
}
