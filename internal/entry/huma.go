package entry

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

// Huma adds its operations to another framework's router. The request itself stands for its Context.

const humaPath = "github.com/danielgtaylor/huma"

func init() {
	frameworks[humaPath] = humaRule
	for name, s := range map[string]*style{"go": plainStyle, "chi": plainStyle, "mux": plainStyle, "gin": ginStyle, "echo": echoStyle, "fiber": fiberStyle} {
		frameworks[humaPath+"/adapters/huma"+name] = humaAdapterRule(s)
	}
}

// humaAPI is an API, or a group in one.
type humaAPI struct {
	flow.Inert
	router *router
	layers []layer
}

func humaAdapterRule(s *style) ruleSet {
	return func(callee *callgraph.Callee) *libs.Rule {
		if !libs.Set("New NewWithGroup NewWithPrefix").Has(callee.Local()) {
			return nil
		}
		return computes(func(c *flow.Call) *flow.Value {
			r := routerOf(c, c.Arg(0), s)
			switch c.Name() {
			case "NewWithGroup":
				r = routerOf(c, c.Arg(1), s)
			case "NewWithPrefix":
				r = r.group(pathText(c, c.Arg(1)), nil)
			}
			return c.Wrap(&humaAPI{router: r}, c.ResultType(0))
		})
	}
}

// humaAPIOf returns the API that v is. One that the run did not make is taken to be on a router of its own.
func humaAPIOf(c *flow.Call, v *flow.Value) *humaAPI {
	v = c.Narrow(v).Unboxed()
	if api, ok := v.Object.(*humaAPI); ok && api.router.machine == c.Machine {
		return api
	}
	made := c.Wrap(&humaAPI{router: routerOf(c, v, plainStyle)}, nil)
	return c.Load(c.Slot("huma", v, made)).Object.(*humaAPI)
}

func humaRule(callee *callgraph.Callee) *libs.Rule {
	switch local := callee.Local(); {
	case local == "Register":
		return registers(func(c *flow.Call) *flow.Value {
			part := func(name string) *flow.Value { return c.Member(c.Arg(1), c.ArgType(1), name) }
			own := layersOf(c, valuesIn(c, part("Middlewares")))
			return humaAPIOf(c, c.Arg(0)).add(c, methodsIn(c, part("Method")), part("Path"), own)
		})
	case callee.Recv == "" && httpMethods.Has(strings.ToUpper(local)):
		return registers(func(c *flow.Call) *flow.Value {
			return humaAPIOf(c, c.Arg(0)).add(c, []string{methodNamed(local)}, c.Arg(1), nil)
		})
	case local == "NewGroup":
		return computes(func(c *flow.Call) *flow.Value {
			api, prefix := humaAPIOf(c, c.Arg(0)), ""
			if operands := c.Spread(); len(operands) > 1 {
				prefix = pathText(c, operands[1])
			}
			return c.Wrap(&humaAPI{router: api.router.group(prefix, nil), layers: api.layers}, c.ResultType(0))
		})
	case callee.Name == "UseMiddleware":
		return registers(func(c *flow.Call) *flow.Value {
			api := humaAPIOf(c, c.Recv)
			api.layers = slices.Concat(api.layers, layersOf(c, c.Spread()))
			return flow.Void
		})
	}
	return humaContextRule(callee.Local())
}

func humaContextRule(name string) *libs.Rule {
	switch name {
	case "Context.Context":
		return computes(func(c *flow.Call) *flow.Value { return libs.RequestContext(c.Machine, c.Recv) })
	case "WithContext":
		return computes(func(c *flow.Call) *flow.Value { return libs.WithRequestContext(c.Arg(0), c.Arg(1)) })
	case "WithValue":
		return computes(func(c *flow.Call) *flow.Value {
			return libs.WithRequestContext(c.Arg(0), libs.WithValue(libs.RequestContext(c.Machine, c.Arg(0)), c.Arg(1), c.Arg(2)))
		})
	case "Context.SetStatus":
		return responds(firstArgument)
	case "WriteErr":
		return responds(func(c *flow.Call) *flow.Value { return c.Arg(2) })
	}
	return nil
}

// add registers the call's handler, which is its third argument, behind the API's middleware and its own.
func (api *humaAPI) add(c *flow.Call, methods []string, path *flow.Value, own []layer) *flow.Value {
	handler, layers := c.Arg(2), slices.Concat(api.layers, own)
	for i := range layers {
		layers[i].optional = !c.Implies(c.Path, layers[i].path)
	}
	api.router.handle(c, methods, path, c.NativeFunc(func(c *flow.Call) *flow.Value {
		request := currentRequest(c.Machine)
		if len(c.Args) == 2 {
			request = c.Args[1]
		}
		serveHuma(c.Machine, layers, handler, request)
		return c.Return(flow.NilValue)
	}), nil)
	return flow.Void
}

func serveHuma(m *flow.Machine, layers []layer, handler, request *flow.Value) *flow.Value {
	if len(layers) == 0 {
		enterHandler(m)
		call(m, m.Adopt(handler), "", toAnswer, libs.RequestContext(m, request), incoming(m, "input"))
		return flow.Void
	}
	rest := func(args []*flow.Value) *flow.Value { return serveHuma(m, layers[1:], handler, args[0]) }
	middleware, args := m.Adopt(layers[0].value), []*flow.Value{request}
	if !m.IsResolved(middleware) {
		return rest(args)
	}
	p := newPassage(m, layers[0], nil, rest)
	next := m.NativeFunc(func(c *flow.Call) *flow.Value { return p.next(c.Args) })
	return p.through(args, func() *flow.Value { return m.Apply(middleware, toError, request, next) })
}
