package model

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// Run is one way into the program, followed to its end.
type Run struct {
	*race.Study
	Model *Model
	// Operations are those that this run serves.
	Operations []*Judged

	// Sheltered says that every caller of the run's function was holding a lock when it could follow it no further.
	Sheltered bool

	setUp bool
	// gaveUp says that some question took too much logic to answer.
	gaveUp bool
	merges []func()
}

func (m *Model) newRun(r root, seed uint64) *Run {
	machine := m.program.NewMachine(seed)
	machine.SetUp = r.setUp || r.fn != nil && !r.named && r.fn.Reach&callgraph.Registers != 0
	trace := machine.Follow(func() *flow.Value {
		switch {
		case r.points != nil:
			return r.points[0].Serve(machine)
		case r.spawn != nil:
			return machine.Resume(*r.spawn)
		}
		return machine.Start(r.fn.SSA)
	})
	run := &Run{Study: race.New(trace, m.Schema.Dialect()), Model: m, Sheltered: r.sheltered, setUp: r.setUp}
	run.Detached = r.fn != nil && !r.named && len(r.fn.Callers) > 0
	return run
}

// questionBudget is the most logic that one question may take, of what all of a group's share.
const questionBudget = 400_000

// Try asks one question. If that proves too hard, the run is listed as not analysed and the next question still gets asked.
func (r *Run) Try(question func()) {
	r.gaveUp = !r.Within(questionBudget, question) || r.gaveUp
}

// Then has do called once the run is over: alone, and in an order that is the same every time.
// It must not hold on to the run, whose memory is large.
func (r *Run) Then(do func()) { r.merges = append(r.merges, do) }

// RunsOnce reports whether e happens only while the program starts.
func (r *Run) RunsOnce(e *flow.Event) bool { return r.when(e.Frame, e.Place) == atStart }

// Serving returns the operation that e is a part of, or nil.
func (r *Run) Serving(e *flow.Event) *Judged {
	for _, op := range r.Operations {
		if op.begin <= e.Seq && e.Seq < op.end {
			return op
		}
	}
	return nil
}

// Position returns where the place is in the source.
func (m *Model) Position(p flow.Place) result.Position { return m.Program.Position(p.Pos()) }

// Note returns a remark about the place, moved out of generated code.
func (r *Run) Note(p flow.Place, message string) result.Note {
	return result.Note{Position: r.Model.Position(p.Written()), Message: message}
}

func (r *Run) noteGaps(complete bool) {
	var gaps []result.Unanalysed
	add := func(at result.Position, reason string) {
		if at.File != "" {
			gaps = append(gaps, result.Unanalysed{File: at.File, Line: at.Line, Reason: reason})
		}
	}
	for _, e := range r.Events {
		if e.Verb == flow.Unresolved && e.Store != 0 {
			add(r.Model.Position(e.Written()), e.Name)
		}
	}
	if (!complete || !r.Complete || r.gaveUp) && len(r.HandOvers) > 0 {
		add(r.Model.Position(flow.Place{Frame: r.HandOvers[len(r.HandOvers)-1].Root()}), "it has too many paths to follow to the end")
	}
	model := r.Model
	r.Then(func() {
		for _, gap := range gaps {
			model.unanalysed[gap] = true
		}
	})
}
