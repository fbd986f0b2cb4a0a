package retries

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
)

// A trace does not follow a function into itself for long, so such calls are found in its code.

// recursionsAround returns the calls by which the functions that lead to e start over.
func recursionsAround(run *model.Run, e *flow.Event) []repetition {
	var found []repetition
	for frame := e.Frame; frame != nil; frame = frame.Caller.Frame {
		for _, site := range selfCalls(frame.Func.SSA) {
			found = append(found, repetition{
				at:       flow.Place{Frame: frame, Site: site},
				again:    pathTo(run, frame, site.Block()),
				begin:    frame.Begin,
				contains: func(p flow.Place) bool { return p.Frame != nil && p.Frame.Within(frame) },
				counted:  followsCount(site.Block()),
			})
		}
	}
	return found
}

// selfCalls returns fn's calls of itself, and the function literals in it that make one.
func selfCalls(fn *ssa.Function) []ssa.Instruction {
	var in func(body *ssa.Function) []ssa.Instruction
	in = func(body *ssa.Function) (sites []ssa.Instruction) {
		for _, block := range body.Blocks {
			for _, instr := range block.Instrs {
				switch instr := instr.(type) {
				case ssa.CallInstruction:
					if instr.Common().StaticCallee() == fn {
						sites = append(sites, instr)
					}
				case *ssa.MakeClosure:
					if len(in(instr.Fn.(*ssa.Function))) > 0 {
						sites = append(sites, instr)
					}
				}
			}
		}
		return sites
	}
	return in(fn)
}

// pathTo returns where the frame is known to reach the block, by the tests that it made.
func pathTo(run *model.Run, frame *flow.Frame, block *ssa.BasicBlock) cond.Cond {
	done := map[*ssa.BasicBlock]cond.Cond{}
	var reach func(*ssa.BasicBlock) cond.Cond
	edge := func(from, to *ssa.BasicBlock) cond.Cond {
		test := testAt(from)
		at := slices.IndexFunc(run.Branches, func(b flow.Branch) bool { return b.Frame == frame && b.Site == test })
		switch {
		case at >= 0 && from.Succs[0] == to:
			return run.Branches[at].Test
		case at >= 0:
			return run.And(run.Branches[at].Path, run.Branches[at].Test.Not())
		case test == nil || comparesCount(test):
			return reach(from)
		}
		return cond.False
	}
	reach = func(block *ssa.BasicBlock) cond.Cond {
		path, known := done[block]
		if !known {
			path, done[block] = cond.False, cond.False
			for _, before := range block.Preds {
				path = run.Or(path, edge(before, block))
			}
			done[block] = path
		}
		return path
	}
	return reach(block)
}

// testAt returns the test that ends the block, or nil.
func testAt(block *ssa.BasicBlock) *ssa.If {
	test, _ := block.Instrs[len(block.Instrs)-1].(*ssa.If)
	return test
}

// followsCount reports whether every way to the block passes a test of a count.
func followsCount(block *ssa.BasicBlock) bool {
	for block = block.Idom(); block != nil; block = block.Idom() {
		if test := testAt(block); test != nil && comparesCount(test) {
			return true
		}
	}
	return false
}

// comparesCount reports whether the test is of a flag or a number that the function is given or keeps.
func comparesCount(test *ssa.If) bool {
	comparison, ok := test.Cond.(*ssa.BinOp)
	if !ok {
		return isKept(test.Cond)
	}
	basic, ok := comparison.X.Type().Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsNumeric != 0 && (isKept(comparison.X) || isKept(comparison.Y))
}

// isKept reports whether v is a parameter, a part of one, or computed from one.
func isKept(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Parameter, *ssa.Alloc, *ssa.FreeVar:
		return true
	case *ssa.BinOp:
		return isKept(v.X) || isKept(v.Y)
	case *ssa.UnOp:
		return v.Op != token.ARROW && isKept(v.X)
	case *ssa.Convert:
		return isKept(v.X)
	case *ssa.FieldAddr:
		return isKept(v.X)
	case *ssa.Field:
		return isKept(v.X)
	case *ssa.Call:
		_, builtin := v.Call.Value.(*ssa.Builtin)
		return builtin && slices.ContainsFunc(v.Call.Args, isKept)
	}
	return false
}
