package libs

import (
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
)

// gatherListedFields returns the names under which maps list the addresses of fields. A program that has such a map
// for its collections opens them all in one loop over it. A field that is listed under two names has none.
func (l *Library) gatherListedFields() map[types.Object]string {
	names := map[types.Object]string{}
	for _, fn := range l.graph.Funcs {
		for _, block := range fn.SSA.Blocks {
			for _, instr := range block.Instrs {
				field, name := listedField(instr)
				if known, seen := names[field]; seen && known != name {
					name = ""
				}
				if field != nil {
					names[field] = name
				}
			}
		}
	}
	return names
}

func listedField(instr ssa.Instruction) (field types.Object, name string) {
	entry, ok := instr.(*ssa.MapUpdate)
	if !ok {
		return nil, ""
	}
	key, _ := entry.Key.(*ssa.Const)
	address, _ := entry.Value.(*ssa.FieldAddr)
	if key == nil || address == nil || key.Value == nil || key.Value.Kind() != constant.String {
		return nil, ""
	}
	return callgraph.Holder(address), constant.StringVal(key.Value)
}
