// Package callgraph indexes a module's functions: who may call whom, and what each can reach.
package callgraph

import (
	"cmp"
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/parallel"
)

// Reach is a set of things that a call can lead to.
type Reach uint8

// What a call can lead to.
const (
	Reads     Reach = 1 << iota // a read of a store, or a lock
	Acts                        // a write, or an outbound call
	Registers                   // a route or handler being registered
	Supports                    // a transaction's start or end, or a response
	Effects                     // of Acts, those that are more than setting or deleting a key
	Unknown                     // a call that cannot be resolved
)

// Func is a function with what is known about it before it is followed.
type Func struct {
	SSA    *ssa.Function
	Callee *Callee
	Reach  Reach
	// Cost estimates the instructions that one call runs, callees included.
	Cost      int
	Callers   []*Func // those that call it or take it as a value
	Generated bool
	Double    bool // it is in a file or package of mocks or fakes
	// Telemetry says that it is in a package for logs, traces or metrics, whose own maps are no store.
	Telemetry bool
	// Mutates says that it may store through a pointer that it was given.
	Mutates bool
	// CallsBack says that it, or something it calls, calls a function that was handed to it.
	CallsBack bool

	callees []*Func
	sites   []ssa.CallInstruction
	dynamic []*ssa.CallCommon // the calls that it makes through interfaces and function values, until they are linked
	size    int
	indexed bool
	adapts  bool // the compiler made it for a declared function, and it has no syntax
}

// Classifier tells which calls are understood without their bodies.
type Classifier interface {
	// Classify returns what the callee leads to, and whether that replaces its body.
	Classify(*Callee) (reach Reach, replaces bool)
	// Providers returns library types that may stand behind a module's own interface.
	Providers() []types.Type
}

// Graph is safe for concurrent use once built.
type Graph struct {
	Program *load.Program
	Funcs   []*Func // those with bodies, in a stable order

	classifier Classifier
	own        map[*types.Package]bool
	files      map[*token.File]fileKind
	funcs      sync.Map // *ssa.Function to *Func
	callees    sync.Map // *types.Func to *Callee
	targets    sync.Map // methodKey to []Target
	methods    sync.Map // methodKey to Target
	values     sync.Map // ssa.Value to []*ssa.Function
	queue      []*Func
	built      bool

	converted      typeutil.Map // the types that are converted to interfaces
	candidates     map[methodShape][]candidate
	convertedNames map[string]bool
	stores         map[types.Object][]ssa.Value // what is stored in each field and global that holds a function or a library's object
	texts          map[*types.Var]*ssa.Const
	reassigned     map[*ssa.Global]bool
}

type fileKind struct{ generated, double, telemetry bool }

var telemetryPath = regexp.MustCompile(`(^|/)(s?log(s|ger|ging)?|trac(e|er|ing)|span\w*|\w*telemetry|metrics?|otel\w*|sentry|o11y|observability)/[^/]*$`)

var doublePath = regexp.MustCompile(`(?i)(^|[/_.-])(mocks?|fakes?|stubs?|test(util|helper|kit|support|env|data)s?|testing|tests?)([/_.-]|$)|(^|/)(mock|fake)[a-z]*/|[a-z](mocks?|fakes)/`)

// New indexes the program's files. Build completes the graph.
func New(program *load.Program) *Graph {
	g := &Graph{
		Program:        program,
		own:            map[*types.Package]bool{},
		files:          map[*token.File]fileKind{},
		candidates:     map[methodShape][]candidate{},
		convertedNames: map[string]bool{},
		stores:         map[types.Object][]ssa.Value{},
		texts:          map[*types.Var]*ssa.Const{},
		reassigned:     map[*ssa.Global]bool{},
	}
	for _, pkg := range program.Packages {
		g.own[pkg.Types] = true
		for _, syntax := range pkg.Files {
			file := program.Fset.File(syntax.Pos())
			relative, _ := filepath.Rel(program.Root, file.Name())
			relative = filepath.ToSlash(relative)
			g.files[file] = fileKind{ast.IsGenerated(syntax), doublePath.MatchString(relative), telemetryPath.MatchString(relative)}
		}
	}
	return g
}

