package libs

import (
	"go/types"
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

var (
	errorsPackage    = regexp.MustCompile(`(^|/)(x?errors|errorx|multierr|go-multierror|eris|oops|stacktrace)$`)
	errorConstructor = regexp.MustCompile(`^(New|Err)|Errorf?$`)
)

// errorsRule covers package errors, the libraries that stand in for it, and any library's constructors of errors.
func errorsRule(_ *Library, callee *callgraph.Callee) *Rule {
	sig := callee.Obj.Signature()
	makesError := sig.Results().Len() == 1 && returnsError(callee) && callee.Recv == ""
	if !errorsPackage.MatchString(Unversioned(callee.Pkg)) {
		if makesError && errorConstructor.MatchString(callee.Name) {
			return computes(newError)
		}
		return nil
	}
	switch name := callee.Name; {
	case name == "Is" && sig.Params().Len() == 2:
		return computes(func(c *flow.Call) *flow.Value { return flow.Truth(c.ErrorIs(c.Arg(0), c.Arg(1))) })
	case name == "As" && sig.Params().Len() == 2:
		return computes(errorsAs)
	case name == "AsType":
		return computes(func(c *flow.Call) *flow.Value {
			found, ok := c.ErrorAs(c.Arg(0), c.ResultType(0))
			return flow.Results(found, flow.Truth(ok))
		})
	case !makesError:
		return nil
	case name == "Cause" || name == "Unwrap" || name == "UnwrapAll":
		return computes(func(c *flow.Call) *flow.Value { return unwrap(c.Machine, c.Arg(0), name != "Unwrap") })
	case errorConstructor.MatchString(name):
		return computes(newError)
	}
	return computes(joinErrors)
}

func errorsAs(c *flow.Call) *flow.Value {
	t := pointee(c.Arg(1))
	if t == nil {
		return nil
	}
	found, ok := c.ErrorAs(c.Arg(0), t)
	c.Only(ok, func() { c.Store(c.Arg(1), found) })
	return flow.Truth(ok)
}

func unwrap(m *flow.Machine, err *flow.Value, wholly bool) *flow.Value {
	return m.Throughout(err, func(err *flow.Value, again func(*flow.Value) *flow.Value) *flow.Value {
		if err.Kind != flow.Error || len(err.Args) < 2 {
			return err
		}
		if wholly {
			return again(err.Args[1])
		}
		return err.Args[1]
	})
}

// errorOperands returns the arguments that are errors by their declared type.
func errorOperands(c *flow.Call) []*flow.Value {
	var errs []*flow.Value
	for i := range min(len(c.Args), c.Sig.Params().Len()) {
		if t := c.ArgType(i); flow.IsError(t) {
			errs = append(errs, c.Arg(i))
		} else if slice, ok := t.(*types.Slice); ok && flow.IsError(slice.Elem()) {
			for _, e := range c.Elements(c.Arg(i)) {
				if !e.Always {
					e.Value = c.Choose(e.Path, e.Value, flow.NilValue)
				}
				errs = append(errs, e.Value)
			}
		}
	}
	return errs
}

func newError(c *flow.Call) *flow.Value {
	err := wordError(c)
	onlyWords := errorsPackage.MatchString(Unversioned(c.Callee.Pkg)) || c.Callee.Pkg == "fmt"
	err.Distinct = err.Distinct || !onlyWords || len(c.Args) == 0 || !types.Identical(c.ArgType(0), types.Typ[types.String])
	return err
}

func wordError(c *flow.Call) *flow.Value {
	wrapped := errorOperands(c)
	for i := range min(len(c.Args), c.Sig.Params().Len()) {
		if types.Identical(c.ArgType(i), types.Typ[types.String]) {
			if !strings.HasSuffix(c.Name(), "f") {
				return c.NewError(c.Arg(i), wrapped...)
			}
			text, more := format(c, c.Arg(i), c.Args[len(c.Args)-1])
			return c.NewError(text, append(wrapped, more...)...)
		}
	}
	return c.NewError(flow.String(""), wrapped...)
}

// joinErrors covers Join, Wrap, WithMessage, Mark and their like: nil for nil, and otherwise all of the errors.
func joinErrors(c *flow.Call) *flow.Value {
	errs := errorOperands(c)
	none, texts := cond.True, []*flow.Value{}
	for i, err := range errs {
		if i == 0 || c.Name() != "Mark" {
			none = c.And(none, c.IsNil(err))
		}
		texts = append(texts, flow.ErrorText(err))
	}
	if len(errs) == 0 && !c.Sig.Variadic() {
		return nil
	}
	if message, ok := c.Arg(1).Text(); ok {
		texts = append(texts, flow.String(message))
	}
	return c.Choose(none, flow.NilValue, c.NewError(c.Join(texts...), errs...))
}
