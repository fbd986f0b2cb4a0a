package entry

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() { frameworks["github.com/go-chi/chi"] = chiRule }

func chiRule(callee *callgraph.Callee) *libs.Rule {
	switch {
	case callee.Name == "NewRouter" || callee.Name == "NewMux":
		return computes(newRouter(plainStyle))
	case callee.Recv != "Mux" && callee.Recv != "Router":
		return nil
	case methodNamed(callee.Name) != "" || libs.Set("Use With Group Route Mount Handle HandleFunc Method MethodFunc").Has(callee.Name):
		return registers(chiRegister)
	}
	return nil
}

func chiRegister(c *flow.Call) *flow.Value {
	r := routerOf(c, c.Recv, plainStyle)
	switch name := c.Name(); name {
	case "Use":
		r.use(c, c.Spread())
	case "With":
		return c.Wrap(r.group("", layersOf(c, c.Spread())), c.ResultType(0))
	case "Group":
		return inGroup(c, r.group("", nil))
	case "Route":
		return inGroup(c, r.group(pathText(c, c.Arg(0)), nil))
	case "Mount":
		if mounted := r.handle(c, nil, c.Arg(0), c.Arg(1), nil); mounted != nil {
			mounted.nests = true
		}
	case "Handle", "HandleFunc":
		return handlePattern(c)
	case "Method", "MethodFunc":
		r.handle(c, methodsIn(c, c.Arg(0)), c.Arg(1), c.Arg(2), nil)
	default:
		r.handle(c, []string{methodNamed(name)}, c.Arg(0), c.Arg(1), nil)
	}
	return flow.Void
}

// inGroup lets the call's callback register in the group, and returns the group.
func inGroup(c *flow.Call, group *router) *flow.Value {
	value := c.Wrap(group, c.ResultType(0))
	if register, sig := libs.Callback(c); register != nil && register.Kind != flow.Nil {
		c.Apply(register, sig, value)
	}
	return value
}
