// Package model follows every way into a module, and puts what each one does to the checks.
package model

import (
	"context"
	"time"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/entry"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/policy"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/schema"
)

// Input is what an analysis starts from.
type Input struct {
	Program  *load.Program
	Mapper   *orm.Mapper
	Schema   *schema.Schema
	Policy   *policy.Policy
	Today    time.Time             // for exemptions
	Progress func(done, total int) // may be nil
}

// Group is the checks of one analyser.
type Group struct {
	Name   string
	Doc    string
	Checks []result.Check
	// Start returns the checks' state for one analysis.
	Start func(*Model) Inspector
}

// Inspector is a group's checks at work.
type Inspector interface {
	// Inspect looks at one run. It is called for many at once; see Run.Then.
	Inspect(*Run)
	// Finish reports what shows only once all runs have been seen.
	Finish()
}

// Model is one module under analysis.
type Model struct {
	Input
	Graph *callgraph.Graph
	// Operations is complete when the inspectors finish.
	Operations []*Operation

	program    *flow.Program
	inspectors []Inspector
	severities map[string]result.Severity
	declared   map[*callgraph.Callee]bool
	handOffs   map[*callgraph.Func]*callgraph.Func
	runners    map[*callgraph.Func]Runner
	findings   findingSet
	operations map[operationKey]*Operation
	unanalysed map[result.Unanalysed]bool
}

// Analyse returns the groups' findings, unsorted and with no fingerprints, and the module's operations.
func Analyse(ctx context.Context, in Input, groups []*Group) (*result.Result, error) {
	graph := callgraph.New(in.Program)
	library := libs.New(graph, in.Schema, in.Mapper, in.Policy, entry.Rules{})
	if err := graph.Build(ctx, library); err != nil {
		return nil, err
	}
	m := &Model{
		Input: in, Graph: graph, program: flow.NewProgram(graph, library),
		runners:    map[*callgraph.Func]Runner{},
		severities: map[string]result.Severity{}, operations: map[operationKey]*Operation{}, unanalysed: map[result.Unanalysed]bool{},
	}
	m.declared, m.handOffs = m.findMarkers(), findHandOffs(graph)
	for _, group := range groups {
		m.inspectors = append(m.inspectors, group.Start(m))
		for _, check := range group.Checks {
			m.severities[check.Name] = check.Severity
		}
	}
	if err := m.followAll(ctx); err != nil {
		return nil, err
	}
	for _, inspector := range m.inspectors {
		inspector.Finish()
	}
	found := &result.Result{Findings: m.findings.list()}
	for _, op := range m.Operations {
		found.Operations = append(found.Operations, op.Operation)
	}
	for gap := range m.unanalysed {
		found.Unanalysed = append(found.Unanalysed, gap)
	}
	return found, nil
}
