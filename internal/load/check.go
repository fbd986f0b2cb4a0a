package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/types"
	"go/version"

	"github.com/idemlint/idemlint/internal/parallel"
)

// checker type-checks the source packages of one load.
type checker struct {
	prog         *Program
	sizes        types.Sizes
	mode         cgoMode
	exports      map[string]*export
	dependencies map[string]*types.Package
}

// checkAll needs each unit to come after those that it imports.
func (c *checker) checkAll(ctx context.Context, units []*unit) error {
	return parallel.Each(ctx, len(units), func(i int) error {
		u := units[i]
		defer close(u.checked)
		for _, need := range u.needs {
			<-need.checked
		}
		c.findFault(u)
		if u.fault != nil {
			return nil
		}
		c.check(u)
		return c.refuseUnknownTypes(u)
	})
}

// findFault looks for what keeps a package from being checked at all.
func (c *checker) findFault(u *unit) {
	for _, file := range u.syntax {
		if u.fault == nil && file.err != nil {
			u.fault = u.describe(file.err)
		}
	}
	for _, imported := range u.imports {
		need, export := u.needs[imported.path], c.exports[imported.path]
		switch {
		case u.fault != nil:
			return
		case need != nil && need.fault != nil:
			u.fault = u.faultAt(imported.at, "it imports "+imported.path+", which did not load")
		case export != nil && export.failure != "":
			u.fault = u.faultAt(imported.at, export.failure)
		}
	}
}

func (c *checker) check(u *unit) {
	config := types.Config{
		Sizes:            c.sizes,
		GoVersion:        checkable(u.goVersion),
		IgnoreFuncBodies: u.foreign,
		Importer: importerFunc(func(path string) (*types.Package, error) {
			if need := u.needs[path]; need != nil {
				return need.types, nil
			}
			return lookUp(c.dependencies, path)
		}),
	}
	u.info = newInfo(u.files)
	var err error
	if u.types, err = config.Check(u.path, c.prog.Fset, u.trees(), u.info); err != nil {
		if checkable(u.goVersion) != u.goVersion {
			err = withRemark(err, fmt.Sprintf("the module is for %s, and idemlint was built with %s", u.goVersion, newestLanguage))
		}
		u.fault = u.describe(err)
	}
}

func withRemark(err error, remark string) error {
	if mistyped, ok := errors.AsType[types.Error](err); ok {
		mistyped.Msg += " (" + remark + ")"
		return mistyped
	}
	return err
}

// newInfo sizes the tables by the length of the source, which spares most of their growth.
func newInfo(files []sourceFile) *types.Info {
	lines := 0
	for _, file := range files {
		lines += bytes.Count(file.text, []byte("\n"))
	}
	return &types.Info{
		Types:        make(map[ast.Expr]types.TypeAndValue, lines*2),
		Uses:         make(map[*ast.Ident]types.Object, lines*4/3),
		Defs:         make(map[*ast.Ident]types.Object, lines/4),
		Selections:   make(map[*ast.SelectorExpr]*types.Selection, lines/6),
		Implicits:    map[ast.Node]types.Object{},
		Instances:    map[*ast.Ident]types.Instance{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}

// newestLanguage is the latest Go that the type checker in this build knows.
var newestLanguage = build.Default.ReleaseTags[len(build.Default.ReleaseTags)-1]

// checkable lowers a version that the type checker would refuse outright. Most code for a newer Go uses nothing new.
func checkable(goVersion string) string {
	if version.Compare(version.Lang(goVersion), newestLanguage) > 0 {
		return newestLanguage
	}
	return goVersion
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func lookUp(packages map[string]*types.Package, path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if pkg := packages[path]; pkg != nil {
		return pkg, nil
	}
	return nil, fmt.Errorf("there is no package %s", path)
}
