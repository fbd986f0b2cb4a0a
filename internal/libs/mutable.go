package libs

import "github.com/idemlint/idemlint/internal/flow"

// Mutable builders keep their chain of calls in a slot, since their methods need not be assigned to count.

const builderSlot = "builder"

// startBuilder returns a new mutable builder whose chain begins with this call.
func startBuilder(c *flow.Call) *flow.Value {
	builder := flow.Then(c.Link(), "", c.Unknown(nil, 0))
	builder.Type = c.ResultType(0)
	return builder
}

func slotOf(m *flow.Machine, builder *flow.Value) *flow.Value {
	builder = m.Narrow(builder).Unboxed()
	initial := builder
	if builder.Kind == flow.Choice {
		initial = m.Each(builder, func(v *flow.Value) *flow.Value { return chainOf(m, v) })
	}
	return m.Slot(builderSlot, builder, initial)
}

func chainOf(m *flow.Machine, builder *flow.Value) *flow.Value { return m.Load(slotOf(m, builder)) }

// extend adds the call to its receiver's chain, and returns the receiver.
func extend(c *flow.Call) *flow.Value {
	step := flow.Then(chainOf(c.Machine, c.Recv), c.Name(), c.Spread()...)
	step.Callee = c.Callee
	c.Store(slotOf(c.Machine, c.Recv), step)
	return c.Recv
}
