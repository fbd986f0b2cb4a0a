package callgraph

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// Target is one method that a call through an interface may reach.
type Target struct {
	Type   types.Type
	Callee *Callee
	Func   *ssa.Function // nil for a library's method
	// Decorates says that the type holds another value of the same interface, and passes the call on to it.
	Decorates bool
}

type candidate struct {
	typ       types.Type
	converted bool
}

type methodKey struct {
	receiver types.Type
	method   *types.Func
}

func (g *Graph) noteConversion(from, to types.Type) {
	if iface, ok := to.Underlying().(*types.Interface); ok && !iface.Empty() {
		g.converted.Set(from, true)
	}
}

// indexCandidates lists, by method name, the types that may be behind an interface.
func (g *Graph) indexCandidates() {
	converted := g.converted.Keys()
	names := make(map[types.Type]string, len(converted))
	for _, t := range converted {
		names[t] = t.String()
	}
	slices.SortFunc(converted, func(a, b types.Type) int { return cmp.Compare(names[a], names[b]) })
	for _, t := range converted {
		g.addCandidate(t, true)
		pkg, name := TypeName(t)
		g.convertedNames[pkg+"."+name] = true
	}
	for _, pkg := range g.Program.Packages {
		scope := pkg.Types.Scope()
		for _, name := range scope.Names() {
			obj, ok := scope.Lookup(name).(*types.TypeName)
			if !ok || obj.IsAlias() || types.IsInterface(obj.Type()) {
				continue
			}
			if named := Named(obj.Type()); named != nil && named.TypeParams() == nil && named.NumMethods() > 0 {
				g.addCandidate(types.NewPointer(named), false)
			}
		}
	}
	for _, t := range g.classifier.Providers() {
		g.addCandidate(t, false)
	}
}

func (g *Graph) addCandidate(t types.Type, converted bool) {
	named := Named(t)
	if named == nil || g.fileAt(named.Obj().Pos()).double || types.IsInterface(t) && g.own[named.Obj().Pkg()] {
		return
	}
	for method := range g.Program.SSA.MethodSets.MethodSet(t).Methods() {
		shape := shapeOf(method.Obj())
		g.candidates[shape] = append(g.candidates[shape], candidate{t, converted})
	}
}

// methodShape is equal for a method of an interface and the methods that implement it.
type methodShape struct {
	name      string
	signature uint32
}

func shapeOf(method types.Object) methodShape {
	return methodShape{method.Name(), typeutil.MakeHasher().Hash(method.Type())}
}

// candidatesFor returns the types that have the interface's rarest method. Many have a Get, and few have all.
func (g *Graph) candidatesFor(iface *types.Interface) []candidate {
	var fewest []candidate
	for i := range iface.NumMethods() {
		if some := g.candidates[shapeOf(iface.Method(i))]; i == 0 || len(some) < len(fewest) {
			fewest = some
		}
	}
	return fewest
}

// Targets returns what a call of method on an unknown value of an interface type may reach: the types that the
// module converts to an interface or, if none fits, any of its types that does.
func (g *Graph) Targets(receiver types.Type, method *types.Func) []Target {
	key := methodKey{receiver, method}
	if known, ok := g.targets.Load(key); ok {
		return known.([]Target)
	}
	var targets []Target
	iface, ok := receiver.Underlying().(*types.Interface)
	if callee := g.Callee(method); ok && (callee.Own || !IsStandard(callee.Pkg)) {
		if targets = g.implementations(iface, method, true); len(targets) == 0 && callee.Own {
			targets = g.implementations(iface, method, false)
		}
	}
	g.targets.Store(key, targets)
	return targets
}

func (g *Graph) implementations(iface *types.Interface, method *types.Func, converted bool) []Target {
	var targets []Target
	for _, c := range g.candidatesFor(iface) {
		if c.converted != converted || !types.Implements(c.typ, iface) {
			continue
		}
		target := g.Method(c.typ, method)
		// A library's interface that only its own types implement is the library's business.
		if !target.Callee.Own && !g.Callee(method).Own {
			continue
		}
		if target.Func == nil {
			// A pool, a connection and a transaction all mean the same, as does a thin wrapper of one.
			if _, replaced := g.classifier.Classify(target.Callee); replaced {
				return []Target{target}
			}
		}
		target.Decorates = decorates(target, iface, method)
		if !slices.ContainsFunc(targets, func(t Target) bool { return t.Callee == target.Callee && Named(t.Type) == Named(c.typ) }) {
			targets = append(targets, target)
		}
	}
	return targets
}

func decorates(target Target, iface *types.Interface, method *types.Func) bool {
	if target.Func == nil {
		return false
	}
	for _, block := range target.Func.Blocks {
		for _, instr := range block.Instrs {
			if site, ok := instr.(ssa.CallInstruction); ok && site.Common().IsInvoke() && site.Common().Method.Name() == method.Name() {
				if inner := site.Common().Value; Holder(inner) != nil && types.Identical(inner.Type().Underlying(), iface) {
					return true
				}
			}
		}
	}
	return false
}

