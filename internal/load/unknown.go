package load

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// refuseUnknownTypes faults a package that uses something which a dependency left without a type. The type checker
// lets that pass in silence, and the SSA builder panics on it.
func (c *checker) refuseUnknownTypes(u *unit) error {
	var inexact, fakedC bool
	for _, export := range c.exports {
		inexact = inexact || export.Inexact
		fakedC = fakedC || export.FakedC
	}
	if u.fault != nil || !inexact && !fakedC {
		return nil
	}
	use := c.firstUnknown(u.info)
	switch {
	case use == nil:
	case fakedC && c.mode == fakeC:
		return errNeedsC
	default:
		u.fault = u.faultAt(c.prog.Fset.PositionFor(use.Pos(), u.usesCgo),
			"the type of "+types.ExprString(use)+" is not known, because the package that declares it does not type-check")
	}
	return nil
}

func (c *checker) firstUnknown(info *types.Info) (first ast.Expr) {
	note := func(expr ast.Expr) {
		if first == nil || expr.Pos() < first.Pos() || expr.Pos() == first.Pos() && expr.End() < first.End() {
			first = expr
		}
	}
	verdicts := map[types.Object]bool{}
	for use, object := range info.Uses {
		if _, ok := verdicts[object]; !ok {
			verdicts[object] = c.isUnknown(object)
		}
		if verdicts[object] {
			note(use)
		}
	}
	for expr, typed := range info.Types {
		if !typed.IsBuiltin() && typed.Type.Underlying() == types.Typ[types.Invalid] {
			note(expr)
		}
	}
	return first
}

func (c *checker) isUnknown(object types.Object) bool {
	if _, builtin := object.(*types.Builtin); builtin || object.Pkg() == nil || object.Pos().IsValid() {
		return false // only a dependency's objects have no position
	}
	if _, ok := object.(*types.Const); ok {
		from := c.exports[object.Pkg().Path()]
		return from != nil && slices.Contains(from.Valueless, object.Name())
	}
	invalid := types.Typ[types.Invalid]
	return object.Type().Underlying() == invalid || strings.Contains(object.Type().String(), invalid.Name())
}
