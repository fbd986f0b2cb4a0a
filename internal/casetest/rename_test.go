package casetest_test

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/load"
)

// renaming gives functions, methods, variables, constants, types and unexported fields names that mean nothing.
// Those that are spelt alike stay alike, so that methods go on implementing their interfaces.
func renaming(m module, random *rand.Rand) (edits []edit) {
	fixed, renamed := m.fixedNames(), map[string]string{}
	for _, pkg := range m.Packages {
		for _, file := range pkg.Files {
			for node := range ast.Preorder(file) {
				name, ok := node.(*ast.Ident)
				if !ok || !m.mayRename(pkg.Info.ObjectOf(name)) || fixed.holds(name.Name) {
					continue
				}
				if renamed[name.Name] == "" {
					renamed[name.Name] = meaningless(random)
				}
				text := renamed[name.Name]
				if name.IsExported() {
					text = strings.ToUpper(text)
				}
				edits = append(edits, edit{name.Pos(), name.End(), text})
			}
		}
	}
	return edits
}

func (m module) mayRename(object types.Object) bool {
	switch object := object.(type) {
	case nil, *types.PkgName:
		return false
	case *types.Var:
		if object.IsField() && object.Exported() { // it may name a column
			return false
		}
	}
	return m.owns(object.Pkg())
}

func (m module) owns(pkg *types.Package) bool {
	return slices.ContainsFunc(m.Packages, func(own *load.Package) bool { return own.Types == pkg })
}

// names holds names, in which * stands for any part.
type names []string

func (n names) holds(name string) bool {
	return slices.ContainsFunc(n, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// calledByName holds what the language and libraries call without an interface that declares it.
var calledByName = names{"_", "main", "init", "Error", "Unwrap", "Is", "As", "TableName"}

var nameInPolicy = regexp.MustCompile(`\*?\w+\*?`)

// fixedNames returns the names that are part of what the module does.
func (m module) fixedNames() names {
	fixed := slices.Concat(calledByName, m.foreignMethods())
	for _, file := range m.source.Files {
		if strings.HasPrefix(path.Base(file.Name), ".idemlint") {
			fixed = append(fixed, nameInPolicy.FindAllString(string(file.Data), -1)...)
		}
	}
	for _, pkg := range m.Packages {
		for name, object := range pkg.Info.Defs {
			if nameHasMeaning(object) || name.IsExported() && m.isGenerated(name) {
				fixed = append(fixed, name.Name)
			}
		}
		for _, expression := range pkg.Info.Types { // a gRPC service lists its methods as strings
			if text := expression.Value; text != nil && text.Kind() == constant.String && isExportedName(constant.StringVal(text)) {
				fixed = append(fixed, constant.StringVal(text))
			}
		}
	}
	return fixed
}

func (m module) isGenerated(name *ast.Ident) bool {
	return !slices.ContainsFunc(m.handwritten(), func(file *ast.File) bool { return file.FileStart <= name.Pos() && name.End() <= file.FileEnd })
}

func isExportedName(text string) bool { return token.IsIdentifier(text) && token.IsExported(text) }

// foreignMethods returns those of imported interfaces, and those that the module asks for and leaves to others.
func (m module) foreignMethods() (foreign names) {
	var wanted, implemented names
	for _, pkg := range m.Packages {
		for _, imported := range pkg.Types.Imports() {
			if !m.owns(imported) {
				foreign = append(foreign, interfaceMethods(imported)...)
			}
		}
		for _, object := range pkg.Info.Defs {
			method, ok := object.(*types.Func)
			switch {
			case !ok || method.Signature().Recv() == nil:
			case types.IsInterface(method.Signature().Recv().Type()):
				wanted = append(wanted, method.Name())
			default:
				implemented = append(implemented, method.Name())
			}
		}
	}
	return append(foreign, slices.DeleteFunc(wanted, implemented.holds)...)
}

func interfaceMethods(pkg *types.Package) (all names) {
	for _, name := range pkg.Scope().Names() {
		if declared, ok := pkg.Scope().Lookup(name).Type().Underlying().(*types.Interface); ok {
			for method := range declared.Methods() {
				all = append(all, method.Name())
			}
		}
	}
	return all
}

func nameHasMeaning(object types.Object) bool {
	switch object := object.(type) {
	case nil: // a package, or the variable of a type switch
		return true
	case *types.Const: // only its name tells what a numbered state stands for
		return object.Val().Kind() == constant.Int
	case *types.Var:
		return object.Embedded()
	case *types.TypeName: // a model names its table
		model, ok := object.Type().Underlying().(*types.Struct)
		return ok && slices.ContainsFunc(slices.Collect(model.Fields()), (*types.Var).Exported)
	}
	return false
}
