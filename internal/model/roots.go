package model

import (
	"context"
	"go/token"
	"regexp"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/entry"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/memo"
	"github.com/idemlint/idemlint/internal/parallel"
)

// root is where a run starts: a function, a way in, or what a program's start left running.
type root struct {
	fn     *callgraph.Func
	points []*entry.Point // with one chain
	spawn  *flow.Spawn
	// setUp says that it is a program's start, and named that the policy or the marker makes fn an operation.
	setUp, named bool
	sheltered    bool
}

// schedule hands out roots in waves: callers before callees, so that each function is seen with the locks and the
// transactions of its callers. A function is a root only if no run has entered it.
type schedule struct {
	*Model
	entered map[*callgraph.Func]bool
	seen    circumstances
	spawned map[uint64]bool
	served  map[pointKey]int
	pending []root
	waiting []*callgraph.Func
	named   bool
	done    int
}

type pointKey struct {
	name string
	at   token.Pos
}

const maxRegistrations = 2

func (m *Model) followAll(ctx context.Context) error {
	s := &schedule{Model: m, entered: map[*callgraph.Func]bool{}, seen: circumstances{}, spawned: map[uint64]bool{}, served: map[pointKey]int{}}
	for _, fn := range m.Graph.Funcs {
		if fn.Reach&(callgraph.Acts|callgraph.Registers) != 0 && !fn.IsWrapper() && !isGeneric(fn) && !isTestHelper(fn) {
			s.waiting = append(s.waiting, fn)
		}
	}
	for wave := s.next(); len(wave) > 0; wave = s.next() {
		outcomes := make([][]func(), len(wave))
		err := parallel.Each(ctx, len(wave), func(i int) error {
			outcomes[i] = s.follow(wave[i], uint64(s.done+i+1))
			return nil
		})
		if err != nil {
			return err
		}
		for _, outcome := range outcomes {
			for _, merge := range outcome {
				merge()
			}
		}
		if s.done += len(wave); m.Progress != nil {
			m.Progress(s.done, s.done+len(s.pending)+len(s.waiting))
		}
	}
	return nil
}

func isGeneric(fn *callgraph.Func) bool {
	outer := callgraph.Outermost(fn.SSA)
	return outer.TypeParams().Len() > 0 && len(outer.TypeArgs()) == 0
}

// isTestHelper reports whether only a test can call the function, though it is not in a test file.
func isTestHelper(fn *callgraph.Func) bool {
	return slices.ContainsFunc(callgraph.Outermost(fn.SSA).Params, func(param *ssa.Parameter) bool {
		pkg, _ := callgraph.TypeName(param.Type())
		return pkg == "testing"
	})
}

const maxWave = 256

// next returns the next wave: set-up first, then what that registered, then the rest.
func (s *schedule) next() []root {
	if len(s.pending) == 0 {
		s.waiting = slices.DeleteFunc(s.waiting, func(fn *callgraph.Func) bool { return s.entered[fn] })
		s.pending = s.uncalled(func(fn *callgraph.Func) bool { return fn.Reach&callgraph.Registers != 0 || isStart(fn) })
	}
	if len(s.pending) == 0 && !s.named {
		s.named, s.pending = true, s.namedFunctions()
	}
	if len(s.pending) == 0 {
		s.pending = s.uncalled(func(*callgraph.Func) bool { return true })
	}
	wave := s.pending[:min(len(s.pending), maxWave)]
	s.pending = s.pending[len(wave):]
	return wave
}

// uncalled returns those waiting functions that pick accepts and no other such function calls; of a cycle, one.
func (s *schedule) uncalled(pick func(*callgraph.Func) bool) []root {
	candidates := map[*callgraph.Func]bool{}
	for _, fn := range s.waiting {
		candidates[fn] = pick(fn)
	}
	var isCalled func(fn *callgraph.Func) bool
	isCalled = func(fn *callgraph.Func) bool {
		return slices.ContainsFunc(fn.Callers, func(caller *callgraph.Func) bool {
			return candidates[caller] || caller.IsWrapper() && !fn.IsWrapper() && isCalled(caller)
		})
	}
	var roots []root
	var fallback *callgraph.Func
	for _, fn := range s.waiting {
		switch {
		case !candidates[fn]:
		case !isCalled(fn):
			roots = append(roots, s.rootAt(fn))
		case fallback == nil || fn.Cost > fallback.Cost:
			fallback = fn
		}
	}
	if len(roots) == 0 && fallback != nil {
		roots = append(roots, s.rootAt(fallback))
	}
	for _, r := range roots {
		s.entered[r.fn] = true
	}
	return roots
}

