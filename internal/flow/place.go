package flow

import "go/types"

// How frames lie to one another, and which of them a reader is shown.

// Within reports whether f is outer, or was called from it. Every frame is within nil, which stands for the run.
func (f *Frame) Within(outer *Frame) bool {
	for f != nil && (outer == nil || f.Depth > outer.Depth) {
		f = f.Caller.Frame
	}
	return f == outer
}

// CommonFrame returns the lowest frame that both are within, or nil.
func CommonFrame(a, b *Frame) *Frame {
	for a != b && a != nil && b != nil {
		if a.Depth >= b.Depth {
			a = a.Caller.Frame
		} else {
			b = b.Caller.Frame
		}
	}
	if a != b {
		return nil
	}
	return a
}

// Root returns the first of f's callers.
func (f *Frame) Root() *Frame {
	for f.Caller.Frame != nil {
		f = f.Caller.Frame
	}
	return f
}

// Toward returns the place from which a reader best sees both other and p: the call that leads to p in the lowest
// function that reaches both, and that the module's authors wrote.
func (p Place) Toward(other Place) Place {
	common := CommonFrame(p.Frame, other.Frame)
	for common != nil && !common.IsWritten() {
		common = common.Caller.Frame
	}
	if common == nil {
		return p.Written()
	}
	for p.Frame != common && !p.Frame.isLiteralIn(common) {
		p = p.Frame.Caller
	}
	return p
}

// isLiteralIn reports whether f's function is a literal that was written inside outer's, and so is a part of it.
func (f *Frame) isLiteralIn(outer *Frame) bool {
	return f.IsWritten() && f.Func.SSA.Parent() != nil && f.Func.Callee.Obj == outer.Func.Callee.Obj
}

// IsWritten reports whether the frame's function was written by hand.
func (f *Frame) IsWritten() bool { return !f.Func.Generated && !f.Func.IsWrapper() }

// Written returns the nearest place, from p up through its callers, that was written by hand and is no
// mere wrapper; or else p.
func (p Place) Written() Place {
	for at := p; at.Frame != nil; at = at.Frame.Caller {
		if at.Frame.IsWritten() && !at.Frame.passesOn() {
			return at
		}
	}
	return p
}

// passesOn reports whether the frame's function takes a statement or a model with a list after it, as wrappers do.
func (f *Frame) passesOn() bool {
	sig := f.Func.SSA.Signature
	if !sig.Variadic() || sig.Params().Len() < 2 {
		return false
	}
	before, rest := sig.Params().At(sig.Params().Len()-2).Type(), Elem(sig.Params().At(sig.Params().Len()-1).Type())
	text := types.Typ[types.String]
	takesStatement := types.Identical(before, text) && types.IsInterface(rest)
	takesModel := types.IsInterface(before) && !IsContext(before) && types.Identical(rest, text)
	return takesStatement || takesModel
}
