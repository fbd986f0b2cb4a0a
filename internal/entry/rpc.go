package entry

import (
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
	"github.com/idemlint/idemlint/internal/result"
)

// gRPC and connect.

const grpcPath = "google.golang.org/grpc"

func init() {
	frameworks[grpcPath] = grpcRule
	frameworks["connectrpc.com/connect"] = connectRule
	frameworks["github.com/bufbuild/connect-go"] = connectRule
	frameworks["github.com/grpc-ecosystem/go-grpc-middleware"] = func(callee *callgraph.Callee) *libs.Rule {
		if strings.Contains(callee.Name, "UnaryServer") {
			return computes(gather)
		}
		return nil
	}
}

// interceptors is an option that adds some, or a server that has them.
type interceptors struct {
	flow.Inert
	layers []layer
	maker  *flow.Machine
}

// gather returns the interceptors among the call's arguments, and inside them.
func gather(c *flow.Call) *flow.Value {
	all := &interceptors{maker: c.Machine}
	adds := strings.Contains(c.Name(), "Interceptor") || strings.Contains(c.Name(), "UnaryServer")
	for i, arg := range c.Args {
		elements := []flow.Element{{Value: arg, Path: cond.True}}
		if c.Sig.Variadic() && i == len(c.Args)-1 {
			elements = c.Elements(arg)
		}
		for _, e := range elements {
			if _, ok := c.Narrow(e.Value).Unboxed().Object.(*interceptors); ok {
				all.layers = append(all.layers, interceptorsOf(c, e.Value)...)
			} else if adds {
				all.layers = append(all.layers, layer{value: e.Value, path: c.And(c.Path, e.Path)})
			}
		}
	}
	return c.Wrap(all, c.ResultType(0))
}

func interceptorsOf(c *flow.Call, v *flow.Value) []layer {
	known, ok := c.Narrow(v).Unboxed().Object.(*interceptors)
	if !ok {
		return nil
	}
	layers := slices.Clone(known.layers)
	for i := range layers {
		if known.maker != c.Machine {
			layers[i].value, layers[i].path = c.Adopt(layers[i].value), c.Path
		}
	}
	return layers
}

func grpcRule(callee *callgraph.Callee) *libs.Rule {
	switch callee.Name {
	case "NewServer", "UnaryInterceptor", "ChainUnaryInterceptor":
		return computes(gather)
	case "RegisterService":
		return registers(registerService)
	}
	return nil
}

func registerService(c *flow.Call) *flow.Value {
	desc, t := c.Arg(0), c.ArgType(0)
	service, _ := c.Member(desc, t, "ServiceName").Text()
	for _, list := range []string{"Methods", "Streams"} {
		field := strings.TrimSuffix(list, "s") + "Name"
		for _, e := range c.Elements(c.Member(desc, t, list)) {
			if e.Value.Kind == flow.Struct {
				name, _ := c.Member(e.Value, e.Value.Type, field).Text()
				addGRPC(c, "/"+service+"/"+name, c.Recv, c.Arg(1), list == "Methods")
			}
		}
	}
	return flow.Void
}

// goName returns the Go name of the method in "/package.Service/Method".
func goName(procedure string) string {
	name := procedure[strings.LastIndexByte(procedure, '/')+1:]
	words := strings.Split(name, "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:min(1, len(word))]) + word[min(1, len(word)):]
	}
	return strings.Join(words, "")
}

func addRPC(c *flow.Call, procedure string, layers []layer, serve func(*flow.Machine, []layer) *flow.Value) {
	place, path := c.Here(), c.Path
	flow.State[registry](c.Machine).add(func(t *flow.Trace) *Point {
		settled := settle(t, path, layers)
		return &Point{
			Kind: result.RPC, Name: procedure, Place: place,
			serve: func(m *flow.Machine) *flow.Value { return serve(m, settled) },
			bare:  func(m *flow.Machine) *flow.Value { return serve(m, nil) },
		}
	})
}

func addGRPC(c *flow.Call, procedure string, server, service *flow.Value, unary bool) {
	layers := interceptorsOf(c, server)
	if !unary {
		layers = nil
	}
	addRPC(c, procedure, layers, func(m *flow.Machine, layers []layer) *flow.Value {
		info := m.Wrap(callInfo{procedure: procedure}, nil)
		handler := m.NativeFunc(func(c *flow.Call) *flow.Value {
			enterHandler(m)
			if !unary {
				c.Args = nil
			}
			return callService(m, m.Adopt(service), goName(procedure), c.Args)
		})
		for i := len(layers) - 1; i >= 0; i-- {
			if interceptor := m.Adopt(layers[i].value); m.IsResolved(interceptor) {
				handler = wrapOne(m, layers[i], handler, func(next *flow.Value) *flow.Value {
					return m.NativeFunc(func(c *flow.Call) *flow.Value { return m.Apply(interceptor, toAnswer, c.Arg(0), c.Arg(1), info, next) })
				})
			}
		}
		return m.Apply(handler, toAnswer, incomingContext(m), incoming(m, "request"))
	})
}

func callService(m *flow.Machine, service *flow.Value, method string, args []*flow.Value) *flow.Value {
	for i, arg := range args {
		args[i] = arg.Unboxed()
	}
	noteFunction(m, service, method)
	if results := m.CallMethod(service, method, args...); results != nil {
		return results
	}
	m.Emit(&flow.Event{Verb: flow.Unresolved, Name: "its handler is not known"})
	return flow.Results(flow.NilValue, flow.NilValue)
}

