package flow

import (
	"go/types"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
)

// routine is what a call needs to know of a function, worked out once for all machines.
type routine struct {
	*callgraph.Func
	value             *Value // the function, with no bindings
	signature         *types.Signature
	isMethod, hasBody bool
	meaning           func() Meaning
	code              func() *code
}

func (p *Program) routineOf(fn *ssa.Function) *routine {
	if known, ok := p.routines.Load(fn); ok {
		return known.(*routine)
	}
	r := &routine{Func: p.Graph.Func(fn), value: Closure(fn), signature: fn.Signature}
	r.isMethod, r.hasBody = fn.Signature.Recv() != nil, fn.Blocks != nil
	r.meaning = sync.OnceValue(func() Meaning { return p.library.Meaning(r.Callee) })
	r.code = sync.OnceValue(func() *code { return p.layOut(fn) })
	known, _ := p.routines.LoadOrStore(fn, r)
	return known.(*routine)
}

// Closure returns fn as a value, with these bindings.
func Closure(fn *ssa.Function, bindings ...*Value) *Value {
	v := Term(Func, fn.Name(), bindings...)
	v.Fn, v.NonZero, v.Origin = fn, true, v.Origin&fromPath
	// Positions differ from run to run, with the order in which files were read.
	if outer := callgraph.Outermost(fn); outer.Object() != nil && outer.Object().Pkg() != nil {
		v.ID = mix(v.ID, hashText(outer.Object().Pkg().Path()))
		if recv := outer.Signature.Recv(); recv != nil {
			_, name := callgraph.TypeName(recv.Type())
			v.ID = mix(v.ID, hashText(name))
		}
	}
	return v
}
