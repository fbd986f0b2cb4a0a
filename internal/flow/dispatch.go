package flow

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// Which function a call goes to: a static callee, a function value, an implementation, or a built-in.

// dispatch makes the call that an instruction describes.
func (m *Machine) dispatch(call *ssa.CallCommon, fn *Value, args []*Value) *Value {
	switch callee := call.Value.(type) {
	case *ssa.Builtin:
		return m.builtin(callee.Name(), call, args)
	case *ssa.Function:
		return m.callRoutine(m.frame.code.constant(callee).routine, nil, args)
	}
	if call.IsInvoke() {
		return m.invoke(fn, call.Value.Type(), call.Method, args)
	}
	return m.apply(fn, call.Signature(), call.Value, args)
}

// Apply calls the function value fn, of signature sig. Missing arguments are unknown.
func (m *Machine) Apply(fn *Value, sig *types.Signature, args ...*Value) *Value {
	return m.apply(fn, sig, nil, args)
}

// NativeFunc returns a function value whose calls run do.
func (m *Machine) NativeFunc(do Meaning) *Value {
	return &Value{Kind: Func, Object: nativeFunc{do: do}, ID: m.newID(), NonZero: true}
}

type nativeFunc struct {
	Inert
	do Meaning
}

// Method serves an interface with one method, such as a handler's.
func (f nativeFunc) Method(c *Call) *Value { return f.do(c) }

func (m *Machine) apply(fn *Value, sig *types.Signature, source ssa.Value, args []*Value) *Value {
	switch fn = m.Narrow(fn.Unboxed()); {
	case fn.Kind == Choice:
		if targets := m.targets(fn); len(targets) > 0 {
			return m.callEach(fn, targets, func(fn *Value) *Value { return m.apply(fn, sig, source, args) })
		}
	case fn.Fn != nil:
		return m.callFunction(fn.Fn, fn.Args, args)
	case fn.Kind == Func:
		return fn.Object.Method(&Call{Machine: m, Sig: sig, Args: args})
	}
	c := &Call{Machine: m, Sig: sig, Recv: fn, Args: args}
	if found := m.functionsBehind(fn, source); len(found) > 0 && len(found) <= maxTargets {
		options := make([]*Value, len(found))
		for i, f := range found {
			options[i] = Closure(f)
		}
		return m.pick(fn, options, func(i int) *Value { return m.callFunction(found[i], nil, args) })
	}
	if result := m.library.Unknown(c); result != nil {
		return result
	}
	// What a library returned is the library's own, such as a context's cancel; and a getter has no effect.
	if fn.Kind != Result && fn.Kind != Nil && c.Context() != nil && !m.declaring {
		m.Emit(&Event{Verb: Unresolved, Name: "the function that is called here is not known"})
	}
	return c.opaque()
}

// functionsBehind returns what the module ever puts where the unknown function fn came from.
func (m *Machine) functionsBehind(fn *Value, source ssa.Value) []*ssa.Function {
	switch {
	case fn.holder != nil:
		return m.Graph.FunctionsIn(fn.holder)
	case source != nil && fn.Kind != Result && !isParameter(source):
		return m.Graph.FunctionsOf(source)
	}
	return nil
}

// IsResolved reports whether a call of the function value fn runs code of the module's, or a library's meaning.
func (m *Machine) IsResolved(fn *Value) bool {
	return slices.ContainsFunc(m.Alternatives(fn.Unboxed()), func(alt Alternative) bool {
		if alt.Fn != nil {
			return m.Graph.Func(alt.Fn).Callee.Own
		}
		return alt.Kind == Func || len(m.functionsBehind(alt.Value, nil)) > 0
	})
}

// CallMethod calls the method of this name on recv, an interface's value. It returns nil if recv's type is unknown.
func (m *Machine) CallMethod(recv *Value, name string, args ...*Value) *Value {
	if recv = m.Narrow(recv); recv.Kind == Choice {
		return m.Cases(m.targets(recv), func(recv *Value) *Value { return cmp.Or(m.CallMethod(recv, name, args...), Void) })
	}
	t := recv.Type
	if t == nil {
		return nil
	}
	method, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	if method, ok := method.(*types.Func); ok {
		return m.invoke(recv, t, method, args)
	}
	return nil
}

func isParameter(v ssa.Value) bool {
	if load, ok := v.(*ssa.UnOp); ok {
		v = load.X
	}
	switch v.(type) {
	case *ssa.Parameter, *ssa.FreeVar, *ssa.Alloc:
		return true
	}
	return false
}

