package libs

import (
	"go/types"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// copierRule covers the library that copies one struct to another by the names of their fields.
func copierRule(_ *Library, callee *callgraph.Callee) *Rule {
	if callee.Name != "Copy" {
		return nil
	}
	return computes(func(c *flow.Call) *flow.Value {
		to, from := c.Arg(0), c.Arg(1)
		if to.Kind != flow.Boxed || from.Kind != flow.Boxed || !flow.IsPointer(to.Type) {
			return nil
		}
		target, source := singlePointer(c.Machine, to), singlePointer(c.Machine, from)
		if !flow.IsPointer(target.Type) || callgraph.StructOf(target.Type) == nil || callgraph.StructOf(source.Type) == nil || target.Args[0].Kind != flow.Pointer {
			return nil
		}
		copyFields(c.Machine, target, source, callgraph.StructOf(target.Type))
		return flow.NilValue
	})
}

// singlePointer returns the boxed value v, with no more than one pointer left around its struct.
func singlePointer(m *flow.Machine, v *flow.Value) *flow.Value {
	for flow.IsPointer(v.Type) && flow.IsPointer(flow.Elem(v.Type)) {
		v = flow.Box(flow.Elem(v.Type), m.Narrow(m.Load(v.Args[0])))
	}
	return v
}

func copyFields(m *flow.Machine, to, from *flow.Value, fields *types.Struct) {
	for field := range fields.Fields() {
		switch inner, nested := field.Type().Underlying().(*types.Struct); {
		case field.Embedded() && nested:
			copyFields(m, to, from, inner)
		case field.Exported():
			if v := m.Member(from.Args[0], from.Type, field.Name()); v != nil {
				m.SetMember(to, to.Type, field.Name(), v)
			}
		}
	}
}
