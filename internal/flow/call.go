package flow

import (
	"go/types"

	"github.com/idemlint/idemlint/internal/callgraph"
)

// Call is a call that a library's meaning is asked about.
type Call struct {
	*Machine
	Callee *callgraph.Callee // nil for a function value that is unknown
	Sig    *types.Signature
	Recv   *Value // nil for a function
	Args   []*Value

	routine  *routine // nil for a library's method that is called through an interface
	body     *callgraph.Func
	bindings []*Value
}

// Name returns the name of the function or method.
func (c *Call) Name() string { return c.Callee.Name }

// Arg returns argument i as it is on the current path, or nil's value if there is none.
func (c *Call) Arg(i int) *Value {
	if i < 0 || i >= len(c.Args) {
		return NilValue
	}
	return c.Narrow(c.Args[i])
}

// ArgType returns the declared type of parameter i.
func (c *Call) ArgType(i int) types.Type { return c.Sig.Params().At(i).Type() }

// ResultType returns the type of result i, or nil if there is none.
func (c *Call) ResultType(i int) types.Type {
	if i >= c.Sig.Results().Len() {
		return nil
	}
	return c.Sig.Results().At(i).Type()
}

// Context returns the argument that is a context, or nil.
func (c *Call) Context() *Value {
	for i := range min(len(c.Args), c.Sig.Params().Len()) {
		if IsContext(c.ArgType(i)) {
			return c.Args[i]
		}
	}
	return nil
}

// Operands returns the arguments but for contexts, with the variadic ones spread out. The first known of them
// are surely in their places; the rest may be absent, or stand for many.
func (c *Call) Operands() (operands []*Value, known int) {
	known = -1
	for i, arg := range c.Args {
		switch last := c.Sig.Params().Len() - 1; {
		case i == last && c.Sig.Variadic():
			for _, e := range c.Elements(arg) {
				if known < 0 && (e.Many || !e.Always) {
					// Of many, the first is still in its place.
					if known = len(operands); e.Always {
						known++
					}
				}
				operands = append(operands, c.Narrow(e.Value))
			}
		case i > last || !IsContext(c.ArgType(i)):
			operands = append(operands, c.Narrow(arg))
		}
	}
	if known < 0 {
		known = len(operands)
	}
	return operands, known
}

// Spread returns the arguments but for contexts, with the variadic ones spread out.
func (c *Call) Spread() []*Value {
	operands, _ := c.Operands()
	return operands
}

// Return returns the call's results: err for an error, the values in order for the others, and unknown ones after that.
func (c *Call) Return(err *Value, values ...*Value) *Value {
	results := make([]*Value, c.Sig.Results().Len())
	for i := range results {
		switch t := c.ResultType(i); {
		case IsError(t) && err != nil:
			results[i] = err
		case !IsError(t) && len(values) > 0:
			results[i], values = values[0], values[1:]
		default:
			results[i] = c.Unknown(t, 0)
		}
	}
	return Results(results...)
}

// Link returns the receiver's chain with this call as one more link.
func (c *Call) Link() *Value {
	prev := c.Recv
	if prev == nil {
		prev = NilValue
	}
	link := Then(c.Narrow(prev), c.Name(), c.Spread()...)
	link.Callee, link.Type = c.Callee, c.ResultType(0)
	return link
}
