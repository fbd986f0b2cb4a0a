package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// The HTTP clients whose requests are builders.

func init() {
	register(restyRule, "github.com/go-resty/resty", "resty.dev", "github.com/imroc/req")
	register(fastShotRule, "github.com/opus-domini/fast-shot")
	register(fastHTTPRule, "github.com/valyala/fasthttp")
}

func restyRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case callee.Recv == "Client" && (name == "R" || name == "NewRequest"):
		return computes(startBuilder)
	case callee.Recv != "Request":
		return nil
	case name == "SetResult" || name == "SetSuccessResult":
		return computes(func(c *flow.Call) *flow.Value {
			c.Store(c.Arg(0), c.Unknown(nil, flow.FromResponse))
			return c.Recv
		})
	case ReturnsReceiver(callee):
		return computes(extend)
	case Set("Get Head Post Put Patch Delete Execute").Has(name):
		return acts(func(c *flow.Call) *flow.Value {
			method, url := flow.String(name), c.Arg(0)
			if name == "Execute" {
				method, url = url, c.Arg(1)
			}
			return l.request(c, method, url, url, chainOf(c.Machine, c.Recv))
		})
	}
	return nil
}

func fastShotRule(l *Library, callee *callgraph.Callee) *Rule {
	switch {
	case Set("GET HEAD POST PUT PATCH DELETE").Has(callee.Name):
		return computes(func(c *flow.Call) *flow.Value {
			return flow.Then(flow.Then(c.Unknown(nil, 0), "SetMethod", flow.String(c.Name())), "SetRequestURI", c.Join(c.Unknown(nil, flow.FromState), c.Arg(0)))
		})
	case callee.Local() == "RequestBuilder.Send":
		return acts(func(c *flow.Call) *flow.Value { return l.requestFrom(c, chainOf(c.Machine, c.Recv)) })
	case strings.HasPrefix(callee.Recv, "Request") && strings.HasSuffix(callee.Recv, "Builder"):
		return computes(extend)
	}
	return nil
}

func fastHTTPRule(l *Library, callee *callgraph.Callee) *Rule {
	sends := callee.Recv == "" || strings.HasSuffix(callee.Recv, "Client")
	switch name := callee.Name; {
	case callee.Local() == "AcquireRequest":
		return computes(func(c *flow.Call) *flow.Value {
			return c.New(flow.Elem(c.ResultType(0)), flow.ZeroOf(flow.Elem(c.ResultType(0))))
		})
	case Set("Request RequestHeader").Has(callee.Recv) && (strings.HasPrefix(name, "Set") || name == "Add"):
		// The calls are kept in the request's header, where those on either can be found.
		return computes(func(c *flow.Call) *flow.Value {
			t, step := c.Sig.Recv().Type(), strings.TrimSuffix(name, "Bytes")
			if callee.Recv == "Request" {
				c.SetMember(c.Recv, t, "Header", flow.Then(c.Member(c.Recv, t, "Header"), step, c.Spread()...))
			} else {
				c.Store(c.Recv, flow.Then(c.Load(c.Recv), step, c.Spread()...))
			}
			return c.Return(flow.NilValue)
		})
	case sends && Set("Do DoTimeout DoDeadline DoRedirects").Has(name):
		return acts(func(c *flow.Call) *flow.Value {
			c.Store(c.Arg(1), c.Unknown(nil, flow.FromResponse))
			return l.requestFrom(c, c.Member(c.Arg(0), c.ArgType(0), "Header"))
		})
	}
	return nil
}

// requestFrom sends the request that a chain of calls made. One that began empty and names no method is a GET.
func (l *Library) requestFrom(c *flow.Call, chain *flow.Value) *flow.Value {
	given := func(step string, otherwise *flow.Value) *flow.Value {
		return c.Latest(chain, func(link *flow.Value) *flow.Value {
			if link.Name == step {
				return nth(link.Args, 1)
			}
			return nil
		}, func(start *flow.Value) *flow.Value {
			if start.IsZero() {
				return otherwise
			}
			return start
		})
	}
	carried := []*flow.Value{chain}
	_, steps := c.Chain(chain)
	for _, step := range steps {
		carried = append(carried, step.Args...)
	}
	return l.request(c, given("SetMethod", flow.String("GET")), given("SetRequestURI", flow.NilValue), carried...)
}
