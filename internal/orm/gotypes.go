package orm

import (
	"go/types"
	"slices"
)

// element strips pointers, slices and arrays.
func element(t types.Type) types.Type {
	for range 8 { // a type can be a slice of itself
		if t = types.Unalias(t); t == nil {
			return nil
		}
		switch u := t.Underlying().(type) {
		case *types.Pointer:
			t = u.Elem()
		case *types.Slice:
			t = u.Elem()
		case *types.Array:
			t = u.Elem()
		default:
			return t
		}
	}
	return nil
}

func pointee(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		return pointee(pointer.Elem())
	}
	return types.Unalias(t)
}

func structOf(t types.Type) *types.Struct {
	if t == nil {
		return nil
	}
	s, _ := t.Underlying().(*types.Struct)
	return s
}

func methodOf(t types.Type, name string) *types.Func {
	object, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	method, _ := object.(*types.Func)
	return method
}

// isNamed reports whether t is one of the types, each written as its package's path, a dot and its name.
func isNamed(t types.Type, names ...string) bool {
	named, ok := pointee(t).(*types.Named)
	return ok && named.Obj().Pkg() != nil && slices.Contains(names, named.Obj().Pkg().Path()+"."+named.Obj().Name())
}

func isInteger(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsInteger != 0
}

// isRecord reports whether t is a struct of columns, and not a single value such as a time or a sql.NullString.
func isRecord(t types.Type) bool {
	fields := structOf(t)
	if fields == nil || methodOf(t, "Value") != nil || methodOf(t, "Scan") != nil {
		return false
	}
	for field := range fields.Fields() {
		if field.Exported() || field.Embedded() {
			return true
		}
	}
	return false
}

// isAssociation reports whether a field of type t holds other rows.
func isAssociation(t types.Type) bool { return methodOf(t, "Value") == nil && isRecord(element(t)) }
