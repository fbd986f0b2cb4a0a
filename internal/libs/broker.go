package libs

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// brokerRule covers the receiving side of the brokers: taking a message, and handing it back.
func brokerRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case Set("FetchMessage ReadMessage NextMsg NextMsgWithContext ReceiveMessage ReceiveMessageWithContext PollFetches PollRecords").Has(name):
		return reads(func(c *flow.Call) *flow.Value { return c.Return(nil, c.Deliver(c.ResultType(0), true)) })
	case callee.Recv == "Delivery" && (name == "Nack" || name == "Reject"):
		return acts(func(c *flow.Call) *flow.Value {
			if facts := l.facts(); !facts.limitsDeliveries && (facts.acksLater || !facts.acksAtOnce) {
				c.Only(c.Holds(c.Arg(len(c.Args)-1)), func() { requeue(c) })
			}
			return c.Return(flow.NilValue)
		})
	case strings.Contains(callee.Pkg, "nats") && strings.HasPrefix(name, "Nak"):
		return acts(func(c *flow.Call) *flow.Value {
			if !l.facts().limitsDeliveries {
				requeue(c)
			}
			return c.Return(flow.NilValue)
		})
	case name == "JobSnooze":
		// River does not count a snoozed job's attempt.
		return acts(func(c *flow.Call) *flow.Value {
			c.Emit(&flow.Event{Verb: flow.Requeue, Channel: flow.Message, Name: c.Callee.String(), Payload: flow.NilValue})
			return c.NewError(flow.String("the job is snoozed"))
		})
	case strings.Contains(callee.Pkg, "watermill") && Set("NewUUID NewShortUUID NewULID").Has(name):
		return computes(random)
	}
	return errorsRule(l, callee)
}

// returnsToSource reports whether a message is addressed, exactly, to where one that has arrived came from.
func returnsToSource(m *flow.Machine, payload *flow.Value) bool {
	found := false
	payload.Walk(func(v *flow.Value) bool {
		if v.Kind == flow.Field && Set("Topic RoutingKey Subject").Has(v.Name) && len(v.Args) > 0 {
			arrived := func(e *flow.Event) bool { return e.Verb == flow.Receive && e.Payload.ID == v.Args[0].ID }
			found = found || slices.ContainsFunc(m.Events(), arrived)
		}
		isList := v.Kind == flow.Result && v.Name == "elements"
		return !found && (isList || v.Kind == flow.Struct || v.Kind == flow.Boxed)
	})
	return found
}

func requeue(c *flow.Call) {
	c.Emit(&flow.Event{Verb: flow.Requeue, Channel: flow.Message, Name: c.Callee.String(), Payload: c.Content(c.Recv)})
}
