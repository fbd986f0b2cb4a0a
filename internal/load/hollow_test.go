package load

import (
	"go/parser"
	"go/token"
	"testing"
)

var hollowed = map[string]string{
	"func F() { s := \"}\"; _ = '}' /* } */ }":         "func F() {}",
	"func F() interface{ M() } { return nil }":         "func F() interface{ M() } {}",
	"var V = map[string]struct{ A int }{`}`: {1}}":     "var V = map[string]struct{ A int }{}",
	"var V = [...][]int{{1}, 5: {2}}\nvar W = T{1, 2}": "var V = [...][]int{{}, 5: {}}\nvar W = T{}",
	"var V = mystruct{1} // {\nconst C = 4 / 2":        "var V = mystruct{} \nconst C = 4 / 2",
	"var A int /*\n*/ var B /**/ int":                  "var A int \n var B   int",
}

func TestHollow(t *testing.T) {
	for src, want := range hollowed {
		if got := string(hollow([]byte(src))); got != want {
			t.Errorf("hollow(%q) = %q, want %q", src, got, want)
		}
	}
}

func FuzzHollowKeepsDeclarations(f *testing.F) {
	for src := range hollowed {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		src = "package p\n" + src
		after, afterErr := parser.ParseFile(token.NewFileSet(), "", hollow([]byte(src)), parser.SkipObjectResolution)
		before, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
		if err == nil && (afterErr != nil || len(after.Decls) != len(before.Decls)) {
			t.Errorf("%d declarations became %d: %v", len(before.Decls), len(after.Decls), afterErr)
		}
	})
}
