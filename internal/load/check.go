package load

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"go/types"
	"go/version"
	"strings"

	"github.com/idemlint/idemlint/internal/mend"
	"github.com/idemlint/idemlint/internal/parallel"
)

// checker type-checks the source packages of one load.
type checker struct {
	prog         *Program
	sizes        types.Sizes
	mode         cgoMode
	exports      map[string]*export
	dependencies map[string]*types.Package
	isUnknown    func(types.Object) bool // lacksType, asked once for all packages
}

// checkAll needs each unit to come after those that it imports.
func (c *checker) checkAll(ctx context.Context, units []*unit) error {
	return parallel.Each(ctx, len(units), func(i int) error {
		u := units[i]
		defer close(u.checked)
		for _, need := range u.needs {
			<-need.checked
		}
		if u.fault == nil {
			u.dropUnparsed()
		}
		if u.fault != nil {
			return nil
		}
		c.dropMissingImports(u)
		return c.checkAndMend(u)
	})
}

// check type-checks the package as its syntax now is.
func (c *checker) check(u *unit) (mistakes []types.Error) {
	config := types.Config{
		Sizes:            c.sizes,
		GoVersion:        u.language(),
		IgnoreFuncBodies: u.foreign,
		Importer: importerFunc(func(path string) (*types.Package, error) {
			if need := u.needs[path]; need != nil {
				return need.types, nil
			}
			if path == mend.Path && u.mender != nil {
				return u.mender.StandIns, nil
			}
			return lookUp(c.dependencies, path)
		}),
		Error: func(err error) {
			// An indented error is a further line of the one before it.
			if mistake, ok := errors.AsType[types.Error](err); ok && !strings.HasPrefix(mistake.Msg, "\t") {
				mistakes = append(mistakes, mistake)
			}
		},
	}
	u.info = newInfo(u.syntax)
	u.types, _ = config.Check(u.path, c.prog.Fset, u.trees(), u.info)
	return mistakes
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
