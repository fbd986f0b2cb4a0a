package entry

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() {
	for _, path := range []string{"github.com/beego/beego", "github.com/beego/beego/server/web", "github.com/astaxie/beego"} {
		frameworks[path] = func(callee *callgraph.Callee) *libs.Rule {
			if callee.Local() == "Router" {
				return registers(beegoRouter)
			}
			return nil
		}
	}
}

// beegoRouter registers a controller's methods, which are named in text: "GET,POST:List;DELETE:Remove".
func beegoRouter(c *flow.Call) *flow.Value {
	operands := c.Spread()
	controller := operands[1]
	for _, mappings := range operands[2:] {
		text, _ := mappings.Text()
		for mapping := range strings.SplitSeq(text, ";") {
			methods, name, _ := strings.Cut(mapping, ":")
			handler := c.NativeFunc(func(c *flow.Call) *flow.Value {
				// A controller is made anew for each request, and holds it.
				c.CallMethod(flow.Box(controller.Type, incoming(c.Machine, "c")), name)
				return flow.Void
			})
			if controller.Kind == flow.Boxed {
				routerOf(c, defaultMux, plainStyle).handle(c, strings.Split(strings.ReplaceAll(strings.ToUpper(methods), "*", anyMethod), ","), operands[0], handler, nil)
			}
		}
	}
	return c.Return(nil)
}
