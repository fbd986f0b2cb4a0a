package flow

import (
	"go/constant"
	"go/token"
	"go/types"

	"github.com/idemlint/idemlint/internal/cond"
)

// Relation is what an atom says of its operands.
type Relation uint8

// The relations.
const (
	Arbitrary Relation = iota // nothing: a choice between implementations, say
	Failure                   // the access Event fails
	Miss                      // the access Event finds nothing, or loses
	IsTrue                    // Left holds
	Equals                    // Left == Right
	Below                     // Left < Right
	Ready                     // the channel Left is chosen by a select
)

// Atom is the meaning of one variable in the conditions.
type Atom struct {
	Relation    Relation
	Left, Right *Value
	Event       *Event
	Cond        cond.Cond // the variable, as a formula
	Place       Place     // where it was first tested
}

// Origin returns where the operands come from.
func (a *Atom) Origin() Origin {
	var origin Origin
	for _, v := range []*Value{a.Left, a.Right} {
		if v != nil {
			origin |= v.Origin
		}
	}
	return origin
}

func (m *Machine) newVar(meaning Atom) cond.Cond {
	meaning.Cond, meaning.Place = m.NewVar(), m.Here()
	m.atoms = append(m.atoms, meaning)
	return meaning.Cond
}

// Holds returns where the Boolean v is true.
func (m *Machine) Holds(v *Value) cond.Cond {
	if v.Kind == Bool {
		return m.recallIf(m.isStale(v), v.When)
	}
	return m.Where(m.Narrow(v), func(v *Value, ask func(*Value) cond.Cond) cond.Cond {
		switch v.Kind {
		case Bool:
			return v.When
		case Boxed:
			return ask(v.Args[0])
		case Nil:
			return cond.False
		}
		return m.atom(IsTrue, v, nil)
	})
}

// IsNil returns where v is nil.
func (m *Machine) IsNil(v *Value) cond.Cond {
	switch v.Kind {
	case Nil:
		return cond.True
	case Choice:
		if m.isStale(v) {
			return m.Where(v, func(v *Value, _ func(*Value) cond.Cond) cond.Cond { return m.IsNil(v) })
		}
		isNil := v.isNil - 1
		if v.isNil == 0 && !m.untangle(v, maxNilWork, func() { isNil = m.choiceIsNil(v) }) {
			return m.atom(Equals, v, NilValue)
		}
		return isNil
	case Rows:
		return v.Event.Missed
	case Symbol, Field, Result, Column:
		if !v.NonZero {
			return m.atom(Equals, v, NilValue)
		}
	}
	return cond.False
}

func (m *Machine) choiceIsNil(v *Value) cond.Cond {
	if v.Kind != Choice {
		return m.IsNil(v)
	}
	if v.isNil == 0 {
		defer m.fanOut()()
		v.isNil = m.If(v.When, m.choiceIsNil(v.Args[0]), m.choiceIsNil(v.Args[1])) + 1
	}
	return v.isNil - 1
}

// IsEmpty returns where v is its type's zero value.
func (m *Machine) IsEmpty(v *Value, t types.Type) cond.Cond {
	switch zero := ZeroOf(t); {
	case v.IsConstant():
		return cond.Of(v.IsZero())
	case zero.Kind == Zero:
		return m.Where(v, func(v *Value, _ func(*Value) cond.Cond) cond.Cond { return cond.Of(v.Kind == Zero) })
	default:
		return m.Equal(v, zero)
	}
}

const maxCompared = 8

// pairwise applies test to each pair of things that a and b may be.
func (m *Machine) pairwise(a, b *Value, test func(a, b *Value) cond.Cond) cond.Cond {
	if a.Kind != Choice && b.Kind != Choice {
		return test(a, b)
	}
	if a.Kind == Choice && b.Kind == Choice && a.height+b.height > maxCompared {
		return m.newVar(Atom{Relation: Equals, Left: a, Right: b})
	}
	return m.Where(a, func(a *Value, _ func(*Value) cond.Cond) cond.Cond {
		return m.Where(b, func(b *Value, _ func(*Value) cond.Cond) cond.Cond { return test(a, b) })
	})
}

// Equal returns where a == b.
func (m *Machine) Equal(a, b *Value) cond.Cond {
	switch a, b = m.Narrow(a), m.Narrow(b); {
	case a.ID == b.ID:
		return cond.True
	case b.Kind == Nil:
		return m.IsNil(a)
	case a.Kind == Nil:
		return m.IsNil(b)
	}
	return m.pairwise(a, b, func(x, y *Value) cond.Cond {
		if isNothingFound(a, x) && y.isGiven() || isNothingFound(b, y) && x.isGiven() {
			return cond.False
		}
		return m.equal(x, y)
	})
}

