package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// The clients of net/http and go-retryablehttp.

func init() {
	register(httpRule, "net/http", "github.com/hashicorp/go-retryablehttp")
	register(headerRule, "net/url")
}

func httpRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case callee.Recv == "Header":
		return headerRule(l, callee)
	case callee.Recv == "" && strings.HasPrefix(name, "NewRequest"):
		return computes(newRequest)
	case name == "FromRequest":
		return computes(func(c *flow.Call) *flow.Value {
			t := c.ResultType(0)
			wrapper := c.New(flow.Elem(t), flow.ZeroOf(flow.Elem(t)))
			c.SetMember(wrapper, t, "Request", withoutContext(c.Arg(0)))
			return c.Return(flow.NilValue, wrapper)
		})
	case callee.Recv == "Request" && name == "WithContext":
		return computes(func(c *flow.Call) *flow.Value { return c.Recv })
	case callee.Recv != "" && callee.Recv != "Client":
		return nil
	case name == "Do":
		return acts(l.doRequest)
	case Set("Get Head Post PostForm").Has(name):
		return acts(func(c *flow.Call) *flow.Value {
			return l.request(c, flow.String(strings.TrimSuffix(name, "Form")), c.Arg(0), c.Spread()...)
		})
	}
	return nil
}

func headerRule(_ *Library, callee *callgraph.Callee) *Rule {
	if (callee.Recv == "Header" || callee.Recv == "Values") && (callee.Name == "Set" || callee.Name == "Add") {
		return computes(func(c *flow.Call) *flow.Value {
			c.Put(c.Recv, c.Arg(0), c.Arg(1))
			return flow.Void
		})
	}
	return nil
}

func newRequest(c *flow.Call) *flow.Value {
	t, operands := c.ResultType(0), c.Spread()
	request := c.New(flow.Elem(t), flow.ZeroOf(flow.Elem(t)))
	if inner := c.Member(request, t, "Request"); inner != nil {
		// go-retryablehttp's request holds net/http's.
		held := callgraph.StructOf(t)
		for field := range held.Fields() {
			if field.Name() == "Request" {
				c.SetMember(request, t, "Request", c.New(flow.Elem(field.Type()), flow.ZeroOf(flow.Elem(field.Type()))))
			}
		}
	}
	c.SetMember(request, t, "Method", operands[0])
	c.SetMember(request, t, "RequestURI", operands[1])
	c.SetMember(request, t, "URL", flow.Term(flow.Result, "URL", operands[1]))
	c.SetMember(request, t, "Header", c.NewMap())
	c.SetMember(request, t, "Body", operands[2])
	return c.Return(flow.NilValue, request)
}

func (l *Library) doRequest(c *flow.Call) *flow.Value {
	given := c.Arg(0)
	member := func(request *flow.Value, name string) *flow.Value { return c.Member(request, c.ArgType(0), name) }
	request := c.Each(given, withoutContext)
	url := member(request, "RequestURI")
	carried := []*flow.Value{url, member(request, "Header"), member(request, "Body")}
	if request.ID != given.ID {
		carried = append(carried, member(given, "Header"))
	}
	return l.request(c, member(request, "Method"), url, carried...)
}

// withoutContext returns the request that v is a copy of.
func withoutContext(v *flow.Value) *flow.Value {
	for v.Kind == flow.Link && v.Name == requestContextLink {
		v = v.Args[0]
	}
	return v
}