func (s *schedule) rootAt(fn *callgraph.Func) root {
	return root{fn: fn, setUp: isStart(fn) || s.seen.isPartOfStart(fn), sheltered: s.seen.isSheltered(fn)}
}

var isSetUpPackage = memo.Matcher(`(^|/)(\w*(migrations?|migrate|migrator|seeds?|seeders?|fixtures)|scripts?|hack)(/|$)`)

// isStart reports whether the function runs once, when a program or one of its commands starts.
func isStart(fn *callgraph.Func) bool {
	if c := fn.Callee; c.Recv == "" && !c.Literal && (c.Name == "init" || c.Name == "main" && fn.SSA.Pkg.Pkg.Name() == "main") || isSetUpPackage(c.Pkg) {
		return true
	}
	for _, param := range fn.SSA.Params {
		if _, name := callgraph.TypeName(param.Type()); name == "Command" || name == "Context" {
			if pkg, _ := callgraph.TypeName(param.Type()); commandPackage.MatchString(pkg) {
				return true
			}
		}
	}
	return false
}

var commandPackage = regexp.MustCompile(`^github.com/(spf13/cobra|urfave/cli)`)

// namedFunctions returns the functions that the policy or the marker names, and that are no operation yet.
func (s *schedule) namedFunctions() []root {
	served := map[*callgraph.Callee]bool{}
	for _, op := range s.Operations {
		served[op.callee] = true
	}
	var roots []root
	for _, fn := range s.Graph.Funcs {
		c := fn.Callee
		if served[c] || c.Literal || c.Obj == nil || fn.IsWrapper() || isGeneric(fn) {
			continue
		}
		if s.declared[c] || namesFunc(s.Policy.Require, c) || namesFunc(s.Policy.Exempt, c) {
			roots = append(roots, root{fn: fn, named: true})
		}
	}
	return roots
}

// follow makes one run, and returns what is to be done with its outcome, in the order of the roots.
func (s *schedule) follow(r root, seed uint64) []func() {
	run := s.newRun(r, seed)
	var entered []*callgraph.Func
	run.Entered(func(fn *callgraph.Func) { entered = append(entered, fn) })
	var points []*entry.Point
	complete := run.Ask(func() { points = entry.Points(run.Trace) })
	complete = run.judgeOperations(r) && complete
	for _, inspector := range s.inspectors {
		complete = run.Ask(func() { inspector.Inspect(run) }) && complete
	}
	run.noteGaps(complete)
	run.noteRunners()
	spawns, seen := run.Spawns, run.circumstances()
	run.Then(func() {
		s.seen.add(seen)
		for _, fn := range entered {
			s.entered[fn] = true
		}
		chains := map[uint64]int{}
		for _, point := range points {
			// Several programs, or several set-ups in one, may register the same thing.
			if key := (pointKey{point.Name, point.Place.Pos()}); point.Name != "" {
				if s.served[key]++; s.served[key] > maxRegistrations {
					continue
				}
			}
			if at, ok := chains[point.Chain]; ok && point.Chain != 0 {
				s.pending[at].points = append(s.pending[at].points, point)
				continue
			}
			chains[point.Chain] = len(s.pending)
			s.pending = append(s.pending, root{points: []*entry.Point{point}})
		}
		for _, spawn := range spawns {
			if key := flow.Closure(spawn.Func.Fn).ID; !s.spawned[key] {
				s.spawned[key] = true
				s.pending = append(s.pending, root{spawn: &spawn, setUp: spawn.SetUp})
			}
		}
	})
	run.Release()
	return run.merges
}
