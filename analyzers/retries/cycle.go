package retries

import (
	"iter"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
)

// A trace does not follow a function into itself for long, so the ways back are found in the code.

// cycle is the steps by which a function leads back to itself: calls, and function literals being made.
// The first is in that function, and each of the others in the function that the one before leads to.
type cycle []ssa.Instruction

const maxCycleSteps = 6

// cycleIndex remembers each function's cycles. It is safe for concurrent use.
type cycleIndex struct {
	graph *callgraph.Graph
	known sync.Map // *ssa.Function to []cycle
}

// of returns one cycle for each step of fn that starts any.
func (index *cycleIndex) of(fn *ssa.Function) []cycle {
	if known, ok := index.known.Load(fn); ok {
		return known.([]cycle)
	}
	failedWithin := map[*ssa.Function]int{}
	var wayBack func(step ssa.Instruction, left int) cycle
	wayBack = func(step ssa.Instruction, left int) cycle {
		next := index.targetOf(step)
		if next == fn {
			return cycle{step}
		}
		if next == nil || left <= failedWithin[next] || index.graph.Func(next).Reach&callgraph.Acts == 0 {
			return nil
		}
		failedWithin[next] = left
		for later := range instructions(next) {
			if rest := wayBack(later, left-1); rest != nil {
				delete(failedWithin, next)
				return append(cycle{step}, rest...)
			}
		}
		return nil
	}
	var cycles []cycle
	for step := range instructions(fn) {
		if found := wayBack(step, maxCycleSteps-1); found != nil {
			cycles = append(cycles, found)
		}
	}
	index.known.Store(fn, cycles)
	return cycles
}

// targetOf returns the one function that the instruction calls or makes a closure of, or nil.
func (index *cycleIndex) targetOf(instr ssa.Instruction) *ssa.Function {
	switch instr := instr.(type) {
	case *ssa.MakeClosure:
		return instr.Fn.(*ssa.Function)
	case ssa.CallInstruction:
		call := instr.Common()
		if !call.IsInvoke() {
			return call.StaticCallee()
		}
		// A decorator calls another value than itself.
		if targets := index.graph.Targets(call.Value.Type(), call.Method); len(targets) == 1 && !targets[0].Decorates {
			return targets[0].Func
		}
	}
	return nil
}

func instructions(fn *ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}
