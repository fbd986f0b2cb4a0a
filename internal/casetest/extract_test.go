package casetest_test

import (
	"go/ast"
	"math/rand/v2"
	"slices"
	"strings"
)

// forward returns the body of a function that hands its work to the one of this name, signature and receiver.
type forward func(receiver, name, signature, arguments string) string

func directly(receiver, name, _, arguments string) string {
	return strings.TrimPrefix(receiver+"."+name, ".") + "(" + arguments + ")"
}

func throughAnInterface(receiver, name, signature, arguments string) string {
	if receiver != "" {
		receiver = "interface{ " + name + signature + " }(" + receiver + ")"
	}
	return directly(receiver, name, signature, arguments)
}

// extracting moves every body to a new function with a name that means nothing.
func extracting(call forward) refactoring {
	return func(m module, random *rand.Rand) (edits []edit) {
		for _, file := range m.handwritten() {
			for _, decl := range file.Decls {
				fn, ok := decl.(*ast.FuncDecl)
				if !ok || fn.Body == nil || len(fn.Body.List) < 2 || fn.Type.TypeParams != nil || fn.Name.Name == "init" {
					continue
				}
				receiver, receiverNamed := namesOf(fn.Recv)
				arguments, argumentsNamed := namesOf(fn.Type.Params)
				signature := m.text(fn.Name.End(), fn.Type.End())
				if !receiverNamed || !argumentsNamed || strings.Contains(signature, "\n") {
					continue
				}
				name := meaningless(random)
				body := call(receiver, name, signature, arguments)
				if fn.Type.Results != nil {
					body = "return " + body
				}
				between := "{ " + body + " }; " + m.text(fn.Pos(), fn.Name.Pos()) + name + signature + " "
				edits = append(edits, edit{fn.Body.Pos(), fn.Body.Pos(), between})
			}
		}
		return edits
	}
}

// namesOf returns the fields as the arguments of a call, and whether each has a name.
func namesOf(fields *ast.FieldList) (list string, named bool) {
	if fields == nil {
		return "", true
	}
	var names []string
	for _, field := range fields.List {
		if len(field.Names) == 0 {
			return "", false
		}
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
		if _, variadic := field.Type.(*ast.Ellipsis); variadic {
			names[len(names)-1] += "..."
		}
	}
	return strings.Join(names, ", "), !slices.Contains(names, "_")
}
