package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// Frame is one call of one of the module's functions.
type Frame struct {
	Func *callgraph.Func
	// Caller is where it was called; its Frame is nil at the root.
	Caller Place
	Depth  int
	Args   []*Value
	// Thread is the first frame of the goroutine that it runs on, or nil on the root's.
	Thread *Frame
	// Begin and End enclose its events.
	Begin, End int
	Result     *Value
	Returned   cond.Cond

	*activity
	code     *code
	at       ssa.Instruction
	cut      bool // a call close below it was not followed
	spawning bool // its current call starts a goroutine
	plain    int  // how many frames in a row, ending here, reach no access
}

type deferredCall struct {
	site *ssa.Defer
	path cond.Cond
	fn   *Value
	args []*Value
}

// exit is a return that waits for the deferred calls, which are run once for all returns.
type exit struct {
	rest []ssa.Instruction
	path cond.Cond
}

// enter runs the body of r.
func (m *Machine) enter(r *routine, bindings, args []*Value) *Value {
	fn := r.Func
	f := &Frame{Func: fn, Caller: m.Here(), Args: args, Begin: len(m.events), code: r.code()}
	if caller := m.frame; caller != nil {
		f.Depth, f.Thread = caller.Depth+1, caller.Thread
		if caller.spawning {
			f.Thread = f
		}
		if isPlain(fn, args) || caller.plain > 0 && fn.IsWrapper() {
			f.plain = caller.plain + 1
		}
	}
	m.noteHandOver(f)
	m.entered[fn]++
	room := m.room
	f.activity, m.room = room.lend(f.code.registers, len(fn.SSA.Blocks))
	f.bind(m, bindings)
	entry := m.Path
	f.arrivals[0] = entry

	m.frame = f
	m.runBody(f)
	m.leave(f)
	// Where a mere computation panics or loops says nothing about the accesses.
	if len(f.returns) > 0 && f.Begin == len(m.events) && !slices.ContainsFunc(args, comesFromStore) {
		f.Returned = entry
	} else {
		f.Returned = m.ReturnedSoFar()
	}
	m.room = room
	m.frame, m.Path = f.Caller.Frame, f.Returned

	// What a caller's lock protects must not be judged without it.
	if !f.cut || m.locked < f.Begin {
		m.covered[fn] = true
	}
	f.End, f.activity, m.ended = len(m.events), nil, f
	if f.Result == nil {
		f.Result = m.unknownResults(fn.SSA.Signature, 0)
	}
	return f.Result
}

func comesFromStore(v *Value) bool { return v.Has(FromFault | FromRow) }

// bind gives the parameters and free variables their values, or unknown ones where the caller had none.
func (f *Frame) bind(m *Machine, bindings []*Value) {
	fn := f.Func.SSA
	for i, param := range fn.Params {
		if i < len(f.Args) {
			f.registers[i] = f.Args[i]
		} else {
			f.registers[i] = m.Parameter(param.Name(), param.Type())
		}
	}
	for i, free := range fn.FreeVars {
		if i < len(bindings) {
			f.registers[len(fn.Params)+i] = bindings[i]
		} else {
			f.registers[len(fn.Params)+i] = m.captured(free)
		}
	}
}

// captured returns an unknown variable that a closure was made with.
func (m *Machine) captured(free *ssa.FreeVar) *Value {
	t := free.Type()
	if free.Parent().Parent() != nil && IsPointer(t) {
		t = Elem(t)
	}
	v := m.Parameter(free.Name(), t)
	if IsPointer(t) && isService(t) {
		v.Origin = FromState
	}
	v.ID = mix(hashText(free.Name()), hashText(callgraph.Outermost(free.Parent()).Name()))
	return v
}

// noteHandOver remembers the calls by which a request may pass from an adapter to its handler.
func (m *Machine) noteHandOver(f *Frame) {
	if !f.isCalledByName() {
		m.handOvers = append(m.handOvers, f)
	}
}

// isCalledByName reports whether hand-written code names the function where it calls it, and not to serve a loop.
func (f *Frame) isCalledByName() bool {
	caller := f.Caller.Frame
	if caller == nil || !caller.IsWritten() || f.Caller.Loop != nil && f.plain == 0 {
		return false
	}
	site, ok := f.Caller.Site.(ssa.CallInstruction)
	return ok && site.Common().StaticCallee() == f.Func.SSA
}

// HandOverCount returns how many hand-overs there have been so far.
func (m *Machine) HandOverCount() int { return len(m.handOvers) }

func (m *Machine) leave(f *Frame) {
	if len(f.leaving) == 0 {
		return
	}
	m.Path = cond.False
	for _, e := range slices.Backward(f.leaving) {
		m.Path = m.Or(m.Path, e.path)
	}
	leaving := m.Path
	for _, d := range slices.Backward(f.deferred) {
		if m.Path = m.And(leaving, d.path); m.Path != cond.False {
			f.at = d.site
			m.dispatch(d.site.Common(), d.fn, d.args)
		}
	}
	for _, e := range f.leaving {
		m.Path = e.path
		m.execute(e.rest)
	}
}

func (m *Machine) run(units []unit) {
	for _, u := range units {
		switch {
		case m.frame.arrivals[u.block.Index] == cond.False:
		case u.loop != nil:
			m.runLoop(u.loop)
		default:
			m.execute(m.arrive(u.block))
		}
	}
}

// arrive starts a block on the paths that have reached it, and returns what follows its φ-nodes.
func (m *Machine) arrive(block *ssa.BasicBlock) []ssa.Instruction {
	f := m.frame
	m.Path, f.arrivals[block.Index] = f.arrivals[block.Index], cond.False
	for i, instr := range block.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			return block.Instrs[i:]
		}
		gathered := &f.registers[f.code.slots[phi]+1]
		m.set(phi, *gathered)
		*gathered = nil
	}
	return nil
}

// jump sends path along the edge between two blocks.
func (m *Machine) jump(from, to *ssa.BasicBlock, path cond.Cond) {
	if path == cond.False {
		return
	}
	f := m.frame
	f.arrivals[to.Index] = m.Or(f.arrivals[to.Index], path)
	for _, instr := range to.Instrs {
		phi, ok := instr.(*ssa.Phi)
		if !ok {
			return
		}
		gathered := &f.registers[f.code.slots[phi]+1]
		*gathered = m.Choose(path, m.get(phi.Edges[slices.Index(to.Preds, from)]), *gathered)
	}
}

// Depth returns how many calls are under way.
func (m *Machine) Depth() int {
	depth := 0
	for f := m.frame; f != nil; f = f.Caller.Frame {
		if !f.Func.IsWrapper() {
			depth++
		}
	}
	return depth
}

// ReturnedSoFar returns the paths on which the current call has returned already.
func (m *Machine) ReturnedSoFar() cond.Cond {
	returned := cond.False
	// The last to part are the cheapest to join.
	for _, path := range slices.Backward(m.frame.returns) {
		returned = m.Or(returned, path)
	}
	return returned
}
