package load

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/mend"
)

// unknownUses finds where a package uses something which a dependency left without a type. The type checker lets that
// pass in silence, and the SSA builder panics on it.
func (c *checker) unknownUses(u *unit) ([]mend.Fault, error) {
	var inexact, fakedC bool
	for _, export := range c.exports {
		inexact = inexact || export.Inexact
		fakedC = fakedC || export.FakedC
	}
	if !inexact && !fakedC {
		return nil, nil
	}
	var faults []mend.Fault
	for _, use := range c.withoutTypes(u.info) {
		faults = append(faults, mend.Fault{Pos: use.Pos(),
			Cause: "the type of " + types.ExprString(use) + " is not known, because the package that declares it does not type-check"})
	}
	if len(faults) > 0 && fakedC && c.mode == fakeC {
		return nil, errNeedsC
	}
	return faults, nil
}

// withoutTypes returns the expressions in the order of the source, and strikes them from info.
func (c *checker) withoutTypes(info *types.Info) (found []ast.Expr) {
	unknown := map[*ast.Ident]bool{}
	for use, object := range info.Uses {
		if isForeign(object) && c.isUnknown(object) {
			found, unknown[use] = append(found, use), true
		}
	}
	for expr, typed := range info.Types {
		selector, _ := expr.(*ast.SelectorExpr)
		if selector != nil && unknown[selector.Sel] || !typed.IsBuiltin() && typed.Type.Underlying() == types.Typ[types.Invalid] {
			found = append(found, expr)
			delete(info.Types, expr)
		}
	}
	slices.SortFunc(found, func(a, b ast.Expr) int { return int(cmp.Or(a.Pos()-b.Pos(), a.End()-b.End())) })
	return found
}

// isForeign reports whether a dependency declares the object: only those have a package and no position.
func isForeign(object types.Object) bool {
	_, builtin := object.(*types.Builtin)
	return !builtin && object.Pkg() != nil && !object.Pos().IsValid()
}

// lacksType reports whether a dependency's object has no type, or a constant no value.
func (c *checker) lacksType(object types.Object) bool {
	if _, ok := object.(*types.Const); ok {
		from := c.exports[object.Pkg().Path()]
		return from != nil && slices.Contains(from.Valueless, object.Name())
	}
	invalid := types.Typ[types.Invalid]
	return object.Type().Underlying() == invalid || strings.Contains(object.Type().String(), invalid.Name())
}
