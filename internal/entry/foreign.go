package entry

import (
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
)

// inertHandlers matches the packages whose handlers only serve files, metrics, documents or a health check.
var inertHandlers = regexp.MustCompile(`^(net/http(/pprof)?|expvar)$|(?i)prometheus|pprof|swag|redoc|health|grpcreflect|static|filesystem|playground`)

// isInert reports whether a handler that the module did not write is known to have no effect.
func isInert(handler *flow.Value) bool {
	if handler = handler.Unboxed(); handler.Kind == flow.Symbol {
		return strings.Contains(handler.Name, "/") && inertHandlers.MatchString(handler.Name)
	}
	return handler.Kind == flow.Result && handler.Callee != nil && !handler.Callee.Own && inertHandlers.MatchString(handler.Callee.Pkg)
}

// serveUnseen stands in for a handler whose code is not at hand.
func serveUnseen(m *flow.Machine, handler *flow.Value) {
	if isInert(handler) {
		return
	}
	reason := "its handler is not known"
	if maker := handler.Unboxed().Callee; maker != nil {
		reason = "what the handler from " + maker.String() + " does is not known"
	}
	m.Emit(&flow.Event{Verb: flow.Unresolved, Name: reason})
}

// Method implements flow.Object.
func (rpcHandler) Method(c *flow.Call) *flow.Value {
	c.Emit(&flow.Event{Verb: flow.Unresolved, Name: "it hands the request to an RPC, which is judged by itself"})
	return flow.Void
}
