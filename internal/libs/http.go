package libs

import (
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// The clients of net/http, go-retryablehttp and resty.

func init() {
	register(httpRule, "net/http", "github.com/hashicorp/go-retryablehttp")
	register(restyRule, "github.com/go-resty/resty", "resty.dev", "github.com/imroc/req")
	register(headerRule, "net/url")
}

func httpRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case callee.Recv == "Header":
		return headerRule(l, callee)
	case callee.Recv == "" && strings.HasPrefix(name, "NewRequest"):
		return computes(newRequest)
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
	member := func(name string) *flow.Value { return c.Member(c.Arg(0), c.ArgType(0), name) }
	return l.request(c, member("Method"), member("RequestURI"), member("RequestURI"), member("Header"), member("Body"))
}

var (
	// asksByPost matches the addresses that take a POST and change nothing.
	asksByPost = regexp.MustCompile(`(?i)oauth.*/(access_)?token|/connect/token|siteverify|introspect|/_?search$`)
	paysByPost = regexp.MustCompile(`(?i)pay(ment|out)?s?\b|transfer|refund|charge|capture|withdraw|disburse|wires?\b`)
)

// request emits an HTTP call. PUT and DELETE leave the same state however often they run.
func (l *Library) request(c *flow.Call, method, url *flow.Value, carried ...*flow.Value) *flow.Value {
	address := flow.Template(c.Narrow(url), "*")
	e := &flow.Event{Verb: flow.Ask, Name: "HTTP", Payload: c.Content(c.NewList(carried...))}
	for _, alt := range c.Alternatives(method) {
		name, known := alt.Text()
		if name = strings.ToUpper(name); !known || name == "POST" || name == "PATCH" {
			e.Verb = flow.Send
		}
		if known {
			e.Name = "HTTP " + name
		}
	}
	if asksByPost.MatchString(address) {
		e.Verb = flow.Ask
	}
	if paysByPost.MatchString(address) {
		e.Channel = flow.Payment
	}
	if e.Verb == flow.Send {
		e.Key = findKey(c.Machine, carried...)
	}
	if address != "*" {
		e.Name += " " + address
	}
	return l.answerCall(c, e)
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
