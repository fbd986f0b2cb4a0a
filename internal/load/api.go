package load

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
	"strconv"
)

// keepAPI drops the declarations that no exported one depends on, and the imports that only they used, which spares
// whole packages. It returns the paths of the imports that are left. It goes by names, and so may keep too much.
func keepAPI(files []*ast.File, packageName func(path string) string) []string {
	used := reachableFromAPI(files)
	var paths []string
	for _, file := range files {
		unusedSpec := func(spec ast.Spec) bool {
			imported, ok := spec.(*ast.ImportSpec)
			if !ok {
				return !used.nodes[spec]
			}
			path, _ := strconv.Unquote(imported.Path.Value)
			name := packageName(path)
			if imported.Name != nil {
				name = imported.Name.Name
			}
			if name != "" && name != "." && !used.qualifiers[qualifier{file, name}] {
				return true
			}
			paths = append(paths, path)
			return false
		}
		file.Decls = slices.DeleteFunc(file.Decls, func(decl ast.Decl) bool {
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok != token.CONST {
				group.Specs = slices.DeleteFunc(group.Specs, unusedSpec)
				return len(group.Specs) == 0
			}
			return !used.nodes[decl]
		})
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// usage is the declarations that a package's API depends on, and the package names that they mention.
type usage struct {
	nodes      map[ast.Node]bool
	qualifiers map[qualifier]bool
}

type qualifier struct {
	file *ast.File
	name string
}

type declaration struct {
	file *ast.File
	node ast.Node
}

func reachableFromAPI(files []*ast.File) usage {
	declared := declarationsByName(files)
	var queue []declaration
	reach := func(name string) {
		queue = append(queue, declared[name]...)
		delete(declared, name)
	}
	for name := range declared {
		if token.IsExported(name) {
			reach(name)
		}
	}
	used := usage{map[ast.Node]bool{}, map[qualifier]bool{}}
	var file *ast.File
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			reach(node.Name)
		case *ast.Field: // its names mention nothing
			ast.Inspect(node.Type, visit)
			return false
		case *ast.SelectorExpr:
			if name, ok := node.X.(*ast.Ident); ok {
				used.qualifiers[qualifier{file, name.Name}] = true
			}
		}
		return true
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !used.nodes[next.node] {
			used.nodes[next.node], file = true, next.file
			ast.Inspect(next.node, visit)
		}
	}
	return used
}

// declarationsByName files each method under its receiver, and keeps a group of constants whole for the sake of iota.
func declarationsByName(files []*ast.File) map[string][]declaration {
	declared := map[string][]declaration{}
	for _, file := range files {
		add := func(name *ast.Ident, node ast.Node) {
			if name != nil && name.Name != "_" {
				declared[name.Name] = append(declared[name.Name], declaration{file, node})
			}
		}
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				add(cmp.Or(Receiver(decl), decl.Name), decl)
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					switch spec := spec.(type) {
					case *ast.TypeSpec:
						add(spec.Name, spec)
						if target, ok := spec.Type.(*ast.Ident); ok && spec.Assign.IsValid() {
							add(target, spec) // methods may be declared on the alias
						}
					case *ast.ValueSpec:
						var node ast.Node = spec
						if decl.Tok == token.CONST {
							node = decl
						}
						for _, name := range spec.Names {
							add(name, node)
						}
					}
				}
			}
		}
	}
	return declared
}

// Receiver returns the name of a method's receiver type, and nil for a function.
func Receiver(decl *ast.FuncDecl) *ast.Ident {
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return nil
	}
	for node := range ast.Preorder(decl.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name
		}
	}
	return nil
}
