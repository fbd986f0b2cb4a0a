package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

func init() { register(contextRule, "context") }

const valueLink = "WithValue"

func contextRule(_ *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case name == "Background" || name == "TODO":
		return computes(func(*flow.Call) *flow.Value { return flow.Term(flow.Zero, "context") })
	case name == valueLink:
		return computes(func(c *flow.Call) *flow.Value { return WithValue(c.Arg(0), c.Arg(1), c.Arg(2)) })
	case strings.HasPrefix(name, "WithTimeout") || strings.HasPrefix(name, "WithDeadline") || name == "WithoutCancel":
		return computes(func(c *flow.Call) *flow.Value {
			ctx := flow.Then(c.Arg(0), name)
			if ctx.Origin |= flow.FromDeadline; name == "WithoutCancel" {
				ctx.Origin &^= flow.FromDeadline
			}
			return c.Return(nil, ctx, flow.Term(flow.Result, "cancel"))
		})
	case callee.Recv != "Context":
		return nil
	case name == "Value":
		return computes(func(c *flow.Call) *flow.Value { return contextValue(c.Machine, c.Recv, c.Arg(0)) })
	}
	return computes(func(c *flow.Call) *flow.Value {
		ended := c.Unknown(c.ResultType(0), c.Recv.Origin&flow.FromDeadline)
		return c.Return(ended, ended)
	})
}

// WithValue returns the context ctx with one more value.
func WithValue(ctx, key, value *flow.Value) *flow.Value {
	if ctx == nil {
		ctx = flow.NilValue
	}
	return flow.Then(ctx, valueLink, key, value)
}

// contextValue returns ctx.Value(key).
func contextValue(m *flow.Machine, ctx, key *flow.Value) *flow.Value {
	if ctx == nil {
		return flow.NilValue
	}
	return m.Latest(ctx, func(link *flow.Value) *flow.Value {
		if link.Name == valueLink && link.Args[1].ID == key.ID {
			return link.Args[2]
		}
		return nil
	}, func(start *flow.Value) *flow.Value {
		if start.Kind == flow.Zero {
			return flow.NilValue
		}
		value := flow.Term(flow.Field, "context value", key)
		value.Origin = flow.FromContext
		return value
	})
}

const requestContextLink = "WithContext"

// WithRequestContext returns request.WithContext(ctx).
func WithRequestContext(request, ctx *flow.Value) *flow.Value {
	copied := flow.Then(request, requestContextLink, ctx)
	copied.Origin = request.Origin | flow.FromRequest
	return copied
}

// RequestContext returns request.Context(), which ends when the client gives up.
func RequestContext(m *flow.Machine, request *flow.Value) *flow.Value {
	ctx := flow.Term(flow.Symbol, "the request's context")
	ctx.Origin = flow.FromContext | flow.FromDeadline
	return m.Latest(request, func(link *flow.Value) *flow.Value {
		if link.Name == requestContextLink {
			return link.Args[1]
		}
		return nil
	}, func(*flow.Value) *flow.Value { return ctx })
}
