package callgraph

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// scan records what one function calls, converts and stores.
func (g *Graph) scan(f *Func) {
	var buffer [8]*ssa.Value
	initialiser := f.SSA.Synthetic != "" && f.SSA.Name() == "init"
	for _, block := range f.SSA.Blocks {
		f.size += len(block.Instrs)
		for _, instr := range block.Instrs {
			for _, operand := range instr.Operands(buffer[:0]) {
				switch operand := (*operand).(type) {
				case *ssa.Function:
					// Package initialisers are followed one by one, not through each other.
					if callee := g.add(operand); operand.Name() != "init" || operand.Synthetic == "" {
						g.connect(f, callee)
					}
				case *ssa.Global:
					if !initialiser && mayAssign(instr, operand) {
						g.reassigned[operand] = true
					}
				}
			}
			g.scanInstruction(f, instr)
		}
	}
}

// mayAssign reports whether an instruction that uses the global's address may change it. A library that is handed a
// struct of its own, such as a service's description, only reads it.
func mayAssign(instr ssa.Instruction, global *ssa.Global) bool {
	switch instr := instr.(type) {
	case *ssa.UnOp:
		return instr.Op != token.MUL
	case *ssa.FieldAddr:
		return !isOnlyRead(instr)
	case ssa.CallInstruction:
		call := instr.Common()
		isReceiver := !call.IsInvoke() && call.Signature().Recv() != nil && call.Args[0] == global
		named := Named(global.Type())
		return isReceiver || StructOf(global.Type()) == nil || named == nil || named.Obj().Pkg() == global.Pkg.Pkg
	}
	return true
}

func isOnlyRead(field *ssa.FieldAddr) bool {
	return !slices.ContainsFunc(*field.Referrers(), func(use ssa.Instruction) bool {
		if inner, ok := use.(*ssa.FieldAddr); ok {
			return !isOnlyRead(inner)
		}
		load, ok := use.(*ssa.UnOp)
		return !ok || load.Op != token.MUL
	})
}

func (g *Graph) scanInstruction(f *Func, instr ssa.Instruction) {
	switch instr := instr.(type) {
	case ssa.CallInstruction:
		call := instr.Common()
		_, builtin := call.Value.(*ssa.Builtin)
		if callee := call.StaticCallee(); callee == nil && !builtin {
			f.dynamic = append(f.dynamic, call)
		} else if callee != nil && callee.Blocks != nil {
			target := g.Func(callee)
			target.sites = append(target.sites, instr)
		}
	case *ssa.MakeInterface:
		g.noteConversion(instr.X.Type(), instr.Type())
	case *ssa.ChangeInterface:
		g.noteConversion(instr.X.Type(), instr.Type())
	case *ssa.Store:
		f.Mutates = f.Mutates || !isLocal(instr.Addr)
		if holder := Holder(instr.Addr); holder != nil && (isFunc(instr.Val.Type()) || g.isLibraryPointer(instr.Val.Type())) {
			g.stores[holder] = append(g.stores[holder], instr.Val)
		}
		if field, ok := Holder(instr.Addr).(*types.Var); ok && field.IsField() && isText(instr.Val.Type()) {
			g.noteText(field, instr)
		}
	case *ssa.MapUpdate:
		f.Mutates = f.Mutates || !isLocal(instr.Map)
		if holder := Holder(instr.Map); holder != nil && isFunc(instr.Value.Type()) {
			g.stores[holder] = append(g.stores[holder], instr.Value)
		}
		if SharedMap(instr.Map) != nil && !f.Telemetry {
			f.Reach |= Acts
		}
	case *ssa.Lookup:
		if SharedMap(instr.X) != nil && !f.Telemetry {
			f.Reach |= Reads
		}
	}
}

func isText(t types.Type) bool { return types.Identical(t.Underlying(), types.Typ[types.String]) }

func (g *Graph) noteText(field *types.Var, store *ssa.Store) {
	text, _ := store.Val.(*ssa.Const)
	if known, seen := g.texts[field]; seen && (known == nil || text == nil || known.Value.ExactString() != text.Value.ExactString()) {
		text = nil
	}
	g.texts[field] = text
}

// TextIn returns the one constant that the module ever gives an unexported field, such as a table's name; or nil.
func (g *Graph) TextIn(field *types.Var) *ssa.Const {
	if field.Exported() {
		return nil
	}
	return g.texts[field]
}

func isFunc(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}

func (g *Graph) isLibraryPointer(t types.Type) bool {
	_, pointer := t.(*types.Pointer)
	named := Named(t)
	return pointer && named != nil && !g.own[named.Obj().Pkg()]
}

func isLocal(v ssa.Value) bool {
	switch v := v.(type) {
	case *ssa.Alloc, *ssa.MakeMap, *ssa.MakeSlice, *ssa.Global:
		return true
	case *ssa.UnOp:
		_, global := v.X.(*ssa.Global)
		return global
	case *ssa.FieldAddr:
		return isLocal(v.X)
	case *ssa.IndexAddr:
		return isLocal(v.X)
	}
	return false
}

