package load

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

func TestShortenBlobs(t *testing.T) {
	const length = maxBlob + 10
	many := strings.Repeat("1,", length-1)
	for literal, want := range map[string]int{
		"[]byte{" + many + "1}":    maxBlob,
		"[]byte{" + many + "last}": length, // last may be all that uses an import
		"[...]byte{" + many + "1}": length, // the length is part of the type
		"[]int{" + many + "1}":     length,
		"[]byte{1, 2}":             2,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; var v = "+literal, 0)
		if err != nil {
			t.Fatal(err)
		}
		shortenBlobs(file)
		kept := file.Decls[0].(*ast.GenDecl).Specs[0].(*ast.ValueSpec).Values[0].(*ast.CompositeLit).Elts
		if len(kept) != want {
			t.Errorf("%.12s: %d elements are left, want %d", literal, len(kept), want)
		}
	}
}
