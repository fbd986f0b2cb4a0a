package entry

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() {
	for _, pkg := range []string{"app", "app/server", "route"} {
		frameworks["github.com/cloudwego/hertz/pkg/"+pkg] = hertzRule
	}
}

// Hertz runs a chain as gin does, but its handlers also take a context, which a middleware hands on through Next.
var hertzStyle = &style{copies: true, serve: func(m *flow.Machine, layers []layer, handler *flow.Value, reached func(), args []*flow.Value) *flow.Value {
	request := startRequest(m, args)
	m.Store(handedOn(m), incomingContext(m))
	runChain(m, layers, handler, reached, func() []*flow.Value { return []*flow.Value{m.Load(handedOn(m)), request} }, notAborted(m))
	return flow.Void
}}

func handedOn(m *flow.Machine) *flow.Value { return slot(m, "context", flow.NilValue) }

func hertzRule(callee *callgraph.Callee) *libs.Rule {
	switch name := callee.Name; {
	case libs.Set("New Default NewEngine").Has(callee.Local()):
		return computes(newRouter(hertzStyle))
	case callee.Local() == "RequestContext.Next":
		return &libs.Rule{Reach: callgraph.Acts, Meaning: func(c *flow.Call) *flow.Value {
			c.Store(handedOn(c.Machine), c.Arg(0))
			return callNext(c)
		}}
	case callee.Local() == "RequestContext.AbortWithMsg":
		return aborts(func(c *flow.Call) *flow.Value { return c.Arg(1) })
	case callee.Local() == "RequestContext.SetStatusCode":
		return responds(firstArgument)
	case callee.Recv == "RequestContext":
		return ginContextRule(name)
	}
	return ginRouterRule(callee, hertzStyle)
}
