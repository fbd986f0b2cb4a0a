package entry

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// Handler returns the call of the innermost handler in the trace of a Point, past middleware, adapters and
// generated code. It is nil if no code of the module's was called.
func Handler(t *flow.Trace) *flow.Frame {
	state := flow.State[request](t.Machine)
	if !state.handled || state.handOver >= len(t.HandOvers) {
		return nil
	}
	frames := t.HandOvers[state.handOver:]
	f := frames[0]
	for inner := delegate(f, frames); inner != nil; inner = delegate(f, frames) {
		f = inner
	}
	return f
}

func weight(f *flow.Frame) int {
	w := 2 * (f.End - f.Begin)
	if site, ok := f.Caller.Site.(ssa.CallInstruction); ok && site.Common().IsInvoke() {
		w++
	}
	return w
}

// delegate returns the call to which f only hands the request on, or nil.
func delegate(f *flow.Frame, frames []*flow.Frame) *flow.Frame {
	var best *flow.Frame
	for _, inner := range frames {
		if inner.Caller.Frame == f && (!f.IsWritten() || handsOn(f, inner)) && (best == nil || weight(inner) > weight(best)) {
			best = inner
		}
	}
	return best
}

// handsOn reports whether f calls a function that it was given, and not one that it names, with the request.
func handsOn(f, inner *flow.Frame) bool {
	site, ok := inner.Caller.Site.(ssa.CallInstruction)
	if !ok {
		return false
	}
	call := site.Common()
	if call.IsInvoke() {
		return isHandlerType(call.Value.Type())
	}
	if call.StaticCallee() != nil {
		return call.StaticCallee().Blocks == nil && call.StaticCallee().Name() == "ServeHTTP"
	}
	if len(callgraph.Outermost(f.Func.SSA).TypeArgs()) > 0 {
		return inner.End > inner.Begin || slices.ContainsFunc(call.Args, func(arg ssa.Value) bool { return flow.IsContext(arg.Type()) })
	}
	answers := call.Signature().Results().Len() == 0 || flow.IsError(call.Signature().Results().At(call.Signature().Results().Len()-1).Type())
	return answers && slices.ContainsFunc(call.Args, func(arg ssa.Value) bool { return isRequestType(arg.Type()) }) && holdsMost(f, inner)
}

// holdsMost reports whether inner does the bulk of what f does.
func holdsMost(f, inner *flow.Frame) bool {
	return 2*(inner.End-inner.Begin)+1 >= f.End-f.Begin-1 || f.Func.Reach&callgraph.Acts == 0
}

func isRequestType(t types.Type) bool {
	_, name := callgraph.TypeName(t)
	return isRouterType(t) && (name == "Request" || name == "Ctx" || name == "Task" || name == "Message") || name == "Context" && !flow.IsContext(t)
}

// Receiver is a loop of the module's own that takes messages from a broker.
type Receiver struct {
	// Handler is the call that handles one message, or else the one that holds the loop.
	Handler *flow.Frame
	// Begin and End enclose the events of one message.
	Begin, End int
}

// Receivers returns the trace's loops over a broker's messages.
func Receivers(t *flow.Trace) []Receiver {
	var receivers []Receiver
	for _, e := range t.Events {
		if e.Verb != flow.Receive || e.Channel != flow.Message || e.Poller() == nil {
			continue
		}
		loop := e.Poller()
		r := Receiver{Handler: loop.Frame, Begin: e.Seq, End: loop.End}
		for _, f := range t.HandOvers {
			takesMessage := slices.ContainsFunc(f.Args, func(arg *flow.Value) bool { return t.Content(arg).Has(flow.FromRequest) })
			if f.Begin > e.Seq && f.End > f.Begin && f.IsWritten() && f.Func.SSA.Parent() == nil && loop.Contains(f.Caller) && takesMessage {
				r.Handler = f
				break
			}
		}
		if r.Handler != nil {
			receivers = append(receivers, r)
		}
	}
	return receivers
}
