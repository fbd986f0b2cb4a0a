package flow

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
)

// global returns the address of a package's variable.
func (m *Machine) global(g *ssa.Global) *Value {
	if c := m.program.variables[g]; c != nil {
		return c.address()
	}
	if c := m.globals[g]; c != nil {
		return c.address()
	}
	t, name := Elem(g.Type()), g.Pkg.Pkg.Path()+"."+g.Name()
	content := &Value{Kind: Symbol, Name: name, ID: hashText(name), Type: t, Origin: FromState}
	content.holder, _ = g.Object().(*types.Var)
	switch own := m.Graph.Owns(g.Pkg.Pkg); {
	case own && m.heap == m.program.globals:
		content = ZeroOf(t)
	case !own && isErrorLike(t):
		content = Sentinel(name)
	}
	c := &cell{id: hashText("&" + name), typ: t, value: content, owner: m.heap, born: cond.True, shared: true}
	m.globals[g] = c
	return c.address()
}

func isErrorLike(t types.Type) bool {
	return types.Implements(t, errorType.Underlying().(*types.Interface))
}
