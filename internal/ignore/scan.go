package ignore

import (
	"go/ast"
	"go/token"

	"github.com/idemlint/idemlint/internal/load"
)

// Scan finds the program's silencing comments.
func Scan(prog *load.Program) *Comments {
	c := &Comments{byFile: map[string][]*comment{}}
	for _, pkg := range prog.Packages {
		for _, file := range pkg.Files {
			for _, group := range file.Comments {
				for _, line := range group.List {
					for _, d := range parseDirectives(line.Text) {
						found := place(prog, file, group, line, d)
						c.byFile[found.at.File] = append(c.byFile[found.at.File], found)
						c.all = append(c.all, found)
					}
				}
			}
		}
	}
	return c
}

// place works out which lines a comment covers.
func place(prog *load.Program, file *ast.File, group *ast.CommentGroup, line *ast.Comment, d directive) *comment {
	lineOf := func(pos token.Pos) int { return prog.Position(pos).Line }
	c := &comment{at: prog.Position(line.Pos()), directive: d, function: file.Name.Name}
	// The next line is the next line of code, so that comments can be stacked.
	c.first, c.last = c.at.Line, lineOf(group.End())+1
	if d.verb == nolintVerb {
		c.last = c.at.Line
		if node := nodeUnder(prog, file, group); node != nil {
			c.last = lineOf(node.End())
		}
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && (fn.Doc == group || fn.Pos() <= line.Pos() && line.Pos() <= fn.End()) {
			c.function = functionName(file, fn)
			if c.documents = fn.Doc == group; c.documents {
				c.last = lineOf(fn.End())
			}
		}
	}
	return c
}

// nodeUnder returns the statement, declaration or file that starts right under a comment, which golangci-lint takes
// a //nolint to cover.
func nodeUnder(prog *load.Program, file *ast.File, group *ast.CommentGroup) ast.Node {
	under := prog.Position(group.Pos())
	under.Line = prog.Position(group.End()).Line + 1
	for node := range ast.Preorder(file) {
		if node.Pos() > group.End() && prog.Position(node.Pos()) == under {
			return node
		}
	}
	return nil
}

func functionName(file *ast.File, fn *ast.FuncDecl) string {
	if receiver := load.Receiver(fn); receiver != nil {
		return file.Name.Name + "." + receiver.Name + "." + fn.Name.Name
	}
	return file.Name.Name + "." + fn.Name.Name
}
