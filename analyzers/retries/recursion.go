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

// recursionsAround returns the ways in which the functions that lead to the call start over after it.
func (in *inspector) recursionsAround(run *model.Run, call *flow.Event) []repetition {
	var found []repetition
	for at := call.Place; at.Frame != nil; at = at.Frame.Caller {
		for _, steps := range in.cycles.of(at.Frame.Func.SSA) {
			if steps[0] != at.Site {
				found = append(found, recursion(run, call, at.Frame, steps))
			}
		}
	}
	return found
}

// recursion returns the repetition that the frame makes by the cycle. Its place is the step that a failure decides.
func recursion(run *model.Run, call *flow.Event, frame *flow.Frame, steps cycle) repetition {
	// Callers that are on the cycle run again too.
	turn := frame
	for slices.Contains(steps, turn.Caller.Site) && turn.Caller.Frame.Func != frame.Func {
		turn = turn.Caller.Frame
	}
	r := repetition{
		at:       flow.Place{Frame: frame, Site: steps[0]},
		again:    pathTo(run, frame, cond.True, steps[0].Block()),
		begin:    turn.Begin,
		contains: func(p flow.Place) bool { return p.Frame != nil && p.Frame.Within(turn) },
		counted:  slices.ContainsFunc(steps, func(step ssa.Instruction) bool { return followsCount(step.Block()) }),
	}
	for _, step := range steps[1:] {
		callee := branchingFrame(run, frame, steps[0], step.Parent())
		if callee == nil && step.Parent().Parent() != nil {
			continue // a function literal that runs later, out of the trace's sight
		}
		if callee != nil && !r.retries(run, call) {
			r.at = flow.Place{Frame: callee, Site: step}
		}
		r.again = pathTo(run, callee, r.again, step.Block())
	}
	return r
}

// branchingFrame returns the first call of fn that made a test below the frame's call at site, or nil.
func branchingFrame(run *model.Run, frame *flow.Frame, site ssa.Instruction, fn *ssa.Function) *flow.Frame {
	for _, branch := range run.Branches {
		if branch.Frame.Func.SSA != fn {
			continue
		}
		for at := branch.Frame.Caller; at.Frame != nil; at = at.Frame.Caller {
			if at.Frame == frame && at.Site == site {
				return branch.Frame
			}
		}
	}
	return nil
}

// pathTo returns where a call, made on entry, is known to reach the block, by the tests that its frame made.
// The frame is nil for a call that made none in the trace.
func pathTo(run *model.Run, frame *flow.Frame, entry cond.Cond, block *ssa.BasicBlock) cond.Cond {
	done := map[*ssa.BasicBlock]cond.Cond{block.Parent().Blocks[0]: entry}
	made := map[ssa.Instruction]flow.Branch{}
	for _, b := range slices.Backward(run.Branches) {
		if b.Frame == frame {
			made[b.Site] = b
		}
	}
	var reach func(*ssa.BasicBlock) cond.Cond
	edge := func(from, to *ssa.BasicBlock) cond.Cond {
		test := testAt(from)
		switch branch, known := made[test]; {
		case known && from.Succs[0] == to:
			return branch.Test
		case known:
			return run.And(branch.Path, branch.Test.Not())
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
