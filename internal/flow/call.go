package flow

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// Call is a call that a library's meaning is asked about.
type Call struct {
	*Machine
	Callee *callgraph.Callee // nil for a function value that is unknown
	Sig    *types.Signature
	Recv   *Value // nil for a function
	Args   []*Value

	body     *callgraph.Func
	bindings []*Value
}

// Name returns the name of the function or method.
func (c *Call) Name() string { return c.Callee.Name }

// Arg returns argument i as it is on the current path, or nil's value if there is none.
func (c *Call) Arg(i int) *Value {
	if i < 0 || i >= len(c.Args) {
		return NilValue
	}
	return c.Narrow(c.Args[i])
}

// ArgType returns the declared type of parameter i.
func (c *Call) ArgType(i int) types.Type { return c.Sig.Params().At(i).Type() }

// ResultType returns the type of result i, or nil if there is none.
func (c *Call) ResultType(i int) types.Type {
	if i >= c.Sig.Results().Len() {
		return nil
	}
	return c.Sig.Results().At(i).Type()
}

// Context returns the argument that is a context, or nil.
func (c *Call) Context() *Value {
	for i := range min(len(c.Args), c.Sig.Params().Len()) {
		if IsContext(c.ArgType(i)) {
			return c.Args[i]
		}
	}
	return nil
}

// Operands returns the arguments but for contexts, with the variadic ones spread out. The first known of them
// are surely in their places; the rest may be absent, or stand for many.
func (c *Call) Operands() (operands []*Value, known int) {
	known = -1
	for i, arg := range c.Args {
		switch last := c.Sig.Params().Len() - 1; {
		case i == last && c.Sig.Variadic():
			for _, e := range c.Elements(arg) {
				if known < 0 && (e.Many || !e.Always) {
					// Of many, the first is still in its place.
					if known = len(operands); e.Always {
						known++
					}
				}
				operands = append(operands, c.Narrow(e.Value))
			}
		case i > last || !IsContext(c.ArgType(i)):
			operands = append(operands, c.Narrow(arg))
		}
	}
	if known < 0 {
		known = len(operands)
	}
	return operands, known
}

// Spread returns the arguments but for contexts, with the variadic ones spread out.
func (c *Call) Spread() []*Value {
	operands, _ := c.Operands()
	return operands
}

// Return returns the call's results: err for an error, the values in order for the others, and unknown ones after that.
func (c *Call) Return(err *Value, values ...*Value) *Value {
	results := make([]*Value, c.Sig.Results().Len())
	for i := range results {
		switch t := c.ResultType(i); {
		case IsError(t) && err != nil:
			results[i] = err
		case !IsError(t) && len(values) > 0:
			results[i], values = values[0], values[1:]
		default:
			results[i] = c.Unknown(t, 0)
		}
	}
	return Results(results...)
}

// Link returns the receiver's chain with this call as one more link.
func (c *Call) Link() *Value {
	prev := c.Recv
	if prev == nil {
		prev = NilValue
	}
	link := Then(c.Narrow(prev), c.Name(), c.Spread()...)
	link.Callee, link.Type = c.Callee, c.ResultType(0)
	return link
}

// HasBody reports whether the callee is the module's own, with a body.
func (c *Call) HasBody() bool { return c.body != nil }

// Proceed makes the call as if it had no meaning.
func (c *Call) Proceed() *Value {
	m := c.Machine
	if c.body == nil {
		return c.opaque()
	}
	args := c.Args
	if c.Recv != nil {
		args = append([]*Value{c.Recv}, args...)
	}
	if !m.worthEntering(c.body, args) {
		return c.skip()
	}
	limit := m.limit
	// A callee may not starve those that come after it.
	m.limit -= max(0, limit-m.spent()) / 12
	defer func() { m.limit = limit }()
	// Of a large function that only reads, the first reads are what its caller decides by.
	if m.frame != nil && c.body.Reach&(callgraph.Effects|callgraph.Registers) == 0 && !slices.ContainsFunc(slices.Concat(args, c.bindings), m.mayAct) && !m.SetUp && !m.declaring {
		m.limit = min(m.limit, m.spent()+readingBudget)
	}
	if m.frame == nil || m.frame.plain > 0 || !isPlain(c.body, args) {
		return m.enter(c.body, c.bindings, args)
	}
	// A mere computation gets a small budget of its own, and is left unknown if that does not do.
	var result *Value
	if !m.SetUp && !m.declaring {
		m.limit = min(m.limit, m.spent()+plainBudget)
	}
	if m.entered[c.body] >= 0 && m.bounded(plainBudget*workPerStep, func() { result = m.enter(c.body, c.bindings, args) }) {
		return result
	}
	m.entered[c.body] = -1
	return c.skip()
}

