package callgraph

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// Callee names a function or a method, of an interface too. There is one for each.
type Callee struct {
	Pkg  string // the import path
	Recv string // the receiver's type, with no package, star or type arguments
	Name string
	Obj  *types.Func
	// Own says that the module declares it.
	Own bool
	// Literal says that this is a function literal inside the named function.
	Literal bool
}

// Local returns "Func" or "Type.Method".
func (c *Callee) Local() string {
	if c.Recv == "" {
		return c.Name
	}
	return c.Recv + "." + c.Name
}

// String returns the name as a reader would write it: "pay.Service.Pay".
func (c *Callee) String() string {
	if c.Obj != nil && c.Obj.Pkg() != nil {
		return c.Obj.Pkg().Name() + "." + c.Local()
	}
	return c.Pkg[strings.LastIndexByte(c.Pkg, '/')+1:] + "." + c.Local()
}

// Callee returns the name of obj.
func (g *Graph) Callee(obj *types.Func) *Callee {
	obj = obj.Origin()
	if known, ok := g.callees.Load(obj); ok {
		return known.(*Callee)
	}
	c := &Callee{Name: obj.Name(), Obj: obj}
	if obj.Pkg() != nil {
		c.Pkg, c.Own = obj.Pkg().Path(), g.own[obj.Pkg()]
	}
	if recv := obj.Signature().Recv(); recv != nil {
		if named := Named(recv.Type()); named != nil {
			c.Recv = named.Obj().Name()
		}
	}
	known, _ := g.callees.LoadOrStore(obj, c)
	return known.(*Callee)
}

func (g *Graph) calleeOf(fn *ssa.Function) *Callee {
	outer := Outermost(fn)
	c := &Callee{Name: outer.Name()}
	if obj, ok := outer.Object().(*types.Func); ok {
		c = g.Callee(obj)
	} else if outer.Pkg != nil {
		c.Pkg, c.Own = outer.Pkg.Pkg.Path(), g.own[outer.Pkg.Pkg]
	}
	if outer == fn {
		return c
	}
	literal := *c
	literal.Literal = true
	return &literal
}

// Outermost returns the declared function that holds fn.
func Outermost(fn *ssa.Function) *ssa.Function {
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	return fn
}

// Named returns the named type that t is or points to, or nil.
func Named(t types.Type) *types.Named {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	named, _ := types.Unalias(t).(*types.Named)
	return named
}

// TypeName returns the import path and name of the type that t is or points to; they are empty for an unnamed one.
func TypeName(t types.Type) (pkg, name string) {
	named := Named(t)
	if named == nil {
		return "", ""
	}
	if p := named.Obj().Pkg(); p != nil {
		pkg = p.Path()
	}
	return pkg, named.Obj().Name()
}

// IsType reports whether t is the named type, or a pointer to it.
func IsType(t types.Type, pkg, name string) bool {
	p, n := TypeName(t)
	return n == name && p == pkg
}

// IsStandard reports whether the import path is of the standard library.
func IsStandard(pkg string) bool {
	first, _, _ := strings.Cut(pkg, "/")
	return !strings.Contains(first, ".")
}

// HasCallee reports whether match accepts a function that the module declares or calls.
func (g *Graph) HasCallee(match func(pkg, local string) bool) bool {
	for _, known := range g.callees.Range {
		if c := known.(*Callee); match(c.Pkg, c.Local()) {
			return true
		}
	}
	return false
}
