package entry

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() {
	frameworks["github.com/zeromicro/go-zero/rest"] = goZeroRule
	frameworks["github.com/zeromicro/go-zero/rest/httpx"] = goZeroAnswerRule
	frameworks["github.com/zeromicro/go-queue/kq"] = consumerRule(consumerCalls{handle: "NewQueue MustNewQueue", method: "Consume", adapt: "WithHandle"})
}

// wrappedRoutes is a list of go-zero's routes with middleware around each.
type wrappedRoutes struct {
	flow.Inert
	middleware, routes []*flow.Value
}

func goZeroRule(callee *callgraph.Callee) *libs.Rule {
	switch callee.Local() {
	case "NewServer", "MustNewServer":
		return computes(func(c *flow.Call) *flow.Value { return c.Return(flow.NilValue, newRouter(plainStyle)(c)) })
	case "WithPrefix":
		return computes(func(c *flow.Call) *flow.Value { return c.Link() })
	case "ToMiddleware":
		return computes(firstArgument)
	case "WithMiddleware", "WithMiddlewares":
		return computes(func(c *flow.Call) *flow.Value {
			middleware := c.Args[:1]
			if c.Name() == "WithMiddlewares" {
				middleware = valuesIn(c, c.Arg(0))
			}
			return c.NewList(c.Wrap(&wrappedRoutes{middleware: middleware, routes: valuesIn(c, c.Arg(1))}, nil))
		})
	case "Server.Use":
		return registers(func(c *flow.Call) *flow.Value {
			routerOf(c, c.Recv, plainStyle).use(c, c.Args)
			return flow.Void
		})
	case "Server.AddRoute", "Server.AddRoutes":
		return registers(addGoZeroRoutes)
	}
	return nil
}

func valuesIn(c *flow.Call, list *flow.Value) []*flow.Value {
	var values []*flow.Value
	for _, e := range c.Elements(list) {
		values = append(values, c.Narrow(e.Value))
	}
	return values
}

func addGoZeroRoutes(c *flow.Call) *flow.Value {
	routes, routeType := c.Args[:1], c.ArgType(0)
	if c.Name() == "AddRoutes" {
		routes, routeType = valuesIn(c, c.Arg(0)), flow.Elem(routeType)
	}
	prefix := ""
	for _, option := range valuesIn(c, c.Arg(1)) {
		if option.Kind == flow.Link {
			prefix = joinPath(pathText(c, option.Args[1]), prefix)
		}
	}
	var add func(r *router, routes []*flow.Value)
	add = func(r *router, routes []*flow.Value) {
		for _, rt := range routes {
			if wrapped, ok := rt.Object.(*wrappedRoutes); ok {
				add(r.group("", layersOf(c, wrapped.middleware)), wrapped.routes)
				continue
			}
			part := func(name string) *flow.Value { return cmp.Or(c.Member(rt, routeType, name), flow.NilValue) }
			r.handle(c, methodsIn(c, part("Method")), part("Path"), part("Handler"), nil)
		}
	}
	add(routerOf(c, c.Recv, plainStyle).group(prefix, nil), routes)
	return flow.Void
}

func goZeroAnswerRule(callee *callgraph.Callee) *libs.Rule {
	switch strings.TrimSuffix(callee.Local(), "Ctx") {
	case "Ok", "OkJson":
		return responds(func(*flow.Call) *flow.Value { return flow.Int(http.StatusOK) })
	case "Error":
		return responds(func(*flow.Call) *flow.Value { return flow.Int(http.StatusBadRequest) })
	case "WriteJson":
		return responds(func(c *flow.Call) *flow.Value { return c.Spread()[1] })
	}
	return nil
}
