package mend

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// Path is the import path of the stand-ins. No real package can have it.
const Path = "unknown.invalid"

// qualifier is the name under which the stand-ins are imported. No source can spell it.
const qualifier = "·unknown"

// role says what a stand-in stands for.
type role string

const (
	aValue role = "Value"
	aCall  role = "Call"
)

// StandsForCall returns what was called in the source, if the stand-in of this name took the place of a call.
func StandsForCall(standIn string) (called string, ok bool) {
	parts := strings.Split(standIn, "·")
	if len(parts) < 2 || role(parts[0]) != aCall {
		return "", false
	}
	return parts[1], true
}

func importStandIns(file *ast.File) {
	at := file.Name.Pos()
	spec := &ast.ImportSpec{Name: identAt(at, qualifier), Path: stringAt(at, Path)}
	file.Decls = append([]ast.Decl{&ast.GenDecl{TokPos: at, Tok: token.IMPORT, Specs: []ast.Spec{spec}}}, file.Decls...)
}

// standIn returns a call that takes args and gives results of the wanted types; nil among them is any type.
func (r *rewriter) standIn(at token.Pos, role role, name string, wants []types.Type, args ...ast.Expr) *ast.CallExpr {
	r.changed = true
	if len(args) == 0 {
		args = []ast.Expr{stringAt(at, name)} // so that two uses of one name are one value
	}
	var fun ast.Expr = qualified(at, r.declare(role, name, len(wants), len(args)))
	if len(wants) > 0 {
		instance := &ast.IndexListExpr{X: fun, Lbrack: at, Rbrack: at}
		for _, want := range wants {
			instance.Indices = append(instance.Indices, r.typeExpr(at, want))
		}
		fun = instance
	}
	return &ast.CallExpr{Fun: fun, Lparen: at, Args: args, Rparen: at}
}

// declare returns the name of a function whose every result and parameter has a type parameter of its own.
func (m *Mender) declare(role role, name string, results, params int) string {
	name = fmt.Sprintf("%s·%s·%d·%d", role, name, results, params)
	if m.StandIns.Scope().Lookup(name) != nil {
		return name
	}
	typeParams, vars := make([]*types.TypeParam, results+params), make([]*types.Var, results+params)
	for i := range typeParams {
		typeParams[i] = types.NewTypeParam(types.NewTypeName(token.NoPos, m.StandIns, "T"+strconv.Itoa(i), nil), anyType)
		vars[i] = types.NewParam(token.NoPos, m.StandIns, "", typeParams[i])
	}
	sig := types.NewSignatureType(nil, nil, typeParams, types.NewTuple(vars[results:]...), types.NewTuple(vars[:results]...), false)
	m.StandIns.Scope().Insert(types.NewFunc(token.NoPos, m.StandIns, name, sig))
	return name
}

var (
	anyType   = types.NewInterfaceType(nil, nil).Complete()
	boolType  = types.Typ[types.Bool]
	intType   = types.Typ[types.Int]
	errorType = types.Universe.Lookup("error").Type()
)

// typeExpr writes a type so that it means the same in the next type check. What it cannot write is any type.
func (r *rewriter) typeExpr(at token.Pos, t types.Type) ast.Expr {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		if t.Kind() != types.Invalid && t.Kind() != types.UntypedNil {
			return r.alias(at, types.Default(t))
		}
	case *types.Named:
		return r.namedExpr(at, t)
	case *types.TypeParam:
		return identAt(at, t.Obj().Name())
	case *types.Pointer:
		return &ast.StarExpr{Star: at, X: r.typeExpr(at, t.Elem())}
	case *types.Slice:
		return &ast.ArrayType{Lbrack: at, Elt: r.typeExpr(at, t.Elem())}
	case *types.Array:
		return &ast.ArrayType{Lbrack: at, Len: intAt(at, t.Len()), Elt: r.typeExpr(at, t.Elem())}
	case *types.Map:
		return &ast.MapType{Map: at, Key: r.typeExpr(at, t.Key()), Value: r.typeExpr(at, t.Elem())}
	case *types.Chan:
		return &ast.ChanType{Begin: at, Dir: ast.SEND | ast.RECV, Value: r.typeExpr(at, t.Elem())}
	case *types.Signature:
		return &ast.FuncType{Func: at, Params: r.tupleExpr(at, t.Params(), t.Variadic()), Results: r.tupleExpr(at, t.Results(), false)}
	case *types.Struct:
		fields := &ast.FieldList{Opening: at, Closing: at}
		for i := range t.NumFields() {
			field := &ast.Field{Type: r.typeExpr(at, t.Field(i).Type()), Tag: stringAt(at, t.Tag(i))}
			if !t.Field(i).Embedded() {
				field.Names = []*ast.Ident{identAt(at, t.Field(i).Name())}
			}
			fields.List = append(fields.List, field)
		}
		return &ast.StructType{Struct: at, Fields: fields}
	}
	return interfaceAt(at)
}

func (r *rewriter) namedExpr(at token.Pos, t *types.Named) ast.Expr {
	if t.Obj().Pkg() != r.pkg && t.TypeArgs().Len() == 0 {
		return r.alias(at, t)
	}
	// The package's own types are made anew by each type check, so only their names last.
	var name ast.Expr = identAt(at, t.Obj().Name())
	if t.Obj().Pkg() != r.pkg {
		name = r.alias(at, t.Origin())
	}
	if t.TypeArgs().Len() == 0 {
		return name
	}
	instance := &ast.IndexListExpr{X: name, Lbrack: at, Rbrack: at}
	for arg := range t.TypeArgs().Types() {
		instance.Indices = append(instance.Indices, r.typeExpr(at, arg))
	}
	return instance
}

func (r *rewriter) tupleExpr(at token.Pos, tuple *types.Tuple, variadic bool) *ast.FieldList {
	fields := &ast.FieldList{Opening: at, Closing: at}
	for i := range tuple.Len() {
		written := r.typeExpr(at, tuple.At(i).Type())
		if list, ok := written.(*ast.ArrayType); ok && variadic && i == tuple.Len()-1 {
			written = &ast.Ellipsis{Ellipsis: at, Elt: list.Elt}
		}
		fields.List = append(fields.List, &ast.Field{Type: written})
	}
	return fields
}

// alias names a type of another package, which the file need not import.
func (m *Mender) alias(at token.Pos, t types.Type) ast.Expr {
	name, ok := m.aliases[t]
	if !ok {
		name = "Type·" + strconv.Itoa(len(m.aliases))
		m.aliases[t] = name
		m.StandIns.Scope().Insert(types.NewTypeName(token.NoPos, m.StandIns, name, t))
	}
	return qualified(at, name)
}

func qualified(at token.Pos, name string) *ast.SelectorExpr {
	return &ast.SelectorExpr{X: identAt(at, qualifier), Sel: identAt(at, name)}
}

func identAt(at token.Pos, name string) *ast.Ident { return &ast.Ident{NamePos: at, Name: name} }

func stringAt(at token.Pos, text string) *ast.BasicLit {
	return &ast.BasicLit{ValuePos: at, Kind: token.STRING, Value: strconv.Quote(text)}
}

func intAt(at token.Pos, n int64) *ast.BasicLit {
	return &ast.BasicLit{ValuePos: at, Kind: token.INT, Value: strconv.FormatInt(n, 10)}
}

func interfaceAt(at token.Pos, methods ...*ast.Field) *ast.InterfaceType {
	return &ast.InterfaceType{Interface: at, Methods: &ast.FieldList{Opening: at, List: methods, Closing: at}}
}
