// Package entry finds the ways into a program: routes, RPC methods and message handlers, each with the middleware
// that wraps it. It gives meanings to the calls that register them, and runs each chain as its framework would.
package entry

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
	"github.com/idemlint/idemlint/internal/result"
)

// Point is a way in.
type Point struct {
	Kind result.OperationKind
	// Name is empty for a handler of messages, which goes by the name of its function.
	Name string
	// Place is where it is registered.
	Place flow.Place
	// Nacked says that a message which fails comes back without end, whatever else has retried it.
	Nacked bool

	// Chain is the same for points that run the same middleware and handler, and is 0 where that is not known.
	Chain uint64

	serve func(*flow.Machine) *flow.Value
	// bare serves with no middleware. It is nil where there is none.
	bare func(*flow.Machine) *flow.Value
	// rewritten says that the middleware may see another path than the route's.
	rewritten bool
}

// Serve sends one request in. Where the middleware is not seen to reach the handler, that is followed by itself:
// the middleware may be what was not understood.
func (p *Point) Serve(m *flow.Machine) *flow.Value {
	answer := p.serve(m)
	if state := flow.State[request](m); p.bare != nil && !state.handled {
		m.Path = cond.True
		return p.bare(m)
	}
	return answer
}

// registry is what one run has registered.
type registry struct {
	flow.Inert
	routers map[uint64]*router // those that the run was given, by the ID of their values
	routes  []*route
	servers []*flow.Value // the outermost handlers
	// points are made when the run is over, since middleware may be added after its handlers.
	points []func(*flow.Trace) *Point
}

func (r *registry) add(point func(*flow.Trace) *Point) { r.points = append(r.points, point) }

// Points returns what the run registered.
func Points(t *flow.Trace) []*Point {
	r := flow.State[registry](t.Machine)
	points := r.resolveRoutes(t)
	for _, point := range r.points {
		points = append(points, point(t))
	}
	return points
}

// request is the state of the one request that a run serves.
type request struct {
	flow.Inert
	handOver int        // the first hand-over that belongs to the handler
	handled  bool       // the handler was called
	from     flow.Place // where
	// function is what was registered as the handler, for when it does too little to be followed.
	function *ssa.Function
	targets  map[*router]func(*flow.Machine, []*flow.Value)
	next     func() *flow.Value
}

// enterHandler notes that the middleware is behind, and what is called next is the handler.
func enterHandler(m *flow.Machine) {
	if r := flow.State[request](m); !r.handled || m.HandOverCount() >= r.handOver {
		r.handOver, r.handled, r.from = m.HandOverCount(), true, m.Here()
	}
}

// layer is one middleware.
type layer struct {
	value *flow.Value
	path  cond.Cond // where the set-up adds it
	// optional says that the set-up may register the handler without it.
	optional bool
}

func layersOf(c *flow.Call, values []*flow.Value) []layer {
	layers := make([]layer, len(values))
	for i, v := range values {
		layers[i] = layer{value: v, path: c.Path}
	}
	return layers
}

// settle says of each layer whether it is always there for a handler that is registered on path.
func settle(t *flow.Trace, path cond.Cond, layers []layer) []layer {
	var settled []layer
	for _, l := range layers {
		if t.Meets(path, l.path) {
			l.value, l.optional = t.Under(path, l.value), !t.Implies(t.Healthy(path), t.Healthy(l.path))
			settled = append(settled, l)
		}
	}
	return settled
}

func chainOf(handler *flow.Value, layers []layer) *flow.Value {
	parts := []*flow.Value{handler}
	for _, l := range layers {
		parts = append(parts, l.value, flow.Truth(cond.Of(l.optional)))
	}
	return flow.Term(flow.Tuple, "", parts...)
}

// wrap applies middleware of the form func(Handler) Handler, the first outermost. A library's own passes requests on.
func wrap(m *flow.Machine, layers []layer, handler *flow.Value, method string) *flow.Value {
	for _, l := range slices.Backward(layers) {
		middleware := m.Adopt(l.value)
		apply := func(next *flow.Value) *flow.Value { return m.Apply(middleware, oneToOne, next) }
		if !m.IsResolved(middleware) {
			if middleware.Kind != flow.Boxed || m.Graph.MethodNamed(middleware.Type, nil, method).Func == nil {
				continue
			}
			apply = func(next *flow.Value) *flow.Value { return m.CallMethod(middleware, method, next) }
		}
		handler = wrapOne(m, l, handler, apply)
	}
	return handler
}

func wrapOne(m *flow.Machine, l layer, handler *flow.Value, apply func(next *flow.Value) *flow.Value) *flow.Value {
	if !l.optional {
		return apply(handler)
	}
	return m.NativeFunc(func(c *flow.Call) *flow.Value {
		serve := func(handler *flow.Value, args []*flow.Value) *flow.Value {
			return call(m, handler, "ServeHTTP", c.Sig, args...)
		}
		p := newPassage(m, l, nil, func(args []*flow.Value) *flow.Value { return serve(handler, args) })
		next := m.NativeFunc(func(c *flow.Call) *flow.Value { return p.next(c.Args) })
		return p.through(c.Args, func() *flow.Value { return serve(apply(next), c.Args) })
	})
}

var (
	anything = types.NewParam(0, nil, "", types.NewInterfaceType(nil, nil))
	failure  = types.NewParam(0, nil, "", types.Universe.Lookup("error").Type())
	oneToOne = types.NewSignatureType(nil, nil, nil, types.NewTuple(anything), types.NewTuple(anything), false)
	toError  = types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(failure), false)
	toAnswer = types.NewSignatureType(nil, nil, nil, nil, types.NewTuple(anything, failure), false)
)

