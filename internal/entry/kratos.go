package entry

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() { frameworks["github.com/go-kratos/kratos/transport/http"] = kratosRule }

// kratosRequest holds the server's middleware, which runs only where a handler asks for it, as the generated ones do.
type kratosRequest struct {
	flow.Inert
	layers []layer
}

var kratosStyle = &style{serve: func(m *flow.Machine, layers []layer, handler *flow.Value, reached func(), args []*flow.Value) *flow.Value {
	flow.State[kratosRequest](m).layers = layers
	reached()
	return call(m, handler, "", toError, startRequest(m, args))
}}

func kratosRule(callee *callgraph.Callee) *libs.Rule {
	switch local := callee.Local(); {
	case local == "Middleware":
		return computes(func(c *flow.Call) *flow.Value { return c.Link() })
	case local == "NewServer":
		return computes(newKratosServer)
	case local == "Server.Route" || local == "Router.Group":
		return computes(func(c *flow.Call) *flow.Value {
			return c.Wrap(routerOf(c, c.Recv, kratosStyle).group(pathText(c, c.Arg(0)), nil), c.ResultType(0))
		})
	case callee.Recv == "Router" && isRouteMethod(callee.Name, "Handle"):
		return registers(func(c *flow.Call) *flow.Value {
			// What follows the handler is filters of net/http's kind, which are not followed.
			unfiltered := *c
			unfiltered.Args = c.Args[:len(c.Args)-1]
			routeByName(&unfiltered, routerOf(c, c.Recv, kratosStyle), true)
			return flow.Void
		})
	case local == "Context.Middleware":
		return &libs.Rule{Reach: callgraph.Supports, Meaning: kratosMiddleware}
	case libs.Set("Context.Result Context.JSON Context.XML Context.String Context.Blob").Has(local):
		return responds(firstArgument)
	}
	return nil
}

func newKratosServer(c *flow.Call) *flow.Value {
	r := &router{style: kratosStyle, machine: c.Machine}
	for _, option := range c.Spread() {
		if option.Kind == flow.Link && option.Name == "Middleware" {
			r.use(c, option.Args[1:])
		}
	}
	return c.Wrap(r, c.ResultType(0))
}

func kratosMiddleware(c *flow.Call) *flow.Value {
	handler := c.Arg(0)
	innermost := c.NativeFunc(func(c *flow.Call) *flow.Value {
		enterHandler(c.Machine)
		return c.Apply(handler, toAnswer, c.Args...)
	})
	return wrap(c.Machine, flow.State[kratosRequest](c.Machine).layers, innermost, "")
}