// Method returns t's method of the same name as method. Its Callee is nil if t has none.
func (g *Graph) Method(t types.Type, method *types.Func) Target {
	key := methodKey{t, method}
	if known, ok := g.methods.Load(key); ok {
		return known.(Target)
	}
	target := g.MethodNamed(t, method.Pkg(), method.Name())
	g.methods.Store(key, target)
	return target
}

// MethodNamed is Method by name. An exported name needs no package.
func (g *Graph) MethodNamed(t types.Type, pkg *types.Package, name string) Target {
	selection := g.Program.SSA.MethodSets.MethodSet(t).Lookup(pkg, name)
	if selection == nil {
		return Target{Type: t}
	}
	target := Target{Type: t, Callee: g.Callee(selection.Obj().(*types.Func))}
	if named := Named(t); !types.IsInterface(t) && (target.Callee.Own || named == nil || g.own[named.Obj().Pkg()]) {
		target.Func = g.Program.SSA.MethodValue(selection)
	}
	return target
}

// FunctionsOf returns the functions that may flow to v, by fields, globals, parameters and results.
func (g *Graph) FunctionsOf(v ssa.Value) []*ssa.Function {
	if known, ok := g.values.Load(v); ok {
		return known.([]*ssa.Function)
	}
	var found []*ssa.Function
	for _, source := range g.SourcesOf(v) {
		if fn, ok := source.(*ssa.Function); ok && !g.Func(fn).Double {
			found = append(found, fn)
		}
	}
	if g.built {
		g.values.Store(v, found)
	}
	return found
}

// FunctionsIn returns the functions that may be stored in a field or a global.
func (g *Graph) FunctionsIn(holder types.Object) []*ssa.Function {
	var found []*ssa.Function
	for _, stored := range g.stores[holder] {
		for _, fn := range g.FunctionsOf(stored) {
			if !slices.Contains(found, fn) {
				found = append(found, fn)
			}
		}
	}
	return found
}

// SourcesOf returns the functions and the results of library calls that may flow to v.
func (g *Graph) SourcesOf(v ssa.Value) []ssa.Value {
	search := sourceSearch{graph: g, seen: map[ssa.Value]bool{}, typ: v.Type()}
	search.follow(v)
	return search.found
}

type sourceSearch struct {
	graph *Graph
	typ   types.Type
	seen  map[ssa.Value]bool
	found []ssa.Value
}

func isElement(v ssa.Value) bool {
	if part, ok := v.(*ssa.Extract); ok {
		v = part.Tuple
	}
	lookup, ok := v.(*ssa.Lookup)
	return ok && Holder(lookup.X) != nil
}

func (s *sourceSearch) follow(v ssa.Value) {
	if s.seen[v] {
		return
	}
	s.seen[v] = true
	switch v := v.(type) {
	case *ssa.Function:
		s.found = append(s.found, v)
	case *ssa.MakeClosure:
		s.follow(v.Fn)
	case *ssa.ChangeType:
		s.follow(v.X)
	case *ssa.Phi:
		s.followAll(v.Edges)
	case *ssa.Extract:
		s.follow(v.Tuple)
	case *ssa.Lookup:
		s.followAll(s.graph.stores[Holder(v.X)])
	case *ssa.Field:
		s.followAll(s.graph.stores[Holder(v)])
	case *ssa.UnOp:
		s.followAll(s.graph.stores[Holder(v)])
		s.follow(v.X)
	case *ssa.Alloc:
		for _, use := range *v.Referrers() {
			if store, ok := use.(*ssa.Store); ok && store.Addr == v {
				s.follow(store.Val)
			}
		}
	case *ssa.FreeVar:
		s.followBinding(v)
	case *ssa.Parameter:
		index := slices.Index(v.Parent().Params, v)
		for _, site := range s.graph.Func(v.Parent()).sites {
			s.follow(site.Common().Args[index])
		}
	case *ssa.Call:
		if fn := v.Call.StaticCallee(); fn != nil && fn.Blocks != nil {
			s.followResults(fn)
		} else {
			s.found = append(s.found, v)
		}
	}
}

func (s *sourceSearch) followAll(values []ssa.Value) {
	for _, v := range values {
		s.follow(v)
	}
}

func (s *sourceSearch) followBinding(v *ssa.FreeVar) {
	makers := v.Parent().Referrers()
	if makers == nil {
		return
	}
	for _, maker := range *makers {
		if closure, ok := maker.(*ssa.MakeClosure); ok {
			s.follow(closure.Bindings[slices.Index(v.Parent().FreeVars, v)])
		}
	}
}

func (s *sourceSearch) followResults(fn *ssa.Function) {
	for _, block := range fn.Blocks {
		if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok {
			for _, result := range ret.Results {
				if types.Identical(result.Type().Underlying(), s.typ.Underlying()) {
					s.follow(result)
				}
			}
		}
	}
}

// Converts reports whether the module converts the named type, or a pointer to it, to an interface with methods.
func (g *Graph) Converts(pkg, name string) bool { return g.convertedNames[pkg+"."+name] }