// call runs a handler: a function, or a value with a method of the given name.
func call(m *flow.Machine, handler *flow.Value, method string, sig *types.Signature, args ...*flow.Value) *flow.Value {
	return m.Cases(m.Alternatives(handler), func(handler *flow.Value) *flow.Value {
		if r, ok := handler.Unboxed().Object.(*router); ok {
			return r.dispatch(m, args)
		}
		noteFunction(m, handler, method)
		ownMethod := handler.Kind == flow.Boxed && m.Graph.MethodNamed(handler.Type, nil, method).Func != nil
		if !ownMethod && (m.IsResolved(handler) || handler.Unboxed().Kind == flow.Func) {
			return m.Apply(handler, sig, args...)
		}
		if ownMethod || handler.Unboxed().Kind != flow.Result && !isInert(handler) {
			before := len(m.Events())
			result := m.CallMethod(handler, method, args...)
			foreign := handler.Kind == flow.Boxed && !ownMethod && len(m.Events()) == before
			if result != nil && !foreign {
				return result
			}
		}
		serveUnseen(m, handler)
		return m.Apply(flow.Term(flow.Result, ""), sig)
	})
}

// incoming returns an unknown part of the request.
func incoming(m *flow.Machine, name string) *flow.Value {
	v := m.Unknown(nil, flow.FromRequest)
	v.Name, v.NonZero = name, true
	return v
}

func incomingContext(m *flow.Machine) *flow.Value {
	return m.Unknown(nil, flow.FromContext|flow.FromDeadline)
}

// Rules gives the frameworks' calls their meanings. It implements libs.Extension.
type Rules struct{}

type ruleSet func(*callgraph.Callee) *libs.Rule

var frameworks = map[string]ruleSet{}

// Rule implements libs.Extension.
func (Rules) Rule(pkg string, callee *callgraph.Callee) *libs.Rule {
	if rules := frameworks[pkg]; rules != nil {
		if rule := rules(callee); rule != nil {
			return rule
		}
	}
	if callee.Own {
		if !makesHandler(callee.Obj.Signature()) {
			return nil
		}
		return &libs.Rule{Partial: true, Meaning: (*flow.Call).EnterMaker}
	}
	if rule := generatedServiceRule(callee); rule != nil {
		return rule
	}
	if wrapsHandler(callee.Obj.Signature()) && !strings.HasSuffix(pkg, "/idemhttp") {
		return &libs.Rule{Meaning: passOn}
	}
	return nil
}

func registers(meaning flow.Meaning) *libs.Rule {
	return &libs.Rule{Reach: callgraph.Registers, Meaning: meaning}
}

func computes(meaning flow.Meaning) *libs.Rule { return &libs.Rule{Meaning: meaning} }

// isHandlerType reports whether t is a framework's type for a handler.
func isHandlerType(t types.Type) bool {
	pkg, name := callgraph.TypeName(t)
	return frameworks[libs.Unversioned(pkg)] != nil && libs.Set("Handler HandlerFunc Handle UnaryHandler StreamHandler UnaryFunc NoPublishHandlerFunc").Has(name)
}

// makesHandler reports whether a function returns a handler or a middleware, of a framework's type or the module's own.
func makesHandler(sig *types.Signature) bool {
	if sig.Results().Len() != 1 || sig.Recv() != nil && types.IsInterface(sig.Recv().Type()) {
		return false
	}
	made, isFunc := sig.Results().At(0).Type().Underlying().(*types.Signature)
	if !isFunc {
		return false
	}
	for param := range made.Params().Variables() {
		if isRequestType(param.Type()) || isHandlerType(param.Type()) {
			return true
		}
	}
	return false
}

// wrapsHandler reports whether a function makes a handler of another.
func wrapsHandler(sig *types.Signature) bool {
	if sig.Results().Len() != 1 || !isHandlerType(sig.Results().At(0).Type()) {
		return false
	}
	for param := range sig.Params().Variables() {
		if types.Identical(param.Type(), sig.Results().At(0).Type()) {
			return true
		}
	}
	return false
}

// passOn is a library's middleware, which is no guard and has no effect.
func passOn(c *flow.Call) *flow.Value {
	for i := range c.Args {
		if types.Identical(c.ArgType(i), c.ResultType(0)) {
			return c.Arg(i)
		}
	}
	return nil
}

// Unknown implements libs.Extension.
func (Rules) Unknown(c *flow.Call) *flow.Value {
	switch {
	case wrapsHandler(c.Sig):
		return passOn(c)
	case c.Recv.Type != nil && isHandlerType(c.Recv.Type):
		return next(c)
	case c.Context() == nil && isHook(c):
		c.Emit(&flow.Event{Verb: flow.Unresolved, Name: "the function that is called here is not known"})
	}
	return nil
}

// isHook reports whether the unknown function is kept in a field or a table and can fail, as a getter cannot.
func isHook(c *flow.Call) bool {
	last := c.Sig.Results().Len() - 1
	return c.Recv.Kind == flow.Field && c.Recv.Has(flow.FromState) && last >= 0 && flow.IsError(c.ResultType(last))
}

// next is the call of a handler that is out of sight.
func next(c *flow.Call) *flow.Value {
	if c.Recv != nil && c.Recv.Kind == flow.Result && c.Recv.Callee != nil {
		serveUnseen(c.Machine, c.Recv)
	} else {
		c.Emit(&flow.Event{Verb: flow.Next, Name: "the next handler"})
	}
	return c.Return(nil)
}
