package entry

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() { frameworks["github.com/gin-gonic/gin"] = ginRule }

// In gin the chain goes on after a middleware returns, unless it has called Abort.
var ginStyle = &style{copies: true, serve: func(m *flow.Machine, layers []layer, handler *flow.Value, reached func(), args []*flow.Value) *flow.Value {
	runChain(m, layers, handler, reached, always(startRequest(m, args)), notAborted(m))
	return flow.Void
}}

func aborted(m *flow.Machine) *flow.Value { return slot(m, "aborted", flow.Truth(cond.False)) }

func notAborted(m *flow.Machine) func() cond.Cond {
	return func() cond.Cond { return m.Load(aborted(m)).When.Not() }
}

// aborts is the rule for a call that ends the chain, and answers with a status unless that is nil.
func aborts(status func(*flow.Call) *flow.Value) *libs.Rule {
	return &libs.Rule{Reach: callgraph.Supports, Meaning: func(c *flow.Call) *flow.Value {
		c.Store(aborted(c.Machine), flow.Truth(cond.True))
		if status != nil {
			c.Emit(&flow.Event{Verb: flow.Respond, Key: status(c)})
		}
		return c.Return(nil)
	}}
}

func ginRule(callee *callgraph.Callee) *libs.Rule {
	switch name := callee.Name; {
	case callee.Local() == "New" || callee.Local() == "Default":
		return computes(newRouter(ginStyle))
	case name == "WrapH" || name == "WrapF":
		return computes(adaptHandler)
	case callee.Recv == "Context":
		return ginContextRule(name)
	}
	return ginRouterRule(callee, ginStyle)
}

func ginRouterRule(callee *callgraph.Callee, s *style) *libs.Rule {
	if !libs.Set("Engine RouterGroup IRoutes IRouter").Has(callee.Recv) || !isRouteMethod(callee.Name, "Use Group Handle Match") {
		return nil
	}
	return registers(func(c *flow.Call) *flow.Value {
		switch r := routerOf(c, c.Recv, s); callee.Name {
		case "Use":
			r.use(c, c.Spread())
		case "Group":
			return c.Wrap(r.group(pathText(c, c.Arg(0)), layersOf(c, c.Spread()[1:])), c.ResultType(0))
		default:
			routeByName(c, r, false)
		}
		return c.Recv
	})
}

func ginContextRule(name string) *libs.Rule {
	switch {
	case name == "Next":
		return &libs.Rule{Reach: callgraph.Acts, Meaning: callNext}
	case name == "Abort":
		return aborts(nil)
	case strings.HasPrefix(name, "Abort"):
		return aborts(firstArgument)
	case name == "IsAborted":
		return computes(func(c *flow.Call) *flow.Value { return c.Load(aborted(c.Machine)) })
	case name == "Set":
		return &libs.Rule{Reach: callgraph.Supports, Meaning: setLocal}
	case libs.Set("Get MustGet GetString GetInt GetInt64 GetUint Value").Has(name):
		return computes(getLocal)
	case libs.Set("JSON IndentedJSON PureJSON String Status Data XML HTML Redirect ProtoBuf").Has(name):
		return responds(firstArgument)
	case name == "Error":
		return responds(func(*flow.Call) *flow.Value { return flow.Int(500) })
	}
	return nil
}
