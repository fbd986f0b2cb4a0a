package entry

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() { frameworks["github.com/labstack/echo"] = echoRule }

var echoStyle = &style{copies: true, serve: func(m *flow.Machine, layers []layer, handler *flow.Value, reached func(), args []*flow.Value) *flow.Value {
	innermost := m.NativeFunc(func(c *flow.Call) *flow.Value {
		reached()
		return call(m, handler, "ServeHTTP", toError, c.Args...)
	})
	return m.Apply(wrap(m, layers, innermost, ""), toError, startRequest(m, args))
}}

func echoRule(callee *callgraph.Callee) *libs.Rule {
	switch name := callee.Name; {
	case callee.Local() == "New":
		return computes(newRouter(echoStyle))
	case name == "WrapHandler":
		return computes(adaptHandler)
	case name == "WrapMiddleware":
		return computes(adaptMiddleware)
	case callee.Recv == "Context":
		return echoContextRule(name)
	case (callee.Recv == "Echo" || callee.Recv == "Group") && isRouteMethod(name, "Use Pre Group Add Match"):
		return registers(echoRegister)
	}
	return nil
}

func echoRegister(c *flow.Call) *flow.Value {
	switch r := routerOf(c, c.Recv, echoStyle); {
	case c.Name() == "Group":
		return c.Wrap(r.group(pathText(c, c.Arg(0)), layersOf(c, c.Spread()[1:])), c.ResultType(0))
	case c.Name() != "Use" && c.Name() != "Pre":
		routeByName(c, r, true)
	case c.Callee.Recv == "Echo":
		r.everywhere = append(r.everywhere, layersOf(c, c.Spread())...)
	default:
		r.use(c, c.Spread())
	}
	return c.Return(nil)
}

// adaptMiddleware makes echo's middleware of net/http's.
func adaptMiddleware(c *flow.Call) *flow.Value {
	layers := layersOf(c, c.Args)
	return c.NativeFunc(func(outer *flow.Call) *flow.Value {
		next := outer.Keep(outer.Args[0])
		return outer.NativeFunc(func(c *flow.Call) *flow.Value {
			err := flow.NilValue
			rest := c.NativeFunc(func(inner *flow.Call) *flow.Value {
				c.Store(requestSlot(c.Machine), inner.Arg(1))
				err = c.Choose(c.Path, c.Apply(next(c.Machine), toError, c.Args...), err)
				return flow.Void
			})
			call(c.Machine, wrap(c.Machine, layers, rest, ""), "ServeHTTP", toError, incoming(c.Machine, "w"), currentRequest(c.Machine))
			return err
		})
	})
}

func echoContextRule(name string) *libs.Rule {
	switch {
	case name == "Set":
		return &libs.Rule{Reach: callgraph.Supports, Meaning: setLocal}
	case name == "Get":
		return computes(getLocal)
	case name == "Request":
		return computes(func(c *flow.Call) *flow.Value { return currentRequest(c.Machine) })
	case name == "SetRequest":
		return computes(func(c *flow.Call) *flow.Value {
			c.Store(requestSlot(c.Machine), c.Arg(0))
			return flow.Void
		})
	case libs.Set("JSON JSONBlob JSONPretty String NoContent Blob Stream XML HTML Redirect").Has(name):
		return responds(firstArgument)
	}
	return nil
}
