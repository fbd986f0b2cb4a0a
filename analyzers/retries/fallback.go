package retries

import (
	"go/constant"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

// A fallback is recognised in the code and not in the trace, where a caller that never passes a key leaves no test.

// isFallback reports whether the value is made only in place of a key that was found empty. Where it is mixed
// with the request's own values, what was found empty must be named as a key: it may be a document's number.
func isFallback(made flow.Place, use *flow.Event, mixed bool) bool {
	common := flow.CommonFrame(made.Frame, use.Frame)
	used := use.Place
	for used.Frame != common {
		used = used.Frame.Caller
	}
	for at := made; at.Frame != nil && at.Site != nil; at = at.Frame.Caller {
		if v, ok := at.Site.(ssa.Value); ok && !mixed && isLastResort(v) {
			return true
		}
		block := at.Site.Block()
		for _, before := range block.Preds {
			// A branch that also holds the call may be about anything, such as a charge that has no id yet.
			alone := at.Frame != common || used.Site == nil || !block.Dominates(used.Site.Block())
			switch empty := emptyOn(before, block); {
			case empty == nil:
			case alone && !mixed, isNamedAsKey(empty) && (!mixed || !mixesIn(at)):
				return true
			}
		}
		if at.Frame == common {
			break
		}
	}
	return false
}

// mixesIn reports whether the branch at p builds its key from more than what its call there returns and constants.
func mixesIn(p flow.Place) bool {
	fresh, _ := p.Site.(ssa.Value)
	return slices.ContainsFunc(p.Site.Block().Instrs, func(instr ssa.Instruction) bool {
		switch instr := instr.(type) {
		case *ssa.BinOp:
			_, prefix := instr.X.(*ssa.Const)
			_, suffix := instr.Y.(*ssa.Const)
			return instr.Op == token.ADD && !prefix && !suffix
		case *ssa.Call:
			return slices.ContainsFunc(instr.Call.Args, func(arg ssa.Value) bool {
				_, fixed := arg.(*ssa.Const)
				return !fixed && arg != fresh
			})
		}
		return false
	})
}

// emptyOn returns the text or pointer that is found empty on the edge between two blocks, or nil.
func emptyOn(from, to *ssa.BasicBlock) ssa.Value {
	branch := testAt(from)
	if branch == nil {
		return nil
	}
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok {
		// A look-up that says whether it found anything.
		if found, ok := branch.Cond.(*ssa.Extract); ok && from.Succs[1] == to {
			return found
		}
		return nil
	}
	if flow.IsError(test.X.Type()) || !isEmpty(test.Y) {
		return nil
	}
	emptyIfTrue, emptyIfFalse := test.Op == token.EQL, test.Op == token.NEQ || test.Op == token.GTR
	if emptyIfTrue && from.Succs[0] == to || emptyIfFalse && from.Succs[1] == to {
		return test.X
	}
	return nil
}

func isEmpty(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Const:
		return v.Value == nil || v.Value.ExactString() == `""` || v.Value.ExactString() == "0"
	case *ssa.UnOp:
		global, ok := v.X.(*ssa.Global)
		return ok && global.Name() == "Nil"
	}
	return false
}

// isNamedAsKey reports whether v is a parameter, a field or a header that is named as a key.
func isNamedAsKey(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Parameter:
		return v.Name() == "key" || libs.KeyName(v.Name())
	case *ssa.Const:
		return v.Value != nil && v.Value.Kind() == constant.String && libs.KeyName(constant.StringVal(v.Value))
	case *ssa.UnOp:
		return isNamedAsKey(v.X)
	case *ssa.Call:
		return slices.ContainsFunc(v.Call.Args, isNamedAsKey)
	}
	return libs.KeyName(fieldName(v))
}

// fieldName returns the name of the field that v is or points to, or "".
func fieldName(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.Field:
		return callgraph.StructOf(v.X.Type()).Field(v.Field).Name()
	case *ssa.FieldAddr:
		return callgraph.StructOf(v.X.Type()).Field(v.Field).Name()
	}
	return ""
}

const lastResorts libs.Set = "cmp.Or lo.CoalesceOrEmpty lo.Coalesce lo.FromPtrOr lo.Ternary"

// isLastResort reports whether v, or its text, is handed to a library's choice of the first value that is not empty.
func isLastResort(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		switch user := user.(type) {
		case *ssa.Store:
			element, ok := user.Addr.(*ssa.IndexAddr)
			return ok && element.X != v && element.X.Referrers() != nil && isLastResort(element.X)
		case *ssa.Slice:
			return isLastResort(user)
		case *ssa.Call:
			callee := user.Call.StaticCallee()
			if callee == nil || callee.Object() == nil || callee.Object().Pkg() == nil {
				return false
			}
			name := callee.Object().Name()
			return lastResorts.Has(callee.Object().Pkg().Name()+"."+name) || name == "String" && isLastResort(user)
		}
		return false
	})
}
