package entry

import (
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

// What the contexts of gin, Hertz, echo, fiber and Iris have in common: values kept by name, and a chain that goes on at Next.

func slot(m *flow.Machine, name string, initial *flow.Value) *flow.Value {
	return m.Slot(name, flow.Void, initial)
}

func setLocal(c *flow.Call) *flow.Value {
	c.Store(c.Slot("local", c.Arg(0).Unboxed(), unsetLocal(c)), c.Spread()[1])
	return c.Return(nil)
}

// unsetLocal is what a key holds before the module is seen to set it. A library's middleware may have.
func unsetLocal(c *flow.Call) *flow.Value {
	if keepsOwnLocal(c) {
		return flow.NilValue
	}
	v := flow.Term(flow.Field, "context value", c.Arg(0).Unboxed())
	v.Origin = flow.FromContext
	return v
}

// keepsOwnLocal reports whether the call is a Get in a function that also sets that key, as one does that makes a
// value on first use.
func keepsOwnLocal(c *flow.Call) bool {
	key, constant := c.Arg(0).Text()
	if !constant || c.Name() != "Get" || c.Here().Frame == nil {
		return false
	}
	setsKey := func(instr ssa.Instruction) bool {
		call, ok := instr.(*ssa.Call)
		if !ok || call.Call.StaticCallee() == nil || call.Call.StaticCallee().Name() != "Set" || len(call.Call.Args) != 3 {
			return false
		}
		name, ok := call.Call.Args[1].(*ssa.Const)
		onContext := isRequestType(call.Call.Args[0].Type())
		return ok && onContext && name.Value != nil && name.Value.ExactString() == strconv.Quote(key)
	}
	return slices.ContainsFunc(c.Here().Frame.Func.SSA.Blocks, func(b *ssa.BasicBlock) bool { return slices.ContainsFunc(b.Instrs, setsKey) })
}

func getLocal(c *flow.Call) *flow.Value {
	v := c.Load(c.Slot("local", c.Arg(0).Unboxed(), unsetLocal(c)))
	if t := c.ResultType(0); flow.ZeroOf(t).Kind != flow.Nil {
		return c.Each(v, (*flow.Value).Unboxed)
	}
	return c.Return(nil, v, flow.Truth(c.IsNil(v).Not()))
}

// callNext goes on with the chain, or notes a handler out of sight where middleware is followed by itself.
func callNext(c *flow.Call) *flow.Value {
	if proceed := flow.State[request](c.Machine).next; proceed != nil {
		return c.Return(proceed())
	}
	return next(c)
}

// always returns the arguments of a chain whose handlers all take the one context.
func always(ctx *flow.Value) func() []*flow.Value {
	return func() []*flow.Value { return []*flow.Value{ctx} }
}

// runChain calls each layer in turn, with the rest of the chain as its Next. With goesOn, the rest also runs when a
// layer returns without calling Next, and in both cases only where goesOn holds.
func runChain(m *flow.Machine, layers []layer, handler *flow.Value, reached func(), args func() []*flow.Value, goesOn func() cond.Cond) *flow.Value {
	state := flow.State[request](m)
	var run func(i int) *flow.Value
	run = func(i int) *flow.Value {
		outer := state.next
		defer func() { state.next = outer }()
		if i == len(layers) {
			state.next = func() *flow.Value { return flow.NilValue }
			reached()
			return call(m, handler, "ServeHTTP", toError, args()...)
		}
		middleware := m.Adopt(layers[i].value)
		if !m.IsResolved(middleware) {
			return run(i + 1)
		}
		p := newPassage(m, layers[i], goesOn, func([]*flow.Value) *flow.Value { return run(i + 1) })
		state.next = func() *flow.Value { return p.next(nil) }
		return p.through(nil, func() *flow.Value { return m.Apply(middleware, toError, args()...) })
	}
	return run(0)
}

// serveOnNext serves a chain that goes on only where a middleware calls Next.
func serveOnNext(m *flow.Machine, layers []layer, handler *flow.Value, reached func(), args []*flow.Value) *flow.Value {
	return runChain(m, layers, handler, reached, always(startRequest(m, args)), nil)
}

// routeByName registers a route whose method is the name of the call, or else its first argument.
func routeByName(c *flow.Call, r *router, handlerFirst bool) {
	operands := c.Spread()
	methods := []string{methodNamed(c.Name())}
	if methods[0] == "" {
		methods, operands = methodsIn(c, operands[0]), operands[1:]
	}
	switch last := len(operands) - 1; {
	case last < 1:
	case handlerFirst:
		r.handle(c, methods, operands[0], operands[1], operands[2:])
	default:
		r.handle(c, methods, operands[0], operands[last], operands[1:last])
	}
}

func isRouteMethod(name string, others libs.Set) bool {
	return methodNamed(name) != "" || others.Has(name)
}

// adaptHandler makes a framework's handler of net/http's.
func adaptHandler(c *flow.Call) *flow.Value {
	handler := c.Arg(0)
	return c.NativeFunc(func(c *flow.Call) *flow.Value {
		call(c.Machine, c.Adopt(handler), "ServeHTTP", toError, incoming(c.Machine, "w"), currentRequest(c.Machine))
		return c.Return(flow.NilValue)
	})
}

func requestSlot(m *flow.Machine) *flow.Value {
	request := flow.Term(flow.Symbol, "the request")
	request.Origin, request.NonZero = flow.FromRequest, true
	return slot(m, "request", request)
}

func currentRequest(m *flow.Machine) *flow.Value { return m.Load(requestSlot(m)) }

// startRequest makes the framework's context for a request that net/http's middleware may have seen already.
func startRequest(m *flow.Machine, args []*flow.Value) *flow.Value {
	if len(args) > 1 {
		m.Store(requestSlot(m), args[1])
	}
	return incoming(m, "c")
}
