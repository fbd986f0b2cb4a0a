package flow

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// Trace is what one way into the program does.
type Trace struct {
	*Machine
	Events   []*Event
	Loops    []*Loop
	Branches []Branch
	// HandOvers are the first frames, and those that were entered through a function value, an interface, a loop or
	// generated code, in order.
	HandOvers []*Frame
	Spawns    []Spawn
	Result    *Value
	Returned  cond.Cond
	// Complete says that the run reached its end within its budget.
	Complete bool

	healthy *cond.Rewriter
}

// Entered calls visit for each function that was followed well enough, in no order.
func (t *Trace) Entered(visit func(*callgraph.Func)) {
	for fn := range t.covered {
		visit(fn)
	}
}

// Ask runs questions about the trace, and reports whether they kept within their budget.
func (t *Trace) Ask(questions func()) bool {
	return t.attempt(logicBudget, questions)
}

// Atoms returns the meanings of the variables; the index is the variable.
func (t *Trace) Atoms() []Atom { return t.atoms }

// Healthy returns c for a run in which no store and no network fails.
func (t *Trace) Healthy(c cond.Cond) cond.Cond {
	if t.healthy == nil {
		t.healthy = t.Rewriter(1, func(v cond.Var) cond.Fate {
			if t.atoms[v].Relation == Failure {
				return cond.Clear
			}
			return cond.Keep
		})
	}
	return t.healthy.Apply(c)
}

// Lasts returns where e is reached and is not rolled back.
func (t *Trace) Lasts(e *Event) cond.Cond {
	switch {
	case e.Tx == nil:
		return e.Path
	case e.Tx.End >= 0:
		return t.And(e.Path, e.Tx.Committed)
	}
	// A caller out of sight commits, unless it is given an error.
	kept := e.Tx.Aborted.Not()
	if err := e.Frame.Root().Error(t.Machine); err != nil {
		kept = t.And(kept, t.IsNil(err))
	}
	return t.And(e.Path, kept)
}

// Error returns the error that the call returned, or nil if it has none.
func (f *Frame) Error(m *Machine) *Value {
	if f.Result == nil {
		return nil
	}
	return m.ErrorOf(f.Result, f.Func.SSA.Signature)
}

// Decides reports whether some answer to the tests that pick accepts, from the variable first on, rules c out.
func (t *Trace) Decides(c cond.Cond, first cond.Var, pick func(*Atom) bool) bool {
	return c != cond.False && t.Project(c, first, pick) != cond.True
}

// Project returns what c demands of the tests that pick accepts, from the variable first on.
func (t *Trace) Project(c cond.Cond, first cond.Var, pick func(*Atom) bool) cond.Cond {
	return t.Projector(first, func(v cond.Var) bool { return pick(&t.atoms[v]) }).Apply(c)
}
