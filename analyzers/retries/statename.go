package retries

import (
	"go/ast"
	"go/constant"
	"go/types"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/memo"
	"github.com/idemlint/idemlint/internal/model"
)

// stateName returns a constant's text, or the name that the code gives to a number.
func stateName(run *model.Run, write *flow.Event, v *flow.Value) string {
	if text, ok := v.Text(); ok {
		return text
	}
	if _, ok := v.Int(); !ok {
		return ""
	}
	if name := typedConstant(v); name != "" {
		return name
	}
	// A plain number is known by the constant that the nearest function on the way to the write uses for it.
	for frame := write.Frame; frame != nil; frame = frame.Caller.Frame {
		if name := usedConstant(run, frame, v); name != "" {
			return name
		}
	}
	return ""
}

// typedConstant returns the name of the constant of v's own named type that has its value, or "".
func typedConstant(v *flow.Value) string {
	if v.Type == nil {
		return ""
	}
	named := callgraph.Named(v.Type)
	if named == nil || named.Obj().Pkg() == nil {
		return ""
	}
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if obj := scope.Lookup(name); types.Identical(obj.Type(), named) && isConstant(obj, v) {
			return name
		}
	}
	return ""
}

func isConstant(obj types.Object, v *flow.Value) bool {
	c, ok := obj.(*types.Const)
	return ok && c.Val().Kind() == constant.Int && c.Val().String() == v.Name
}

var stateConstant = memo.Matcher(`(?i)status|state|fail|pending|paid|succe`)

// usedConstant returns the name of a state that has the value v and that the frame's function mentions, or "".
func usedConstant(run *model.Run, frame *flow.Frame, v *flow.Value) string {
	fn := frame.Func.SSA
	for _, pkg := range run.Model.Program.Packages {
		if pkg.SSA != fn.Pkg || fn.Syntax() == nil {
			continue
		}
		for n := range ast.Preorder(fn.Syntax()) {
			if id, ok := n.(*ast.Ident); ok && isConstant(pkg.Info.Uses[id], v) && stateConstant(id.Name) {
				return id.Name
			}
		}
	}
	return ""
}
