package flow

import (
	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
)

// HolderName returns the name of the field or global that the unknown v was read from, as "pkg/name"; or "".
func (v *Value) HolderName() string {
	if v.holder == nil || v.holder.Pkg() == nil {
		return ""
	}
	return v.holder.Pkg().Name() + "/" + v.holder.Name()
}

// MakerOf returns the one library call whose result the module puts where the unknown v was read from, or nil.
func (m *Machine) MakerOf(v *Value) *ssa.Call {
	if v.holder == nil {
		return nil
	}
	return callgraph.OnlyCall(m.Graph.SourcesIn(v.holder))
}
