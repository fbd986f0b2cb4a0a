package casetest_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/idemlint/idemlint/internal/casetest"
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

// Every body moves to a new function with a name that means nothing, and no line moves.
func TestRefactoringChangesNoVerdict(t *testing.T) {
	for seed, call := range []forward{directly, throughAnInterface} {
		cases, err := casetest.ReadAll(filepath.Join(*casesDir, "checkthenact"))
		if err != nil {
			t.Fatal(err)
		}
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		for _, at := range random.Perm(len(cases))[:min(len(cases), 40)] {
			c := cases[at]
			for i, file := range c.Files {
				if filepath.Ext(file.Name) == ".go" && !strings.Contains(string(file.Data), "DO NOT EDIT") {
					c.Files[i].Data = moveBodies(t, file.Data, call, random)
				}
			}
			t.Run(fmt.Sprint(seed, "/", c.Name), func(t *testing.T) {
				t.Parallel()
				judge(t, c)
			})
		}
	}
}

func moveBodies(t *testing.T, source []byte, call forward, random *rand.Rand) []byte {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	text := func(from, to token.Pos) string { return string(source[from-1 : to-1]) }
	moved := slices.Clone(source)
	for _, decl := range slices.Backward(file.Decls) {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Body == nil || len(fn.Body.List) < 2 || fn.Type.TypeParams != nil || fn.Name.Name == "init" {
			continue
		}
		receiver, receiverNamed := namesOf(fn.Recv)
		arguments, argumentsNamed := namesOf(fn.Type.Params)
		signature := text(fn.Name.End(), fn.Type.End())
		if !receiverNamed || !argumentsNamed || strings.Contains(signature, "\n") {
			continue
		}
		name := fmt.Sprintf("f%x", random.Uint32())
		body := call(receiver, name, signature, arguments)
		if fn.Type.Results != nil {
			body = "return " + body
		}
		moved = slices.Insert(moved, int(fn.Body.Pos()-1), []byte("{ "+body+" }; "+text(fn.Pos(), fn.Name.Pos())+name+signature+" ")...)
	}
	return moved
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
