package callgraph

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// SourcesIn returns the functions and the results of library calls that may be stored in a field or a global.
func (g *Graph) SourcesIn(holder types.Object) []ssa.Value {
	search := sourceSearch{graph: g, seen: map[ssa.Value]bool{}, typ: holder.Type()}
	search.followAll(g.stores[holder])
	return search.found
}

// OnlyCall returns the call that is the only one of the sources, or nil.
func OnlyCall(sources []ssa.Value) *ssa.Call {
	if len(sources) != 1 {
		return nil
	}
	call, _ := sources[0].(*ssa.Call)
	return call
}
