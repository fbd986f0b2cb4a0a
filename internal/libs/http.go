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

var (
	// The addresses that take a POST and change nothing.
	tokenAddress = regexp.MustCompile(`(?i)(auth2?|connect|oidc|login)\b.*/(access_?)?token/?(\?|$)|/(tenant|app)_access_token|/auth\w*/login$|siteverify|/introspect`)
	queryAddress = regexp.MustCompile(`(?i)/(_?m?search|lookup|inquiry|fetch|retrieve|list|(list|get|find|query)[-_]by[-_]\w+)/?(\?|$)`)
	paysByPost   = regexp.MustCompile(`(?i)pay(ment|out|invoice)?s?\b|payment_?intent|transfer|refund|charge|capture|withdraw|disburse|wires?\b`)
)

const anyMethod = "an HTTP request"

// HasUnknownMethod reports whether e is an HTTP call that counts as an effect only because its method is not known.
func HasUnknownMethod(e *flow.Event) bool {
	return strings.HasPrefix(e.Name, anyMethod) && e.Key == nil
}

// request emits an HTTP call. PUT and DELETE leave the same state however often they run.
func (l *Library) request(c *flow.Call, method, url *flow.Value, carried ...*flow.Value) *flow.Value {
	address := flow.Template(c.Narrow(url), "*")
	e := &flow.Event{Verb: flow.Ask, Payload: c.Content(c.NewList(carried...))}
	for _, alt := range c.Alternatives(method) {
		name, known := alt.Text()
		switch name = strings.ToUpper(name); {
		case name == "POST" || name == "PATCH":
			e.Verb, e.Name = flow.Send, "HTTP "+name
		case e.Verb == flow.Send:
		case known:
			e.Name = "HTTP " + name
		default:
			e.Verb, e.Name = flow.Send, anyMethod
		}
	}
	token := tokenAddress.MatchString(address) || e.Verb == flow.Send && asksForToken(e.Payload)
	if token || queryAddress.MatchString(address) {
		e.Verb = flow.Ask
	}
	if paysByPost.MatchString(address) && !token && e.Name != "HTTP DELETE" {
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

var oauthGrant = regexp.MustCompile(`(^|[&?])grant_type(=|$)`)

// asksForToken reports whether the request carries an OAuth grant.
func asksForToken(payload *flow.Value) bool {
	found := false
	payload.Walk(func(v *flow.Value) bool {
		found = found || v.Kind == flow.Const && oauthGrant.MatchString(v.Name)
		// An answer, such as an earlier token, is no part of what this request asks.
		return !found && v.Kind != flow.Field
	})
	return found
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