const maxTargets = 24

// maxRecalled is the most options among which a subject is taken to choose alike at every call.
const maxRecalled = 3

// pick runs each of the options on its own part of the current path, and joins the results. Each option's variable is
// made just before its own, which keeps the conditions small.
func (m *Machine) pick(subject *Value, options []*Value, each func(i int) *Value) *Value {
	var result *Value
	rest, after := m.Path, cond.False
	for i, option := range options {
		path := rest
		if m.Path = rest; i < len(options)-1 {
			relation := Arbitrary
			if len(options) > maxRecalled {
				relation = IsTrue
			}
			test := Term(Result, "is", subject, option)
			test.Origin = 0
			is := m.atom(relation, test, nil)
			path, rest = m.And(rest, is), m.And(rest, is.Not())
		}
		if m.Path = path; path != cond.False {
			if v := each(i); m.Path != cond.False {
				result, after = m.Choose(path, v, result), m.Or(after, m.Path)
			}
		}
	}
	m.Path = after
	return cmp.Or(result, Void)
}

// callEach makes a call for each thing that its receiver or function may be. Values of one type share a call.
func (m *Machine) callEach(subject *Value, targets []Alternative, each func(*Value) *Value) *Value {
	var kinds []Alternative
	for _, alt := range targets {
		at := slices.IndexFunc(kinds, func(known Alternative) bool {
			return known.Kind == Boxed && alt.Kind == Boxed && types.Identical(known.Type, alt.Type)
		})
		if at < 0 {
			kinds = append(kinds, alt)
		} else {
			kinds[at] = Alternative{Box(alt.Type, m.Choose(alt.Path, alt.Args[0], kinds[at].Args[0])), m.Or(alt.Path, kinds[at].Path)}
		}
	}
	if len(kinds) == 1 {
		return each(kinds[0].Value)
	}
	if len(kinds) <= maxRecalled && !m.isStale(subject) {
		return m.Cases(kinds, each)
	}
	options := make([]*Value, len(kinds))
	for i, kind := range kinds {
		options[i] = kind.Value
	}
	return m.pick(subject, options, func(i int) *Value { return each(options[i]) })
}

func (m *Machine) callFunction(fn *ssa.Function, bindings, args []*Value) *Value {
	return m.callRoutine(m.program.routineOf(fn), bindings, args)
}

func (m *Machine) callRoutine(target *routine, bindings, args []*Value) *Value {
	c := Call{Machine: m, Callee: target.Callee, Sig: target.signature, Args: args, routine: target, bindings: bindings}
	if target.isMethod && len(args) > 0 {
		c.Recv, c.Args = args[0], args[1:]
	}
	if target.hasBody {
		if c.body = target.Func; target.IsWrapper() || target.meaning() == nil {
			return c.proceedWith(args)
		}
	}
	// Only a call that a library gets to see is put on the heap.
	return new(c).answer()
}

// answer asks the receiver, then the libraries, and then runs the callee's body.
func (c *Call) answer() *Value {
	if c.Recv != nil && c.body == nil {
		if c.Recv = c.Narrow(c.Recv); c.Recv.Kind == Choice && holdsObject(c.Recv) {
			return c.Cases(c.targets(c.Recv), func(recv *Value) *Value {
				one := *c
				one.Recv = recv
				return one.answer()
			})
		}
		if object := c.receiverObject(); object != nil {
			if result := object.Method(c); result != nil {
				return result
			}
		}
	}
	if meaning := c.meaning(); meaning != nil {
		if result := meaning(c); result != nil {
			return result
		}
	}
	return c.Proceed()
}

func (c *Call) meaning() Meaning {
	if c.routine != nil && c.routine.Callee == c.Callee {
		return c.routine.meaning()
	}
	return c.library.Meaning(c.Callee)
}

func (c *Call) receiverObject() Object {
	recv := c.Recv.Unboxed()
	if recv.Kind == Pointer {
		if held := c.own(recv.cell); held.parts == nil {
			recv = c.Narrow(held.value)
		}
	}
	return recv.Object
}

func holdsObject(v *Value) bool {
	holds := false
	v.Walk(func(v *Value) bool {
		holds = holds || v.Object != nil && v.Kind != Row && v.Kind != Link
		return v.Kind == Choice || v.Kind == Boxed
	})
	return holds
}

