package libs

import (
	"go/types"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// The clients, metadata and statuses of gRPC and connect.

func init() {
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		switch callee.Name {
		case "AppendToOutgoingContext", "NewOutgoingContext":
			return computes(func(c *flow.Call) *flow.Value { return flow.Then(c.Arg(0), metadataLink, c.Spread()...) })
		case "FromIncomingContext", "ValueFromIncomingContext":
			return computes(func(c *flow.Call) *flow.Value {
				incoming := flow.Term(flow.Result, "metadata", c.Spread()...)
				incoming.Origin, incoming.Type = flow.FromRequest, c.ResultType(0)
				return c.Return(nil, incoming)
			})
		}
		return nil
	}, "google.golang.org/grpc/metadata")
	register(func(l *Library, callee *callgraph.Callee) *Rule {
		if callee.Name == "Code" && callee.Recv == "" {
			return computes(func(c *flow.Call) *flow.Value {
				return statusCode(c, c.Derived())
			})
		}
		return errorsRule(l, callee)
	}, "google.golang.org/grpc/status")
}

const metadataLink = "metadata"

// statusCode returns the gRPC code of the call's argument, which is otherwise for an error of no known kind.
func statusCode(c *flow.Call, otherwise *flow.Value) *flow.Value {
	const deadlineExceeded, unavailable = 4, 14
	lost := c.ErrorWhere(c.Arg(0), "Unavailable", func(f flow.Fault) bool { return f == severed{} })
	otherwise = c.Choose(lost, flow.Int(unavailable), otherwise)
	return c.Choose(c.Holds(isFault(timeout)(c)), flow.Int(deadlineExceeded), otherwise)
}

// rpcRule covers the clients that gRPC and connect generate, in the module or outside it.
func rpcRule(l *Library, callee *callgraph.Callee) *Rule {
	params := callee.Obj.Signature().Params()
	if callee.Recv == "" || params.Len() < 2 || !flow.IsContext(params.At(0).Type()) || !returnsError(callee) {
		return nil
	}
	last := params.At(params.Len() - 1).Type()
	grpc := callee.Obj.Signature().Variadic() && callgraph.IsType(flow.Elem(last), "google.golang.org/grpc", "CallOption")
	connect := strings.HasSuffix(callee.Recv, "Client") && callgraph.IsType(last, "connectrpc.com/connect", "Request")
	if !grpc && !connect || l.isHandWritten(callee) {
		return nil
	}
	return l.outboundRule(callee, channelOf(callee.Name))
}

// isHandWritten reports whether the callee is the module's own wrapper, which is followed to the client behind it.
func (l *Library) isHandWritten(callee *callgraph.Callee) bool {
	if !callee.Own || l.graph.IsGenerated(callee.Obj.Pos()) {
		return false
	}
	receiver := callee.Obj.Signature().Recv().Type()
	return !types.IsInterface(receiver) || len(l.graph.Targets(receiver, callee.Obj)) > 0
}
