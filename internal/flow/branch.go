package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
)

// Branch is a test that the code made.
type Branch struct {
	Place
	Seq        int // the number of events before it
	Path, Test cond.Cond
}

func (m *Machine) branch(instr *ssa.If) {
	test, path, block := m.Holds(m.get(instr.Cond)), m.Path, instr.Block()
	var then, otherwise cond.Cond
	exactly := func() { then, otherwise = m.And(path, test), m.And(path, test.Not()) }
	if m.Work() > crowdedWork || !m.testsOutcome(instr.Cond) || !m.Within(maxOutcomeWork, exactly) {
		then, otherwise = m.split(test)
	}
	if then != cond.False && otherwise != cond.False {
		m.branches = append(m.branches, Branch{m.Here(), len(m.events), path, then})
		m.NoteUnion(then, otherwise, path)
	}
	m.jump(block, block.Succs[0], then)
	m.jump(block, block.Succs[1], otherwise)
}

const (
	maxOutcomeWork = 4 * maxBranchWork
	// Past crowdedWork, a run's conditions are so large that to add to them leaves the checks unable to finish.
	crowdedWork = logicBudget / 10
)

// testsOutcome reports whether the test is of the error of a call that has just inserted a row. That is worth
// more logic than other tests: to guess it would let a request succeed whose insert was refused.
func (m *Machine) testsOutcome(test ssa.Value) bool {
	comparison, ok := test.(*ssa.BinOp)
	callee := m.ended
	if !ok || callee == nil || callee.Caller.Frame != m.frame || !IsError(comparison.X.Type()) {
		return false
	}
	return slices.ContainsFunc(m.events[callee.Begin:callee.End], func(e *Event) bool {
		return e.Verb == Insert && e.Schema != nil && e.Conflict == Refuse
	})
}
