package entry

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

// Handler returns the call of the innermost handler in the trace of a Point, past middleware, adapters and
// generated code. It is nil if no code of the module's was called.
func Handler(t *flow.Trace) *flow.Frame {
	state := flow.State[request](t.Machine)
	var f *flow.Frame
	frames := t.HandOvers[min(state.handOver, len(t.HandOvers)):]
	for _, called := range frames {
		// A library's wrapper may call other functions of the module's before the handler.
		if state.handled && called.Caller == state.from && (f == nil || weight(called) >= weight(f)) {
			f = called
		}
	}
	for inner := f; inner != nil; inner = delegate(f, frames) {
		f = inner
	}
	if (f == nil || !f.IsWritten()) && state.function != nil {
		return &flow.Frame{Func: t.Graph.Func(state.function)}
	}
	return f
}

// noteFunction remembers the function behind the handler: a function value, or the method of an object.
func noteFunction(m *flow.Machine, handler *flow.Value, method string) {
	state := flow.State[request](m)
	if !state.handled || state.function != nil {
		return
	}
	fn := handler.Unboxed().Fn
	if fn == nil && handler.Kind == flow.Boxed {
		fn = m.Graph.MethodNamed(handler.Type, nil, method).Func
	}
	if fn == nil {
		return
	}
	if obj, ok := fn.Object().(*types.Func); ok && m.Graph.Func(fn).IsWrapper() {
		if bound := handler.Unboxed().Args; len(bound) == 1 && types.IsInterface(obj.Signature().Recv().Type()) {
			noteFunction(m, m.Narrow(bound[0]), obj.Name())
			return
		}
		fn = fn.Prog.FuncValue(obj)
	}
	if fn != nil && fn.Blocks != nil {
		state.function = fn
	}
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
	if libs.Set("Context RequestContext").Has(name) {
		return !flow.IsContext(t)
	}
	return isRouterType(t) && libs.Set("Request Ctx Task Message").Has(name)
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
		if relays(loop, e.Payload.Type) && !slices.ContainsFunc(t.Events[loop.Begin:loop.End], (*flow.Event).IsEffect) {
			if loop = loopAfter(t, loop); loop == nil {
				continue
			}
		}
		r := Receiver{Handler: loop.Frame, Begin: max(e.Seq, loop.Begin), End: loop.End}
		for _, f := range t.HandOvers {
			takesMessage := slices.ContainsFunc(f.Args, func(arg *flow.Value) bool { return t.Content(arg).Has(flow.FromRequest) })
			isDeclared, acts := f.IsWritten() && f.Func.SSA.Parent() == nil, f.Begin > e.Seq && f.End > f.Begin
			if isDeclared && acts && loop.Contains(f.Caller) && takesMessage {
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

// relays reports whether the loop sends its messages on a channel.
func relays(loop *flow.Loop, message types.Type) bool {
	if loop.Frame == nil || message == nil {
		return false
	}
	return slices.ContainsFunc(loop.Frame.Func.SSA.Blocks, func(b *ssa.BasicBlock) bool {
		return slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool {
			send, ok := instr.(*ssa.Send)
			return ok && types.Identical(send.X.Type(), message)
		})
	})
}

// loopAfter returns the loop that takes what a relay has sent, where the run goes on to one.
func loopAfter(t *flow.Trace, relay *flow.Loop) *flow.Loop {
	var taker *flow.Loop
	for _, l := range t.Loops {
		if l.Begin >= relay.End && !l.Counted && !l.Compares && (taker == nil || l.Begin <= taker.Begin) {
			taker = l
		}
	}
	return taker
}