func isPlain(fn *callgraph.Func, args []*Value) bool {
	return fn.Reach&^callgraph.Unknown == 0 && !hasCallback(args) && !fn.IsWrapper() && (!fn.CallsBack || fn.SSA.Parent() == nil)
}

const (
	maxDepth      = 96
	maxPlainDepth = 6
	readingBudget = 2_500
	plainBudget   = 1_200
	checkerCost   = 120
	cheapCost     = 400
	heavyCost     = 6_000
	maxHeavyCalls = 3
)

func (m *Machine) worthEntering(fn *callgraph.Func, args []*Value) bool {
	f := m.frame
	if f == nil {
		return true
	}
	if f.Depth >= maxDepth || m.isRecursive(fn, args) || fn.Double {
		return false
	}
	if m.spent() > m.limit {
		return (fn.Cost <= cheapCost || hasCallback(args) && fn.Reach&callgraph.Effects == 0) && m.spent() < m.limit+stepBudget/4 && f.plain <= 1
	}
	switch reach := fn.Reach &^ callgraph.Unknown; {
	case fn.IsWrapper() || hasCallback(args):
		return true
	case m.declaring:
		return reach == 0 && fn.Cost <= heavyCost && fn.Callee.Name != "init" && f.plain < maxPlainDepth
	case reach&callgraph.Registers != 0:
		return true
	case reach != 0:
		return fn.Cost <= heavyCost || m.entered[fn] < maxHeavyCalls
	case fn.CallsBack && fn.SSA.Parent() != nil:
		return true
	case fn.Telemetry:
		return false
	case fn.Reach != 0:
	case fn.SSA.Signature.Results().Len() == 0 && (!fn.Mutates || !slices.ContainsFunc(args, m.isChangeable)) && !slices.ContainsFunc(args, isBoxedPointer):
		return false
	case fn.Cost > checkerCost && m.onlyChecks(fn, args):
		return false
	case f.Func.Reach&^callgraph.Unknown == callgraph.Supports && !m.inserted:
		// How an error is worded for the client matters only once there may have been a duplicate.
		return false
	}
	return f.plain < maxPlainDepth
}

// onlyChecks reports whether fn gives only a yes, a no or a complaint about things that no access has yielded.
func (m *Machine) onlyChecks(fn *callgraph.Func, args []*Value) bool {
	results := fn.SSA.Signature.Results()
	if results.Len() != 1 || !isBasic(results.At(0).Type(), types.IsBoolean) && (!IsError(results.At(0).Type()) || !returnsNil(fn.SSA)) {
		return false
	}
	return !slices.ContainsFunc(args, func(v *Value) bool {
		return v.Kind == Error || m.Content(v).Has(FromRow|FromFault|FromResponse|FromLoop) || (fn.Mutates || isBoxedPointer(v)) && m.IsPrivate(v)
	})
}

func isBoxedPointer(v *Value) bool {
	return v.Kind == Boxed && v.Args[0].Kind == Pointer && v.Args[0].cell.parent == nil && !v.Args[0].cell.written
}

func returnsNil(fn *ssa.Function) bool {
	return slices.ContainsFunc(fn.Blocks, func(b *ssa.BasicBlock) bool {
		ret, ok := b.Instrs[len(b.Instrs)-1].(*ssa.Return)
		if !ok {
			return false
		}
		_, isNil := ret.Results[0].(*ssa.Const)
		return isNil
	})
}

