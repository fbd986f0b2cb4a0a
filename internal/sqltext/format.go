package sqltext

import (
	"cmp"
	"strconv"
	"strings"
)

// String spells e as SQL for people to read. Placeholders are numbered from $1, and what is not modelled is "…".
func (e *Expr) String() string {
	switch e.Kind {
	case Column, Star:
		return strings.TrimPrefix(e.Table+"."+cmp.Or(e.Name, "*"), ".")
	case Param:
		if e.Name != "" {
			return ":" + e.Name
		}
		return "$" + strconv.Itoa(e.Index+1)
	case String:
		return quote(e.Name, "'")
	case Number, Boolean:
		return e.Name
	case Null:
		return "null"
	case Default:
		return "default"
	case Func:
		return e.Name + "(" + join(e.Args, ", ") + ")"
	case Operator:
		return e.operation()
	case Exists:
		return "exists (…)"
	case Subquery:
		return "(…)"
	}
	return "…"
}

// Conjunction spells the conjuncts as one condition.
func Conjunction(conjuncts []*Expr) string {
	spelled := make([]string, len(conjuncts))
	for i, conjunct := range conjuncts {
		if spelled[i] = conjunct.String(); conjunct.Kind == Operator && conjunct.Name == "or" {
			spelled[i] = "(" + spelled[i] + ")"
		}
	}
	return strings.Join(spelled, " and ")
}

func (e *Expr) operation() string {
	switch {
	case len(e.Args) > 0 && strings.HasSuffix(e.Name, "in"):
		return join(e.Args[:1], "") + " " + e.Name + " (" + join(e.Args[1:], ", ") + ")"
	case strings.HasPrefix(e.Name, "is "):
		return join(e.Args, "") + " " + e.Name
	case len(e.Args) == 1:
		return e.Name + " " + join(e.Args, "")
	}
	return join(e.Args, " "+e.Name+" ")
}

func join(operands []*Expr, separator string) string {
	spelled := make([]string, len(operands))
	for i, operand := range operands {
		if spelled[i] = operand.String(); operand.Kind == Operator && separator != ", " {
			spelled[i] = "(" + spelled[i] + ")"
		}
	}
	return strings.Join(spelled, separator)
}