// isNothingFound reports whether alt is the empty value that v has when its row or key is not there.
// Code that compares v with a request's value means that to match nothing.
func isNothingFound(v, alt *Value) bool { return v.Kind == Choice && v.Has(FromRow) && alt.IsZero() }

func (v *Value) isGiven() bool { return v.Has(FromRequest) && !v.IsConstant() }

func (m *Machine) equal(a, b *Value) cond.Cond {
	if a.IsConstant() && !b.IsConstant() || a.IsConstant() == b.IsConstant() && a.ID > b.ID {
		a, b = b, a
	}
	switch {
	case a.ID == b.ID:
		return cond.True
	case a.Kind == Nil || b.Kind == Nil:
		return m.And(m.IsNil(a), m.IsNil(b))
	case a.Kind == Boxed && b.Kind == Boxed && !types.Identical(a.Type, b.Type):
		return cond.False
	case a.Kind == Error || b.Kind == Error:
		return m.sameError(a, b)
	case a.Kind == Boxed || b.Kind == Boxed:
		return m.Equal(a.Unboxed(), b.Unboxed())
	case a.Kind == Bool || b.Kind == Bool:
		return m.If(m.Holds(a), m.Holds(b), m.Holds(b).Not())
	case a.Kind == Const && b.Kind == Const, a.Kind == Pointer && b.Kind == Pointer:
		return cond.False
	case b.IsZero() && (a.NonZero || a.Kind == Fresh || a.Kind == Row || a.Kind == Text):
		return cond.False
	case b.IsZero() && a.Kind == Result && a.Name == "len" && a.Args[0].Type != nil && isBasic(a.Args[0].Type, types.IsString):
		return m.equal(a.Args[0], noText)
	case a.Kind == Text && b.Kind == Const:
		return m.Mentions(a, b.Name)
	}
	return m.atom(Equals, a, b)
}

// Less returns where a < b.
func (m *Machine) Less(a, b *Value) cond.Cond { return m.pairwise(m.Narrow(a), m.Narrow(b), m.less) }

func (m *Machine) less(a, b *Value) cond.Cond {
	if a.Kind == Const && b.Kind == Const && (a.Const.Kind() == constant.String) == (b.Const.Kind() == constant.String) {
		return cond.Of(constant.Compare(a.Const, token.LSS, b.Const))
	}
	// A length or a count is above zero exactly when it is not zero.
	if n, ok := a.Int(); ok && n <= 0 && b.isCount() {
		return m.Or(cond.Of(n < 0), m.equal(b, zeroInt).Not())
	}
	if n, ok := b.Int(); ok && n <= 1 && a.isCount() {
		return m.And(cond.Of(n == 1), m.equal(a, zeroInt))
	}
	return m.atom(Below, a, b)
}

func (v *Value) isCount() bool {
	return v.NonZero && v.Kind != Const || v.Kind == Result && v.Name == "len"
}

func (m *Machine) binary(op token.Token, a, b *Value, t types.Type) *Value {
	switch op {
	case token.EQL:
		return m.dated(Truth(m.Equal(a, b)))
	case token.NEQ:
		return m.dated(Truth(m.Equal(a, b).Not()))
	case token.LSS:
		return m.dated(Truth(m.Less(a, b)))
	case token.GTR:
		return m.dated(Truth(m.Less(b, a)))
	case token.LEQ:
		return m.dated(Truth(m.Less(b, a).Not()))
	case token.GEQ:
		return m.dated(Truth(m.Less(a, b).Not()))
	}
	if isBasic(t, types.IsString) {
		return m.Join(a, b)
	}
	return m.Arithmetic(op, a, b)
}

// Arithmetic returns a op b.
func (m *Machine) Arithmetic(op token.Token, a, b *Value) *Value {
	a, b = m.Narrow(a), m.Narrow(b)
	x, knownX := a.Int()
	y, knownY := b.Int()
	switch {
	case knownY && a.Kind == Choice && a.height <= maxContentChoices:
		return m.Each(a, func(a *Value) *Value { return m.Arithmetic(op, a, b) })
	case !knownX || !knownY:
	case op == token.QUO && y != 0:
		return Int(x / y)
	case op == token.ADD || op == token.SUB || op == token.MUL || op == token.AND || op == token.OR:
		return Constant(constant.BinaryOp(a.Const, op, b.Const), a.Type)
	}
	return Term(Binary, op.String(), a, b)
}