// isChangeable reports whether what a callee stores through v may matter to this request.
func (m *Machine) isChangeable(v *Value) bool {
	v = v.Unboxed()
	if v.cell != nil {
		return v.Kind != List && v.cell.owner == m.heap && !v.cell.root().shared
	}
	return v.Kind != Const && v.Kind != Concat && v.Kind != Link && v.Has(FromRow|FromRequest) || v.Kind == Choice
}

// isRecursive allows a function twice on the stack where it is given other callbacks, as a transaction helper is.
func (m *Machine) isRecursive(fn *callgraph.Func, args []*Value) bool {
	allowed := 0
	switch {
	case fn.IsWrapper() || fn.SSA.Parent() != nil:
		allowed = 8
	case hasCallback(args):
		allowed = 4
	case fn.Cost <= cheapCost:
		allowed = 1
	}
	for f := m.frame; f != nil; f = f.Caller.Frame {
		if f.Func == fn {
			if allowed--; allowed < 0 {
				return true
			}
		}
	}
	return false
}

func hasCallback(args []*Value) bool {
	return slices.ContainsFunc(args, func(v *Value) bool { return v.Unboxed().Kind == Func })
}

// skip stands in for a function of the module that is not followed here.
func (c *Call) skip() *Value {
	acts := c.body.Reach&(callgraph.Effects|callgraph.Unknown) != 0 && c.body.Reach != callgraph.Unknown && !c.onStack(c.body) || c.body.CallsBack && slices.ContainsFunc(slices.Concat(c.Args, c.bindings), c.mayAct)
	if c.body.Reach&callgraph.Effects != 0 && !c.onStack(c.body) {
		c.noteCut()
	}
	if acts && !c.declaring {
		c.Emit(&Event{Verb: Unresolved, Name: c.Callee.String() + " is too deep to follow from here"})
	}
	inputs := c.inputs()
	c.fillOutputs()
	return c.results(inputs)
}

// cutReach is how many calls above a cut are taken to have lost something by it.
const cutReach = 3

// noteCut marks the calls around a function that was not followed, so that they are followed again by themselves.
func (m *Machine) noteCut() {
	for f, left := m.frame, cutReach; f != nil && left > 0; f = f.Caller.Frame {
		if f.cut = true; f.IsWritten() && f.Func.SSA.Parent() == nil {
			left--
		}
	}
}

// mayAct reports whether v is, or is a variable that holds, a function that may have an effect.
func (m *Machine) mayAct(v *Value) bool {
	if v.Kind == Pointer {
		v = m.Load(v)
	}
	return v.Kind == Func && (v.Fn == nil || m.Graph.Func(v.Fn).CallsBack || m.Graph.Func(v.Fn).Reach&callgraph.Acts != 0)
}

func (m *Machine) onStack(fn *callgraph.Func) bool {
	for f := m.frame; f != nil; f = f.Caller.Frame {
		if f.Func == fn {
			return true
		}
	}
	return false
}

// dispatch makes the call that an instruction describes.
func (m *Machine) dispatch(call *ssa.CallCommon, fn *Value, args []*Value) *Value {
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		return m.builtin(builtin.Name(), call, args)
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
	target := m.Graph.Func(fn)
	c := &Call{Machine: m, Callee: target.Callee, Sig: fn.Signature, Args: args, bindings: bindings}
	if fn.Signature.Recv() != nil && len(args) > 0 {
		c.Recv, c.Args = args[0], args[1:]
	}
	if fn.Blocks != nil {
		if c.body = target; target.IsWrapper() {
			return c.Proceed()
		}
	}
	return c.answer()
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
	if meaning := c.library.Meaning(c.Callee); meaning != nil {
		if result := meaning(c); result != nil {
			return result
		}
	}
	return c.Proceed()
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
		return t.Func == nil || c.Graph.Func(t.Func).Reach&^callgraph.Unknown != 0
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
