package schema

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"github.com/idemlint/idemlint/internal/load"
)

// bindings tells what each variable, field, parameter and result is ever given. It reads a package only when a
// question needs it, since most of a module has nothing to do with its schema.
type bindings struct {
	packages []*load.Package // dependencies first
	read     map[*load.Package]map[*types.Var][]binding
	answers  map[*types.Var][]binding
}

type binding struct {
	pkg          *load.Package
	expr         ast.Expr
	result       int // which of a call's results
	part         containerPart
	among, taken token.Pos // the choice that it depends on, if any
}

type containerPart uint8

const (
	whole containerPart = iota
	items
	keys
)

func newBindings(packages []*load.Package) *bindings {
	return &bindings{packages, map[*load.Package]map[*types.Var][]binding{}, map[*types.Var][]binding{}}
}

func (all *bindings) of(variable *types.Var) []binding {
	found, ok := all.answers[variable]
	if ok {
		return found
	}
	shared := variable.Exported() || variable.Kind() == types.ParamVar
	sees := map[*types.Package]bool{}
	seesIt := func(imported *types.Package) bool { return sees[imported] }
	for _, pkg := range all.packages {
		if pkg.Types == variable.Pkg() || shared && slices.ContainsFunc(pkg.Types.Imports(), seesIt) {
			sees[pkg.Types] = true
			found = append(found, all.in(pkg)[variable]...)
		}
	}
	all.answers[variable] = found
	return found
}

func (all *bindings) in(pkg *load.Package) map[*types.Var][]binding {
	if all.read[pkg] == nil {
		all.read[pkg] = map[*types.Var][]binding{}
		for _, file := range pkg.Files {
			ast.PreorderStack(file, nil, binder{pkg, all.read[pkg]}.visit)
		}
	}
	return all.read[pkg]
}

// binder collects the bindings that one package makes.
type binder struct {
	pkg   *load.Package
	found map[*types.Var][]binding
}

func (b binder) add(variable *types.Var, to binding) {
	if variable != nil {
		to.pkg = b.pkg
		b.found[variable.Origin()] = append(b.found[variable.Origin()], to)
	}
}

func (b binder) target(e ast.Expr) *types.Var {
	switch e := e.(type) {
	case *ast.Ident:
		variable, _ := b.pkg.Info.ObjectOf(e).(*types.Var)
		return variable
	case *ast.SelectorExpr:
		return b.target(e.Sel)
	case *ast.IndexExpr:
		if isList(b.pkg.Info.TypeOf(e.X)) {
			return b.target(e.X)
		}
	}
	return nil
}

// assign binds the i-th of count variables to its share of values.
func (b binder) assign(variable *types.Var, i, count int, values []ast.Expr) {
	if len(values) == count {
		b.add(variable, binding{expr: values[i]})
	} else if len(values) == 1 {
		b.add(variable, binding{expr: values[0], result: i})
	}
}

func (b binder) visit(node ast.Node, stack []ast.Node) bool {
	switch n := node.(type) {
	case *ast.AssignStmt:
		for i, target := range n.Lhs {
			b.assign(b.target(target), i, len(n.Lhs), n.Rhs)
		}
	case *ast.ValueSpec:
		for i, name := range n.Names {
			b.assign(b.target(name), i, len(n.Names), n.Values)
		}
	case *ast.RangeStmt:
		b.add(b.target(n.Value), binding{expr: n.X, part: items})
		if !isList(b.pkg.Info.TypeOf(n.X)) {
			b.add(b.target(n.Key), binding{expr: n.X, part: keys})
		}
	case *ast.CompositeLit:
		for field, given := range literalFields(b.pkg, n) {
			b.add(field, binding{expr: given, among: structOf(b.pkg.Info.TypeOf(n)).Field(0).Pos(), taken: n.Lbrace})
		}
	case *ast.CallExpr:
		if _, callee := (value{pkg: b.pkg, expr: n}).call(); callee != nil {
			params := callee.Origin().Signature().Params()
			for i, arg := range n.Args {
				if params.Len() > 0 {
					b.add(params.At(min(i, params.Len()-1)), binding{expr: arg, among: callee.Pos(), taken: n.Lparen})
				}
			}
		}
	case *ast.ReturnStmt:
		if function := b.returning(stack); function != nil {
			results := function.Signature().Results()
			for i := range results.Len() {
				b.assign(results.At(i), i, results.Len(), n.Results)
			}
		}
	}
	return true
}

// returning gives the declared function that a return statement leaves, or nil when it leaves a closure.
func (b binder) returning(stack []ast.Node) *types.Func {
	for i := len(stack) - 1; i >= 0; i-- {
		switch n := stack[i].(type) {
		case *ast.FuncLit:
			return nil
		case *ast.FuncDecl:
			function, _ := b.pkg.Info.Defs[n.Name].(*types.Func)
			return function
		}
	}
	return nil
}

// structOf returns the struct that t is or points to.
func structOf(t types.Type) *types.Struct {
	if t == nil {
		return nil
	}
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	fields, _ := t.Underlying().(*types.Struct)
	return fields
}

// literalFields yields the fields that a struct literal sets, and nothing for any other expression.
func literalFields(pkg *load.Package, e ast.Expr) iter.Seq2[*types.Var, ast.Expr] {
	return func(yield func(*types.Var, ast.Expr) bool) {
		literal, ok := e.(*ast.CompositeLit)
		if !ok {
			return
		}
		fields := structOf(pkg.Info.TypeOf(literal))
		for i := 0; fields != nil && i < min(len(literal.Elts), fields.NumFields()); i++ {
			field, given := fields.Field(i), literal.Elts[i]
			if pair, keyed := given.(*ast.KeyValueExpr); keyed {
				name, _ := pair.Key.(*ast.Ident)
				field, _ = pkg.Info.Uses[name].(*types.Var)
				given = pair.Value
			}
			if field != nil && !yield(field, given) {
				return
			}
		}
	}
}
