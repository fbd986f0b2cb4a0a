package load

import (
	"context"
	"errors"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"os"
	"strings"
)

// cgoMode says what becomes of a dependency's import of "C".
type cgoMode bool

const (
	// fakeC leaves what comes from C without a type. Few programs notice, and compiling SQLite takes half a minute.
	fakeC    cgoMode = false
	compileC cgoMode = true
)

var errNeedsC = errors.New("the program uses a declaration from C")

// runCgo swaps the files of source packages that import "C" for cgo's output, which is plain Go.
func (s *Sources) runCgo(ctx context.Context, units []*unit) error {
	var paths []string
	for _, u := range units {
		if u.usesCgo {
			paths = append(paths, u.path)
		}
	}
	listings, err := s.toolchain.list(ctx, "-compiled", paths)
	if err != nil {
		return err
	}
	for _, u := range units {
		if listed := listings[u.path]; listed != nil {
			if err := u.useCgoOutput(listed); err != nil {
				u.fault = u.describe(err)
			}
		}
	}
	return nil
}

func (u *unit) useCgoOutput(listed *listing) error {
	if len(listed.CompiledGoFiles) == 0 {
		return errors.New("cgo failed: " + listed.failure())
	}
	original := map[string][]byte{}
	for _, file := range u.files {
		original[file.name] = file.text
	}
	var files []sourceFile
	for _, name := range listed.paths() {
		text, ok := original[name]
		if !ok {
			var err error
			if text, err = os.ReadFile(name); err != nil {
				return err
			}
		}
		files = append(files, sourceFile{name, text})
	}
	u.files = files
	return nil
}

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
	use := firstUnknown(u.info)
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

func firstUnknown(info *types.Info) (first ast.Expr) {
	note := func(expr ast.Expr) {
		if first == nil || expr.Pos() < first.Pos() || expr.Pos() == first.Pos() && expr.End() < first.End() {
			first = expr
		}
	}
	verdicts := map[types.Object]bool{}
	for use, object := range info.Uses {
		if _, ok := verdicts[object]; !ok {
			verdicts[object] = object.Pkg() != nil && object.Pos() == token.NoPos && isUnknown(object)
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

func isUnknown(object types.Object) bool {
	switch object := object.(type) {
	case *types.Builtin:
		return false
	case *types.Const:
		return object.Val().Kind() == constant.Unknown
	}
	invalid := types.Typ[types.Invalid]
	return object.Type().Underlying() == invalid || strings.Contains(object.Type().String(), invalid.Name())
}
