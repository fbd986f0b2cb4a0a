package libs

import (
	"go/constant"
	"go/token"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// binding gives the placeholders of a piece of SQL their values.
type binding struct {
	*query
	args  []*flow.Value
	known int // how many of args are surely in their places
}

// namedArgument is the call that pairs a name with a value, as sql.Named does.
const namedArgument = "Named"

func (b binding) parameter(e *sqltext.Expr) *flow.Value {
	if e.Name == "" {
		if e.Index < b.known {
			return b.args[e.Index]
		}
		return b.Unknown(nil, 0)
	}
	found := b.Unknown(nil, 0)
	for _, arg := range b.args {
		inner := arg.Unboxed()
		if inner.Kind == flow.Result && inner.Name == namedArgument && textOf(first(inner.Args)) == e.Name {
			return nth(inner.Args, 1)
		}
		if isMap(arg) {
			for _, entry := range b.Entries(arg) {
				if strings.EqualFold(textOf(entry.Key), e.Name) {
					return entry.Value
				}
			}
		} else if r := b.recordOf(arg); !b.isBlank(r) {
			for _, field := range r.Fields {
				if field.Column == strings.ToLower(e.Name) {
					return b.fieldOf(r, field)
				}
			}
		}
	}
	return found
}

func (b binding) value(e *sqltext.Expr) *flow.Value {
	switch e.Kind {
	case sqltext.Param:
		return b.parameter(e)
	case sqltext.String:
		if strings.Contains(e.Name, sqltext.Hole) {
			return b.Unknown(nil, 0)
		}
		return flow.String(e.Name)
	case sqltext.Number:
		kind := token.INT
		if strings.ContainsAny(e.Name, ".eE") {
			kind = token.FLOAT
		}
		return flow.Constant(constant.MakeFromLiteral(e.Name, kind, 0), nil)
	case sqltext.Boolean:
		return flow.Truth(cond.Of(e.Name == "true"))
	case sqltext.Null, sqltext.Default:
		return flow.NilValue
	case sqltext.Column:
		return flow.Term(flow.Symbol, e.Name)
	case sqltext.Func, sqltext.Operator:
		return b.computed(e)
	}
	return b.Unknown(nil, 0)
}

func (b binding) computed(e *sqltext.Expr) *flow.Value {
	switch {
	case Set("now clock_timestamp unixepoch unix_timestamp").Has(e.Name):
		return b.Fresh(flow.FromClock, nil)
	case Set("gen_random_uuid uuid_generate_v4 uuid uuidv7 random nextval").Has(e.Name):
		return b.Fresh(flow.FromRandom, nil)
	case Set("lower upper trim").Has(e.Name) && len(e.Args) == 1:
		return b.value(e.Args[0])
	}
	args := make([]*flow.Value, len(e.Args))
	for i, arg := range e.Args {
		args[i] = b.Content(b.value(arg))
	}
	return flow.Term(flow.Result, e.Name, args...)
}

// column returns the column that e is, perhaps with its case folded. One of another table has that table's name.
func (b binding) column(e *sqltext.Expr) (name string, folded bool) {
	if e.Kind == sqltext.Func && Set("lower upper").Has(e.Name) && len(e.Args) == 1 {
		name, _ = b.column(e.Args[0])
		return name, true
	}
	if e.Kind != sqltext.Column {
		return "", false
	}
	if e.Table != "" && slices.Contains(b.joined, e.Table) && e.Table != b.Table {
		return foreignColumn(e.Table, e.Name), false
	}
	return e.Name, false
}
