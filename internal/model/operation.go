package model

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/entry"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/policy"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/verdict"
)

// Operation is a way into the program, as the policy sees it.
type Operation struct {
	result.Operation
	Exempted bool
	// Replay and RuntimeOnly are what the policy asks of its guard.
	Replay, RuntimeOnly bool

	callee *callgraph.Callee
}

// Judged is an operation with the verdict of one run on it.
type Judged struct {
	*Operation
	Verdict *verdict.Verdict
	// At is the operation's function, or else where it is registered.
	At flow.Place
	// Point is nil for an operation that nothing registers.
	Point *entry.Point

	begin, end int
}

type operationKey struct {
	name string
	at   result.Position
}

// question is what a verdict depends on, so that the operations of one run can share it.
type question struct {
	begin, end int
	given      cond.Cond
}

const marker = "//idemlint:idempotent"

func (m *Model) findMarkers() map[*callgraph.Callee]bool {
	declared := map[*callgraph.Callee]bool{}
	isMarker := func(c *ast.Comment) bool { return strings.Fields(c.Text)[0] == marker }
	for _, pkg := range m.Program.Packages {
		for _, file := range pkg.Files {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && fn.Doc != nil && slices.ContainsFunc(fn.Doc.List, isMarker) {
					if obj, ok := pkg.Info.Defs[fn.Name].(*types.Func); ok {
						declared[m.Graph.Callee(obj)] = true
					}
				}
			}
		}
	}
	return declared
}

func namesFunc(entries []policy.Entry, c *callgraph.Callee) bool {
	return slices.ContainsFunc(entries, func(e policy.Entry) bool { return e.Func != "" && e.MatchesFunc(c.Pkg, c.Local()) })
}

// Matches reports whether a policy's entry names the operation.
func (op *Operation) Matches(e policy.Entry) bool {
	switch {
	case e.Route != "":
		method, path, _ := strings.Cut(op.Name, " ")
		return op.Kind == result.Route && e.MatchesRoute(method, path)
	case e.RPC != "":
		return op.Kind == result.RPC && e.MatchesRPC(op.Name)
	}
	return e.Func != "" && op.callee != nil && e.MatchesFunc(op.callee.Pkg, op.callee.Local())
}

// judgeOperations finds the operations that the run serves, and reports whether all were judged within the budget.
func (r *Run) judgeOperations(from root) (complete bool) {
	switch {
	case from.points != nil:
		handler := entry.Handler(r.Trace)
		for _, point := range from.points {
			at := point.Place
			if handler != nil && handler.IsWritten() {
				at = flow.Place{Frame: handler}
			}
			// A generated stub of someone else's service, which the module neither registers nor implements.
			if frame := at.Written().Frame; point.Kind == result.RPC && frame != nil && !frame.IsWritten() {
				continue
			}
			r.addOperation(point.Kind, point.Name, at, 0, len(r.Events)).Point = point
		}
	case from.named && len(r.HandOvers) > 0:
		r.addOperation(result.Function, "", flow.Place{Frame: r.HandOvers[0]}, 0, len(r.Events))
	default:
		r.Ask(func() {
			for _, receiver := range entry.Receivers(r.Trace) {
				r.addOperation(result.Consumer, "", flow.Place{Frame: receiver.Handler}, receiver.Begin, receiver.End)
			}
		})
	}
	complete = true
	explain := slices.ContainsFunc(r.Operations, func(op *Judged) bool { return op.IsHeld() })
	verdicts := map[question]*verdict.Verdict{}
	for _, op := range r.Operations {
		op.Verdict = new(verdict.Verdict)
		complete = r.Ask(func() {
			q := question{op.begin, op.end, cond.True}
			if op.Point != nil {
				q.given = op.Point.Given(r.Trace)
			}
			if verdicts[q] == nil {
				verdicts[q] = verdict.Judge(r.Study, r.Events[q.begin:q.end], q.given, explain)
			}
			op.Verdict = verdicts[q]
		}) && complete
		r.describe(op, complete && r.Complete)
		model, operation := r.Model, op.Operation
		r.Then(func() { model.record(operation) })
	}
	return complete
}

func (r *Run) addOperation(kind result.OperationKind, name string, at flow.Place, begin, end int) *Judged {
	m := r.Model
	at = at.Written()
	op := &Operation{Operation: result.Operation{Name: name, Kind: kind, Position: m.Position(at)}}
	if at.Frame != nil {
		op.callee = at.Frame.Func.Callee
		op.Function, op.PolicyName = op.callee.String(), op.callee.Pkg+"."+op.callee.Local()
		op.Declared = op.callee.Obj != nil && at.Site == nil && m.declared[m.Graph.Callee(op.callee.Obj)]
	}
	if name == "" {
		op.Name = op.Function
	}
	op.Required = op.Declared
	for _, e := range m.Policy.Require {
		if op.Matches(e) {
			op.Required, op.Replay, op.RuntimeOnly = true, op.Replay || e.Replay, op.RuntimeOnly || e.RuntimeOnly
		}
	}
	for _, e := range m.Policy.Exempt {
		if op.Matches(e) && !e.Expired(m.Today) {
			op.Exempted, op.Reason = true, e.Reason
		}
	}
	judged := &Judged{Operation: op, At: at, begin: begin, end: end}
	r.Operations = append(r.Operations, judged)
	return judged
}

// IsHeld reports whether the operation must be guarded.
func (op *Operation) IsHeld() bool { return op.Required && !op.Exempted }

var gravity = map[result.Status]int{result.Guarded: 1, result.Trusted: 2, result.Exempt: 3, result.Unverified: 4, result.Unguarded: 5}

// record keeps the gravest verdict on an operation that is registered more than once.
func (m *Model) record(op *Operation) {
	key := operationKey{op.Name, op.Position}
	switch known := m.operations[key]; {
	case known == nil:
		m.operations[key], m.Operations = op, append(m.Operations, op)
	case gravity[op.Status] > gravity[known.Status]:
		*known = *op
	}
}
