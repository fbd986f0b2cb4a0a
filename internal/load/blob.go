package load

import (
	"go/ast"
	"slices"
)

// maxBlob is the most bytes that are kept of a literal.
const maxBlob = 64

// shortenBlobs cuts the variables short that are lists of bytes, such as protobuf's descriptors and embedded assets.
// No check reads them, and each byte would cost a type, two instructions and a cell.
func shortenBlobs(file *ast.File) {
	for _, decl := range file.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok {
			continue
		}
		for _, spec := range group.Specs {
			if variables, ok := spec.(*ast.ValueSpec); ok {
				for _, value := range variables.Values {
					if literal, ok := value.(*ast.CompositeLit); ok && isBlob(literal) {
						literal.Elts = slices.Clone(literal.Elts[:maxBlob])
					}
				}
			}
		}
	}
}

func isBlob(literal *ast.CompositeLit) bool {
	slice, ok := literal.Type.(*ast.ArrayType)
	if !ok || slice.Len != nil || len(literal.Elts) <= maxBlob {
		return false
	}
	element, ok := slice.Elt.(*ast.Ident)
	return ok && element.Name == "byte" && !slices.ContainsFunc(literal.Elts, func(e ast.Expr) bool {
		_, plain := e.(*ast.BasicLit)
		return !plain
	})
}
