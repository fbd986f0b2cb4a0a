package flow

import (
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// opaque stands in for a library call that has no meaning of its own: it calls its callbacks, fills what it is
// given to fill, and returns something made of its arguments.
func (c *Call) opaque() *Value {
	if c.isAddressOf() {
		return c.New(c.ArgType(0), c.Arg(0))
	}
	var failure *Value
	for _, arg := range c.Args {
		if fn := c.Narrow(arg).Unboxed(); fn.Fn != nil && fn.Fn.Blocks != nil {
			failure = c.callBack(fn)
		}
	}
	results := c.unfollowed()
	if last := c.Sig.Results().Len() - 1; failure != nil && last >= 0 && IsError(c.ResultType(last)) {
		if last == 0 {
			return failure
		}
		return Results(append(results.Args[:last:last], failure)...)
	}
	return results
}

// unfollowed fills what the call is given to fill, and returns results made of its arguments as they were before.
func (c *Call) unfollowed() *Value {
	var inputs []*Value
	if c.returnsData() {
		inputs = c.inputs()
	}
	c.fillOutputs()
	return c.results(inputs)
}

// returnsData reports whether the call has a result other than an error.
func (c *Call) returnsData() bool {
	results := c.Sig.Results()
	return results.Len() > 1 || results.Len() == 1 && !IsError(results.At(0).Type())
}

// isAddressOf reports whether the call has the shape func(T) *T, as the helpers for optional fields do.
func (c *Call) isAddressOf() bool {
	if c.Recv != nil || len(c.Args) != 1 || c.Sig.Params().Len() != 1 || c.Sig.Results().Len() != 1 {
		return false
	}
	p, ok := c.ResultType(0).(*types.Pointer)
	return ok && types.Identical(p.Elem().Underlying(), c.ArgType(0).Underlying())
}

// callBack calls a function that a library was given, and returns its error if it has one.
func (c *Call) callBack(fn *Value) *Value {
	if knownReach(c.Graph.Func(fn.Fn)) == 0 || c.declaring {
		return nil
	}
	// What a library is given at the start, it most likely calls later, on its own.
	if c.SetUp && c.Graph.Func(fn.Fn).Reach&callgraph.Registers == 0 {
		c.Later(Spawn{Func: fn})
		return nil
	}
	path := c.Path
	result := c.callFunction(fn.Fn, fn.Args, nil)
	c.Path = path
	return c.ErrorOf(result, fn.Fn.Signature)
}

// ErrorOf returns the error among the results of a function of signature sig, or nil if it has none.
func (m *Machine) ErrorOf(results *Value, sig *types.Signature) *Value {
	switch n := sig.Results().Len(); {
	case n == 0 || !isErrorLike(sig.Results().At(n-1).Type()):
		return nil
	case n == 1:
		return results
	default:
		return m.Nth(results, n-1, errorType)
	}
}

const decodedName = "decoded"

var decoderWords = []string{"Unmarshal", "Decode", "Bind", "Pars", "Scan", "Read", "Load", "Copy", "Populate"}

func isDecoder(name string) bool {
	return slices.ContainsFunc(decoderWords, func(word string) bool { return strings.Contains(name, word) })
}

// fillOutputs makes unknown what the call is given to fill: an empty variable passed as any type, or what a decoder is passed.
func (c *Call) fillOutputs() {
	decoder := len(c.Args) > 0 && c.Callee != nil && c.body == nil && isDecoder(c.Name())
	for i, arg := range c.Args {
		for _, out := range c.outputsIn(arg, decoder) {
			inputs := c.inputsBut(i)
			if original := encodedIn(inputs, c.own(out.cell).typ); original != nil {
				c.Store(out, original)
				continue
			}
			filled := Term(Result, decodedName, append(inputs, c.Unknown(nil, 0))...)
			if filled.Origin &^= FromContext; filled.Origin&^fromPath == 0 {
				filled.Origin = FromState
			}
			c.Store(out, filled)
		}
	}
}

// encodedIn returns the struct of type t that one of the inputs is the encoding of, or nil.
func encodedIn(inputs []*Value, t types.Type) *Value {
	for _, input := range inputs {
		if input.Kind == Result && input.Name == "Marshal" && len(input.Args) == 1 {
			if original := input.Args[0].Unboxed(); original.Kind == Struct && t != nil && original.Type != nil && types.Identical(original.Type, t) {
				return original
			}
		}
	}
	return nil
}

func (c *Call) outputsIn(arg *Value, decoder bool) []*Value {
	arg = c.Narrow(arg)
	p := c.Narrow(arg.Unboxed())
	switch {
	case arg.Kind == Choice && decoder:
		var outputs []*Value
		seen := map[*Value]bool{} // choices share their parts, so the ways through them multiply
		var visit func(v *Value)
		visit = func(v *Value) {
			if seen[v] {
				return
			}
			seen[v] = true
			if v = c.Narrow(v); v.Kind == Choice {
				visit(v.Args[0])
				visit(v.Args[1])
			} else {
				outputs = append(outputs, c.outputsIn(v, true)...)
			}
		}
		visit(arg)
		return outputs
	case arg.Kind == List && decoder && c.Sig.Variadic():
		var outputs []*Value
		for _, e := range c.Elements(arg) {
			outputs = append(outputs, c.outputsIn(e.Value, true)...)
		}
		return outputs
	case p.Kind != Pointer || arg.Kind == Boxed && !IsPointer(arg.Type):
		return nil
	}
	target := c.own(p.cell)
	if held := c.Narrow(target.value); decoder && held.Kind == Boxed && IsPointer(held.Type) {
		return c.outputsIn(held, true)
	}
	if blank := !target.written && target.value.IsZero(); decoder || blank && (arg.Kind == Boxed || c.body != nil) {
		return []*Value{p}
	}
	return nil
}

func (c *Call) inputs() []*Value { return c.inputsBut(-1) }

func (c *Call) inputsBut(skipped int) []*Value {
	inputs := make([]*Value, 0, len(c.Args)+1)
	if c.Recv != nil {
		inputs = append(inputs, c.Content(c.Recv))
	}
	for i, arg := range c.Args {
		if i != skipped && (i >= c.Sig.Params().Len() || !IsContext(c.ArgType(i))) {
			inputs = append(inputs, c.Content(arg))
		}
	}
	return inputs
}

// Derived returns what an unknown function would: results made of the call's arguments.
func (c *Call) Derived() *Value { return c.results(c.inputs()) }

func (c *Call) results(inputs []*Value) *Value {
	name := ""
	if c.Callee != nil {
		name = c.Name()
	}
	results := make([]*Value, c.Sig.Results().Len())
	for i := range results {
		t := c.ResultType(i)
		switch {
		case IsContext(t) && c.Context() != nil:
			results[i] = c.Context()
			continue
		case IsError(t):
			results[i] = c.opaqueError()
			continue
		}
		v := Term(Result, name, inputs...)
		v.Callee, v.Type = c.Callee, t
		if i > 0 {
			v.ID = mix(v.ID, hashText(strconv.Itoa(i)))
		}
		// An iterator's or a flag's answer may change from one call to the next.
		isFlag := len(c.Args) == 0 && isBasic(t, types.IsBoolean) && !v.Has(FromRow|FromRequest)
		if len(inputs) == 0 || isFlag {
			v.ID = c.newID()
		}
		results[i] = v
	}
	return Results(results...)
}

// opaqueError returns the error of an unknown function. One that is handed an error is taken to wrap it.
func (c *Call) opaqueError() *Value {
	for i, arg := range c.Args {
		if i < c.Sig.Params().Len() && IsError(c.ArgType(i)) && c.Sig.Results().Len() == 1 {
			err := c.Narrow(arg)
			return c.Choose(c.IsNil(err), NilValue, c.NewError(ErrorText(err), err))
		}
	}
	err := c.Unknown(errorType, 0)
	if c.Callee != nil && !c.Callee.Own && !hasCallback(c.Args) {
		err.Name = libraryError
	}
	return err
}

// libraryError names an unknown error that cannot be one of the module's own.
const libraryError = "a library's error"

func (m *Machine) unknownResults(sig *types.Signature, origin Origin) *Value {
	results := make([]*Value, sig.Results().Len())
	for i := range results {
		results[i] = m.Unknown(sig.Results().At(i).Type(), origin)
	}
	return Results(results...)
}

// Exit ends the current path, as a call that never returns does.
func (m *Machine) Exit() { m.Path = cond.False }