// Holder returns the field or global that v addresses or was loaded from, or nil.
func Holder(v ssa.Value) types.Object {
	switch v := v.(type) {
	case *ssa.Global:
		return v.Object()
	case *ssa.UnOp:
		return Holder(v.X)
	case *ssa.FieldAddr:
		if s := StructOf(v.X.Type()); s != nil {
			return s.Field(v.Field).Origin()
		}
	case *ssa.Field:
		if s := StructOf(v.X.Type()); s != nil {
			return s.Field(v.Field).Origin()
		}
	}
	return nil
}

// StructOf returns the struct that t is or points to, or nil.
func StructOf(t types.Type) *types.Struct {
	if t == nil {
		return nil
	}
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	s, _ := t.Underlying().(*types.Struct)
	return s
}

// SharedMap returns the field or global that holds map v, if a mutex stands beside it: the sign that requests share it.
func SharedMap(v ssa.Value) types.Object {
	load, ok := v.(*ssa.UnOp)
	if !ok {
		return nil
	}
	if _, ok := v.Type().Underlying().(*types.Map); !ok {
		return nil
	}
	switch addr := load.X.(type) {
	case *ssa.FieldAddr:
		if s := StructOf(addr.X.Type()); s != nil {
			for field := range s.Fields() {
				if isMutex(field.Type()) {
					return Holder(addr)
				}
			}
		}
	case *ssa.Global:
		for _, member := range addr.Pkg.Members {
			if global, ok := member.(*ssa.Global); ok && global.Object() != nil && isMutex(global.Object().Type()) {
				return addr.Object()
			}
		}
	}
	return nil
}

func isMutex(t types.Type) bool { return IsType(t, "sync", "Mutex") || IsType(t, "sync", "RWMutex") }

func (g *Graph) connect(caller, callee *Func) {
	if caller.Telemetry && callee.Callee.Pkg == "sync" {
		return
	}
	caller.Reach |= callee.Reach
	if callee.SSA.Blocks == nil {
		return
	}
	caller.callees = append(caller.callees, callee)
	if n := len(callee.Callers); caller != callee && (n == 0 || callee.Callers[n-1] != caller) {
		callee.Callers = append(callee.Callers, caller)
	}
}

// link adds the edges that need the whole module: calls through interfaces and stored functions.
func (g *Graph) link(f *Func) {
	for _, call := range f.dynamic {
		switch {
		case call.IsInvoke():
			g.linkMethod(f, call)
		case Holder(call.Value) == nil && !isElement(call.Value):
			f.CallsBack = f.CallsBack || !isLibraryResult(call.Value)
		default:
			found := g.FunctionsOf(call.Value)
			for _, fn := range found {
				g.connect(f, g.add(fn))
			}
			if len(found) == 0 {
				f.Reach |= Unknown
			}
		}
	}
	f.dynamic = nil
}

// findTargets looks up what link will ask about the function's calls through interfaces.
func (g *Graph) findTargets(f *Func) {
	for _, call := range f.dynamic {
		if !call.IsInvoke() {
			continue
		}
		if _, replaced := g.classifier.Classify(g.Callee(call.Method)); !replaced {
			g.Targets(call.Value.Type(), call.Method)
		}
	}
}

// isLibraryResult reports whether v is what a library returned, as a context's cancel is.
func isLibraryResult(v ssa.Value) bool {
	if part, ok := v.(*ssa.Extract); ok {
		v = part.Tuple
	}
	call, ok := v.(*ssa.Call)
	return ok && call.Call.StaticCallee() != nil && call.Call.StaticCallee().Blocks == nil
}

func (g *Graph) linkMethod(f *Func, call *ssa.CallCommon) {
	callee := g.Callee(call.Method)
	reach, replaced := g.classifier.Classify(callee)
	if f.Reach |= reach; replaced {
		return
	}
	targets := g.Targets(call.Value.Type(), call.Method)
	if len(targets) == 0 && callee.Own {
		f.Reach |= Unknown
	}
	for _, target := range targets {
		if target.Func != nil {
			g.connect(f, g.add(target.Func))
		} else {
			reach, _ := g.classifier.Classify(target.Callee)
			f.Reach |= reach
		}
	}
}

const maxCost = 1 << 24

// propagate carries reach and mutation up to the callers, and sums the costs.
func (g *Graph) propagate() {
	work := slices.Clone(g.Funcs)
	for len(work) > 0 {
		f := work[len(work)-1]
		work = work[:len(work)-1]
		for _, caller := range f.Callers {
			if f.Reach&^caller.Reach != 0 || f.Mutates && !caller.Mutates || f.CallsBack && !caller.CallsBack {
				caller.Reach |= f.Reach
				caller.Mutates, caller.CallsBack = caller.Mutates || f.Mutates, caller.CallsBack || f.CallsBack
				work = append(work, caller)
			}
		}
	}
	for _, f := range g.Funcs {
		f.cost()
	}
}

func (f *Func) cost() int {
	if f.Cost == 0 {
		f.Cost = f.size + 1 // what a recursive call sees
		total := f.Cost
		for _, callee := range f.callees {
			total = min(total+callee.cost(), maxCost)
		}
		f.Cost = total
	}
	return f.Cost
}