// callInfo is what an interceptor is told of the method.
type callInfo struct {
	flow.Inert
	procedure string
}

func (i callInfo) Field(name string) *flow.Value {
	if name == "FullMethod" || name == "Procedure" {
		return flow.String(i.procedure)
	}
	return nil
}

func (i callInfo) Method(c *flow.Call) *flow.Value {
	if c.Name() == "Spec" {
		return c.Wrap(i, c.ResultType(0))
	}
	return nil
}

func connectRule(callee *callgraph.Callee) *libs.Rule {
	switch name := callee.Name; {
	case libs.Set("WithInterceptors WithHandlerOptions WithOptions").Has(name):
		return computes(gather)
	case callee.Local() == "UnaryInterceptorFunc.WrapUnary":
		return computes(func(c *flow.Call) *flow.Value { return c.Apply(c.Recv, c.Sig, c.Args...) })
	case strings.HasPrefix(name, "New") && strings.Contains(name, "Handler") && callee.Obj.Signature().Params().Len() == 3:
		return registers(func(c *flow.Call) *flow.Value {
			procedure, _ := c.Arg(0).Text()
			handler := c.Arg(1)
			addConnect(c, procedure, func(m *flow.Machine, args []*flow.Value) *flow.Value {
				return call(m, m.Adopt(handler), "", toAnswer, args...)
			})
			return c.Wrap(rpcHandler{}, c.ResultType(0))
		})
	}
	return nil
}

func addConnect(c *flow.Call, procedure string, method func(*flow.Machine, []*flow.Value) *flow.Value) {
	addRPC(c, procedure, interceptorsOf(c, gather(c)), func(m *flow.Machine, layers []layer) *flow.Value {
		handler := m.NativeFunc(func(c *flow.Call) *flow.Value {
			enterHandler(m)
			return method(m, c.Args)
		})
		request := incoming(m, "request")
		request.Object = callInfo{procedure: procedure}
		return m.Apply(wrap(m, layers, handler, "WrapUnary"), toAnswer, incomingContext(m), request)
	})
}

// rpcHandler is the net/http handler of a method that is listed as an RPC.
type rpcHandler struct{ flow.Inert }

// servesRPC reports whether a route only leads to connect's handlers.
func servesRPC(t *flow.Trace, handler *flow.Value) bool {
	serves := false
	handler.Walk(func(v *flow.Value) bool {
		if v.Kind == flow.Pointer {
			v = t.Load(v)
			v.Walk(func(v *flow.Value) bool {
				_, is := v.Object.(rpcHandler)
				serves = serves || is
				return v.Kind == flow.Choice
			})
		}
		_, is := v.Object.(rpcHandler)
		serves = serves || is
		return v.Kind == flow.Boxed || v.Kind == flow.Func || v.Kind == flow.Choice
	})
	return serves
}

// generatedServiceRule covers the code that gRPC and connect generate, when it is in another module.
func generatedServiceRule(callee *callgraph.Callee) *libs.Rule {
	sig := callee.Obj.Signature()
	if callee.Recv != "" || sig.Params().Len() != 2 {
		return nil
	}
	registrar, _ := callgraph.TypeName(sig.Params().At(0).Type())
	if service, ok := between(callee.Name, "Register", "Server"); ok && registrar == grpcPath {
		return registers(func(c *flow.Call) *flow.Value {
			eachMethod(c, 1, service, service+"_%_FullMethodName", func(procedure string, method *types.Func) {
				addGRPC(c, procedure, c.Arg(0), c.Arg(1), method.Signature().Results().Len() == 2)
			})
			return flow.Void
		})
	}
	if service, ok := between(callee.Name, "New", "Handler"); ok && sig.Variadic() && sig.Results().Len() == 2 && strings.HasSuffix(callee.Pkg, "connect") {
		return registers(func(c *flow.Call) *flow.Value {
			implementation := c.Arg(0)
			eachMethod(c, 0, service, service+"%Procedure", func(procedure string, method *types.Func) {
				addConnect(c, procedure, func(m *flow.Machine, args []*flow.Value) *flow.Value {
					return callService(m, m.Adopt(implementation), method.Name(), args)
				})
			})
			return c.Return(nil, flow.String("/"), c.Wrap(rpcHandler{}, c.ResultType(1)))
		})
	}
	return nil
}

func between(name, prefix, suffix string) (string, bool) {
	name, starts := strings.CutPrefix(name, prefix)
	name, ends := strings.CutSuffix(name, suffix)
	return name, starts && ends && name != ""
}

// eachMethod visits the methods of the service that parameter i takes, named by the generated constants if there are any.
func eachMethod(c *flow.Call, i int, service, constantName string, visit func(procedure string, method *types.Func)) {
	iface, ok := c.ArgType(i).Underlying().(*types.Interface)
	if !ok {
		return
	}
	pkg := c.Callee.Obj.Pkg()
	for method := range iface.Methods() {
		procedure := "/" + pkg.Name() + "." + service + "/" + method.Name()
		if named, ok := pkg.Scope().Lookup(strings.Replace(constantName, "%", method.Name(), 1)).(*types.Const); ok {
			procedure = constant.StringVal(named.Val())
		}
		if method.Exported() {
			visit(procedure, method)
		}
	}
}
