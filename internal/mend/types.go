package mend

import (
	"go/ast"
	"go/types"
)

// mendTypes puts the empty interface in the place of each type that is not known.
func (r *rewriter) mendTypes(file *ast.File) {
	for _, decl := range file.Decls {
		if r.faultOf(decl) != nil {
			ast.Inspect(decl, r.mendTypesOf)
		}
	}
}

func (r *rewriter) mendTypesOf(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.StructType:
		for _, field := range n.Fields.List {
			if name := r.unknownType(field.Type); name != nil && field.Names == nil {
				field.Names = []*ast.Ident{identAt(field.Pos(), name.Name)}
			}
		}
	case *ast.TypeSpec:
		if at := n.Type.Pos(); r.unknownType(n.Type) != nil && !n.Assign.IsValid() {
			// An interface could have no methods declared on it.
			n.Type, r.changed = &ast.StructType{Struct: at, Fields: &ast.FieldList{Opening: at, Closing: at}}, true
		}
		r.mendType(&n.Type)
	case *ast.FuncDecl:
		if n.Recv != nil && len(n.Recv.List) > 0 && r.unknownType(n.Recv.List[0].Type) != nil {
			return false
		}
	case *ast.Field:
		r.mendType(&n.Type)
	case *ast.ValueSpec:
		r.mendType(&n.Type)
	case *ast.CompositeLit:
		r.mendType(&n.Type)
	case *ast.ArrayType:
		r.mendType(&n.Elt)
	case *ast.Ellipsis:
		r.mendType(&n.Elt)
	case *ast.ChanType:
		r.mendType(&n.Value)
	case *ast.MapType:
		r.mendType(&n.Key)
		r.mendType(&n.Value)
	case *ast.IndexExpr:
		if r.isGeneric(n.X) {
			r.mendType(&n.Index)
		}
	case *ast.IndexListExpr:
		for i := range n.Indices {
			r.mendType(&n.Indices[i])
		}
	case *ast.CallExpr:
		if builtin := r.builtin(n); len(n.Args) > 0 && (builtin == "new" || builtin == "make") {
			r.mendType(&n.Args[0])
		}
	case *ast.TypeAssertExpr:
		r.mendTested(&n.Type)
	case *ast.TypeSwitchStmt:
		for _, clause := range n.Body.List {
			tested := clause.(*ast.CaseClause).List
			for i := range tested {
				r.mendTested(&tested[i])
			}
		}
	}
	return true
}

func (r *rewriter) mendType(e *ast.Expr) {
	if r.unknownType(*e) != nil {
		*e, r.changed = interfaceAt((*e).Pos()), true
	}
}

// mendTested mends a type that a value is tested for. Every value would pass for the empty interface.
func (r *rewriter) mendTested(e *ast.Expr) {
	if at := *e; r.unknownType(at) != nil {
		method := &ast.Field{
			Names: []*ast.Ident{identAt(at.Pos(), "Is·"+types.ExprString(at))},
			Type:  &ast.FuncType{Func: at.Pos(), Params: new(ast.FieldList)},
		}
		*e, r.changed = interfaceAt(at.Pos(), method), true
	}
}

// unknownType returns the name of the type that e is, points to or instantiates, if that is not known.
func (r *rewriter) unknownType(e ast.Expr) *ast.Ident {
	var name *ast.Ident
	switch e := e.(type) {
	case *ast.StarExpr:
		return r.unknownType(e.X)
	case *ast.ParenExpr:
		return r.unknownType(e.X)
	case *ast.IndexExpr:
		return r.unknownType(e.X)
	case *ast.IndexListExpr:
		return r.unknownType(e.X)
	case *ast.SelectorExpr:
		name = e.Sel
	case *ast.Ident:
		name = e
	default:
		return nil
	}
	// A dependency's own faults leave its types invalid. Those of this package are mended where they are declared.
	if known := r.info.Uses[name]; known != nil && (known.Pkg() == r.pkg || isValid(known.Type())) {
		return nil
	}
	if r.faultIn(e.Pos(), name.Pos()) == nil {
		return nil
	}
	return name
}

func (r *rewriter) isGeneric(e ast.Expr) bool {
	switch r.object(e).(type) {
	case *types.Func, *types.TypeName:
		return true
	}
	return false
}

// object returns what a name, qualified or not, refers to; or nil.
func (r *rewriter) object(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return r.info.ObjectOf(e)
	case *ast.SelectorExpr:
		return r.info.Uses[e.Sel]
	}
	return nil
}

// builtin returns the name of the built-in function that is called, if one is.
func (r *rewriter) builtin(call *ast.CallExpr) string {
	if builtin, ok := r.object(call.Fun).(*types.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

// isValid reports whether t is a type, as are those that it is directly made of.
func isValid(t types.Type) bool {
	switch t := t.(type) {
	case nil:
		return false
	case *types.Tuple:
		for v := range t.Variables() {
			if !isValid(v.Type()) {
				return false
			}
		}
		return true
	case *types.Signature:
		return isValid(t.Params()) && isValid(t.Results())
	case interface{ Elem() types.Type }:
		return isValid(t.Elem())
	}
	return t.Underlying() != types.Typ[types.Invalid]
}