// Build finds every function, and what each calls and reaches.
// Its order must be the same on every run, so only the look-ups that it will make are spread over the processors.
func (g *Graph) Build(ctx context.Context, classifier Classifier) error {
	g.classifier = classifier
	declared := make([][]*ssa.Function, len(g.Program.Packages))
	err := parallel.Each(ctx, len(declared), func(i int) error {
		declared[i] = functionsOf(g.Program.Packages[i].SSA)
		for _, fn := range declared[i] {
			g.classify(g.Func(fn))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, fn := range slices.Concat(declared...) {
		g.add(fn)
	}
	g.drain()
	g.indexCandidates()
	if err := parallel.Each(ctx, len(g.Funcs), func(i int) error { g.findTargets(g.Funcs[i]); return nil }); err != nil {
		return err
	}
	for i := 0; i < len(g.Funcs); i++ {
		g.link(g.Funcs[i])
		g.drain()
	}
	g.propagate()
	g.built = true
	return nil
}

// Owns reports whether the package is one of the module's.
func (g *Graph) Owns(pkg *types.Package) bool { return g.own[pkg] }

// IsGenerated reports whether pos lies in a generated file of the module.
func (g *Graph) IsGenerated(pos token.Pos) bool { return g.fileAt(pos).generated }

// Reassigned reports whether anything but its declaration may give the global a value.
func (g *Graph) Reassigned(global *ssa.Global) bool { return g.reassigned[global] }

func (g *Graph) fileAt(pos token.Pos) fileKind { return g.files[g.Program.Fset.File(pos)] }

// Func returns the record of fn.
func (g *Graph) Func(fn *ssa.Function) *Func {
	if known, ok := g.funcs.Load(fn); ok {
		return known.(*Func)
	}
	file := g.fileAt(fn.Pos())
	known, _ := g.funcs.LoadOrStore(fn, &Func{
		SSA: fn, Callee: g.calleeOf(fn), Generated: file.generated, Double: file.double, Telemetry: file.telemetry,
		adapts: fn.Synthetic != "" && fn.Syntax() == nil && fn.Object() != nil,
	})
	return known.(*Func)
}

// IsWrapper reports whether the compiler made the function only to adapt a receiver.
func (f *Func) IsWrapper() bool { return f.adapts && f.SSA.Blocks != nil }

// functionsOf returns the functions and methods that the package declares, in a stable order.
func functionsOf(pkg *ssa.Package) (declared []*ssa.Function) {
	members := make([]ssa.Member, 0, len(pkg.Members))
	for _, member := range pkg.Members {
		members = append(members, member)
	}
	slices.SortFunc(members, func(a, b ssa.Member) int { return cmp.Compare(a.Name(), b.Name()) })
	for _, member := range members {
		switch member := member.(type) {
		case *ssa.Function:
			declared = append(declared, member)
		case *ssa.Type:
			if named, ok := member.Type().(*types.Named); ok {
				for method := range named.Methods() {
					if fn := pkg.Prog.FuncValue(method); fn != nil {
						declared = append(declared, fn)
					}
				}
			}
		}
	}
	return declared
}

func (g *Graph) add(fn *ssa.Function) *Func {
	f := g.Func(fn)
	if f.indexed {
		return f
	}
	f.indexed = true
	var replaced bool
	f.Reach, replaced = g.classify(f)
	if fn.Blocks != nil && !replaced && !f.Double {
		g.Funcs = append(g.Funcs, f)
		g.queue = append(g.queue, f)
	}
	return f
}

func (g *Graph) classify(f *Func) (reach Reach, replaced bool) {
	if f.IsWrapper() {
		return 0, false
	}
	return g.classifier.Classify(f.Callee)
}

func (g *Graph) drain() {
	for len(g.queue) > 0 {
		f := g.queue[0]
		g.queue = g.queue[1:]
		g.scan(f)
	}
}
