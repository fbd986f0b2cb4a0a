package entry

import (
	"go/types"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() { frameworks["net/http"] = netHTTPRule }

// plainStyle is that of every router whose handlers are net/http's.
var plainStyle = &style{serve: func(m *flow.Machine, layers []layer, handler *flow.Value, reached func(), args []*flow.Value) *flow.Value {
	innermost := m.NativeFunc(func(c *flow.Call) *flow.Value {
		reached()
		return call(m, handler, "ServeHTTP", toError, c.Args...)
	})
	call(m, wrap(m, layers, innermost, "Middleware"), "ServeHTTP", toError, args...)
	return flow.Void
}}

var defaultMux = flow.Term(flow.Symbol, "http.DefaultServeMux")

func netHTTPRule(callee *callgraph.Callee) *libs.Rule {
	switch callee.Local() {
	case "NewServeMux":
		return computes(newRouter(plainStyle))
	case "Handle", "HandleFunc", "ServeMux.Handle", "ServeMux.HandleFunc":
		return registers(handlePattern)
	case "StripPrefix":
		return computes(func(c *flow.Call) *flow.Value {
			return c.Wrap(&router{style: plainStyle, stripped: pathText(c, c.Arg(0)), inner: c.Arg(1)}, c.ResultType(0))
		})
	case "ListenAndServe", "ListenAndServeTLS", "Serve", "Server.ListenAndServe", "Server.ListenAndServeTLS", "Server.Serve":
		return registers(func(c *flow.Call) *flow.Value {
			handler := c.Arg(len(c.Args) - 1)
			if c.Recv != nil {
				handler = c.Member(c.Recv, c.Sig.Recv().Type(), "Handler")
			}
			known := flow.State[registry](c.Machine)
			known.servers = append(known.servers, handler)
			return c.Return(nil)
		})
	case "HandlerFunc.ServeHTTP":
		return computes(func(c *flow.Call) *flow.Value { return c.Apply(c.Recv, c.Sig, c.Args...) })
	case "Handler.ServeHTTP":
		return &libs.Rule{Reach: callgraph.Acts, Meaning: next}
	case "Header.Get":
		return computes(getHeader)
	case "Request.Context":
		return computes(func(c *flow.Call) *flow.Value { return libs.RequestContext(c.Machine, c.Recv) })
	case "Request.WithContext", "Request.Clone":
		return computes(func(c *flow.Call) *flow.Value { return libs.WithRequestContext(c.Narrow(c.Recv), c.Arg(0)) })
	case "ResponseWriter.WriteHeader", "Error", "Redirect":
		return responds(func(c *flow.Call) *flow.Value { return c.Arg(len(c.Args) - 1) })
	case "NotFound":
		return responds(func(*flow.Call) *flow.Value { return flow.Int(404) })
	}
	return nil
}

// getHeader keeps a header that came with the request apart from those that the code has set.
func getHeader(c *flow.Call) *flow.Value {
	name, known := c.Arg(0).Text()
	if !known || c.Recv.Kind != flow.Field || len(c.Entries(c.Recv)) == 0 {
		return nil
	}
	value := flow.Term(flow.Result, c.Name(), c.Recv, c.Arg(0))
	value.Callee, value.Type = c.Callee, c.ResultType(0)
	for _, entry := range c.Entries(c.Recv) {
		if set, known := entry.Key.Text(); !known {
			return nil
		} else if strings.EqualFold(set, name) {
			value = c.Choose(entry.Path, entry.Value, value)
		}
	}
	return value
}

// handlePattern registers "POST /path" or "/path".
func handlePattern(c *flow.Call) *flow.Value {
	mux := c.Recv
	if mux == nil {
		mux = defaultMux
	}
	pattern := pathText(c, c.Arg(0))
	var methods []string
	if method, path, ok := strings.Cut(pattern, " "); ok {
		methods, pattern = []string{strings.ToUpper(method)}, strings.TrimSpace(path)
	}
	routerOf(c, mux, plainStyle).handle(c, methods, flow.String(pattern), c.Arg(1), nil)
	return flow.Void
}

// responds is the rule of a call that answers the request with a status.
func responds(status func(*flow.Call) *flow.Value) *libs.Rule {
	return &libs.Rule{Reach: callgraph.Supports, Meaning: func(c *flow.Call) *flow.Value {
		c.Emit(&flow.Event{Verb: flow.Respond, Key: status(c)})
		return c.Return(flow.NilValue, c.Recv)
	}}
}

func firstArgument(c *flow.Call) *flow.Value { return c.Arg(0) }

// isRouterType reports whether a variable of type t can hold a router, or a handler around one.
func isRouterType(t types.Type) bool {
	if t == nil {
		return false
	}
	pkg, name := callgraph.TypeName(t)
	return isHandlerType(t) || frameworks[libs.Unversioned(pkg)] != nil && !libs.Set("Context RequestContext").Has(name)
}
