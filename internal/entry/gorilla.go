package entry

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() {
	frameworks["github.com/gorilla/mux"] = gorillaRule
	frameworks["github.com/julienschmidt/httprouter"] = httprouterRule
}

func gorillaRule(callee *callgraph.Callee) *libs.Rule {
	switch {
	case callee.Name == "NewRouter":
		return computes(newRouter(plainStyle))
	case callee.Recv != "Router" && callee.Recv != "Route":
		return nil
	case callee.Name == "Use":
		return registers(func(c *flow.Call) *flow.Value {
			routerOf(c, c.Recv, plainStyle).use(c, c.Spread())
			return flow.Void
		})
	case callee.Obj.Signature().Results().Len() != 1:
		return nil
	}
	if _, name := callgraph.TypeName(callee.Obj.Signature().Results().At(0).Type()); name == "Route" || name == "Router" {
		return registers(gorillaRegister)
	}
	return nil
}

// gorillaRoute is a route that is described call by call, in any order.
type gorillaRoute struct {
	flow.Inert
	group *router
	route *route
}

func gorillaRegister(c *flow.Call) *flow.Value {
	value := c.Narrow(c.Recv)
	g, ok := value.Object.(*gorillaRoute)
	if !ok {
		if libs.ReturnsReceiver(c.Callee) {
			return value
		}
		g = &gorillaRoute{group: routerOf(c, value, plainStyle).group("", nil)}
		value = c.Wrap(g, c.ResultType(0))
	}
	switch c.Name() {
	case "Subrouter":
		return c.Wrap(g.group, c.ResultType(0))
	case "Path", "PathPrefix":
		g.group.prefix = joinPath(g.group.prefix, pathText(c, c.Arg(0)))
		if g.route != nil {
			g.route.path = g.group.prefix
		}
	case "Methods":
		if g.group.methods = methodsIn(c, c.Spread()...); g.route != nil {
			g.route.methods = g.group.methods
		}
	case "Handle", "HandleFunc":
		g.route = g.group.handle(c, g.group.methods, c.Arg(0), c.Arg(1), nil)
	case "Handler", "HandlerFunc":
		g.route = g.group.handle(c, g.group.methods, flow.String(""), c.Arg(0), nil)
	}
	return value
}

func httprouterRule(callee *callgraph.Callee) *libs.Rule {
	switch name := callee.Name; {
	case callee.Local() == "New":
		return computes(newRouter(plainStyle))
	case callee.Recv == "Router" && (methodNamed(name) != "" || libs.Set("Handle Handler HandlerFunc").Has(name)):
		return registers(func(c *flow.Call) *flow.Value {
			methods, at := []string{methodNamed(name)}, 0
			if methods[0] == "" {
				methods, at = methodsIn(c, c.Arg(0)), 1
			}
			routerOf(c, c.Recv, plainStyle).handle(c, methods, c.Arg(at), c.Arg(at+1), nil)
			return flow.Void
		})
	}
	return nil
}
