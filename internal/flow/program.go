package flow

import (
	"go/types"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// Library says what calls into other people's code mean.
type Library interface {
	// Meaning returns the meaning of a callee, or nil if it has none beyond its body.
	Meaning(*callgraph.Callee) Meaning
	// Replaces reports whether the callee's meaning stands for every implementation of it.
	Replaces(*callgraph.Callee) bool
	// Around makes a call through one of the module's interfaces, by way of do.
	Around(c *Call, do Meaning) *Value
	// IsMessage reports whether t is a broker's message.
	IsMessage(t types.Type) bool
	// IsHandle reports whether a value of type t can be a transaction.
	IsHandle(t types.Type) bool
	// IsUnset reports whether a field of a library's struct is nil unless a meaning has said otherwise.
	IsUnset(field *types.Var) bool
	// Unknown answers the call of a function value that cannot be resolved, or returns nil.
	Unknown(*Call) *Value
}

// Meaning stands in for a call. It returns the results, or nil to have the call treated like any other.
type Meaning func(*Call) *Value

// Program is what all the machines that follow one module share.
type Program struct {
	Graph     *callgraph.Graph
	library   Library
	routines  sync.Map // *ssa.Function to *routine
	globals   *heap
	variables map[*ssa.Global]*cell
}

// NewProgram evaluates the declarations of the module's package-level variables.
func NewProgram(graph *callgraph.Graph, library Library) *Program {
	p := &Program{Graph: graph, library: library}
	m := p.NewMachine(0)
	p.globals, m.declaring = m.heap, true
	for _, pkg := range graph.Program.Packages {
		m.Path, m.limit = cond.True, m.spent()+stepBudget
		m.attempt(logicBudget, func() { m.enter(p.routineOf(pkg.SSA.Func("init")), nil, nil) })
	}
	p.variables = map[*ssa.Global]*cell{}
	for global, c := range m.globals {
		// What may be assigned again is unknown. An array is addressed just to be read.
		if graph.Owns(global.Pkg.Pkg) && (!graph.Reassigned(global) || isTable(c.typ)) {
			p.variables[global] = c
			c.address()
		}
	}
	return p
}

func isTable(t types.Type) bool {
	_, ok := t.Underlying().(*types.Array)
	return ok
}