// Invoke calls the method of this name on recv, a value of the interface type t.
func (m *Machine) Invoke(recv *Value, t types.Type, name string, args ...*Value) *Value {
	method, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	if method, ok := method.(*types.Func); ok {
		return m.invoke(recv, t, method, args)
	}
	return m.Unknown(nil, 0)
}

func (m *Machine) invoke(recv *Value, t types.Type, method *types.Func, args []*Value) *Value {
	recv = m.Narrow(recv)
	if method.Name() == "Error" && len(args) == 0 && isErrorLike(t) {
		return ErrorText(recv)
	}
	c := &Call{Machine: m, Callee: m.Graph.Callee(method), Sig: method.Signature(), Recv: recv, Args: args}
	switch {
	case recv.Kind == Choice && recv.Has(FromFault) && recv.height > maxCompared:
		return c.Derived()
	case recv.Kind == Choice && !IsContext(t):
		if targets := m.targets(recv); len(targets) > 0 {
			return m.callEach(recv, targets, func(recv *Value) *Value { return m.invoke(recv, t, method, args) })
		}
	case recv.Kind == Boxed:
		if target := m.Graph.Method(recv.Type, method); target.Callee != nil {
			return c.reach(target, recv.Args[0])
		}
	case recv.Type != nil && (recv.Kind == Native || recv.Kind == Link):
		if target := m.Graph.Method(recv.Type, method); target.Callee != nil && target.Func == nil {
			return c.reach(target, recv)
		}
	}
	if recv.Object != nil && recv.Kind != Row || m.library.Replaces(c.Callee) {
		return c.answer()
	}
	return c.reachAny(m.Graph.Targets(t, method))
}

func (c *Call) reach(target callgraph.Target, recv *Value) *Value {
	// The policy may name the interface's method, and not the one behind it.
	call := func(*Call) *Value {
		if target.Func != nil {
			return c.callFunction(target.Func, nil, append([]*Value{recv}, c.Args...))
		}
		direct := *c
		direct.Callee, direct.Recv = target.Callee, recv
		return direct.answer()
	}
	return c.library.Around(c, call)
}

// reachAny calls whichever implementation an unknown receiver has.
func (c *Call) reachAny(targets []callgraph.Target) *Value {
	matters := func(t callgraph.Target) bool {
		return t.Func == nil || knownReach(c.Graph.Func(t.Func)) != 0
	}
	// A decorator does not wrap itself.
	outer := slices.DeleteFunc(slices.Clone(targets), func(t callgraph.Target) bool { return t.Func != nil && c.onStack(c.Graph.Func(t.Func)) })
	// To follow a decorator is to follow what it wraps too.
	if at := slices.IndexFunc(outer, func(t callgraph.Target) bool { return t.Decorates }); at >= 0 {
		outer = outer[at : at+1]
	}
	switch {
	case len(targets) == 0 && c.Callee.Own && c.library.Meaning(c.Callee) == nil:
		c.Emit(&Event{Verb: Unresolved, Name: c.Callee.String() + " has no implementation in the module"})
		return c.opaque()
	case len(outer) == 0:
		return c.answer()
	case len(outer) > 2 && !slices.ContainsFunc(outer, matters):
		return c.answer()
	case len(outer) > maxTargets:
		c.Emit(&Event{Verb: Unresolved, Name: c.Callee.String() + " has too many implementations to follow"})
		return c.opaque()
	}
	options := make([]*Value, len(outer))
	for i, target := range outer {
		options[i] = Box(target.Type, NilValue)
	}
	return c.pick(c.Recv, options, func(i int) *Value { return c.reach(outer[i], c.Recv) })
}

func (m *Machine) builtin(name string, call *ssa.CallCommon, args []*Value) *Value {
	switch name {
	case "len":
		return m.Len(args[0])
	case "append":
		if types.Identical(Elem(call.Args[0].Type()), types.Typ[types.Byte]) {
			return Term(Result, name, m.Content(args[0]), m.Content(args[1]))
		}
		return m.appendTo(m.Narrow(args[0]), args[1])
	case "delete":
		if shared := m.sharedMap(call.Args[0], Elem(call.Args[0].Type())); shared != "" {
			m.MapAccess(Delete, shared, args[1], nil)
		}
		return Void
	case "recover":
		return NilValue
	case "ssa:wrapnilchk":
		return args[0]
	}
	return Term(Result, name, args...)
}
