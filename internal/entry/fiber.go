package entry

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() { frameworks["github.com/gofiber/fiber"] = fiberRule }

var fiberStyle = &style{copies: true, serve: serveOnNext}

func fiberRule(callee *callgraph.Callee) *libs.Rule {
	switch name := callee.Name; {
	case callee.Local() == "New":
		return computes(newRouter(fiberStyle))
	case callee.Recv == "Ctx":
		return fiberContextRule(name)
	case libs.Set("App Group Router").Has(callee.Recv) && isRouteMethod(name, "Use Group Route Mount Add"):
		return registers(fiberRegister)
	}
	return nil
}

// In fiber, middleware covers the routes under its prefix that are added after it, whichever group they are in.
func fiberRegister(c *flow.Call) *flow.Value {
	r, operands := routerOf(c, c.Recv, fiberStyle), c.Spread()
	cover := func(prefix string, middleware []*flow.Value) {
		r.root().scoped = append(r.root().scoped, scopedLayers{joinPath(r.prefix, prefix), layersOf(c, middleware)})
	}
	switch c.Name() {
	case "Use":
		prefix := ""
		if len(operands) > 1 && operands[0].Unboxed().Kind == flow.Const {
			prefix, operands = operands[0].Unboxed().Name, operands[1:]
		}
		cover(prefix, operands)
	case "Group":
		cover(pathText(c, operands[0]), operands[1:])
		return c.Wrap(r.group(pathText(c, operands[0]), nil), c.ResultType(0))
	case "Route":
		return inGroup(c, r.group(pathText(c, operands[0]), nil))
	case "Mount":
		if mounted := r.handle(c, nil, operands[0], operands[1], nil); mounted != nil {
			mounted.nests = true
		}
	default:
		routeByName(c, r, false)
	}
	return c.Recv
}

func fiberContextRule(name string) *libs.Rule {
	switch name {
	case "Next":
		return &libs.Rule{Reach: callgraph.Acts, Meaning: callNext}
	case "Locals":
		return &libs.Rule{Reach: callgraph.Supports, Meaning: func(c *flow.Call) *flow.Value {
			if len(c.Spread()) > 1 {
				return setLocal(c)
			}
			return getLocal(c)
		}}
	case "UserContext", "Context":
		return computes(func(c *flow.Call) *flow.Value { return libs.RequestContext(c.Machine, currentRequest(c.Machine)) })
	case "SetUserContext", "SetContext":
		return computes(func(c *flow.Call) *flow.Value {
			c.Store(requestSlot(c.Machine), libs.WithRequestContext(currentRequest(c.Machine), c.Arg(0)))
			return flow.Void
		})
	case "Status", "SendStatus":
		return responds(firstArgument)
	case "JSON", "SendString", "Send":
		return computes(func(c *flow.Call) *flow.Value { return c.Return(flow.NilValue) })
	}
	return nil
}
