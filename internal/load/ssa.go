package load

import (
	"context"
	"fmt"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/parallel"
)

// startSSA declares the dependencies, which needs none of the module's own types.
func (p *Program) startSSA(dependencies map[string]*types.Package) {
	p.SSA = ssa.NewProgram(p.Fset, ssa.InstantiateGenerics)
	p.SSA.CreatePackage(types.Unsafe, nil, nil, true)
	for _, path := range sortedKeys(dependencies) {
		p.SSA.CreatePackage(dependencies[path], nil, nil, true)
	}
}

func (p *Program) buildSSA(ctx context.Context, foreign []*types.Package) error {
	for _, pkg := range foreign {
		p.SSA.CreatePackage(pkg, nil, nil, true)
	}
	for _, pkg := range p.Packages {
		pkg.SSA = p.SSA.CreatePackage(pkg.Types, pkg.Files, pkg.Info, true)
		// The other tables are for the builder alone, and are freed once it lets go of them.
		pkg.Info = &types.Info{Types: pkg.Info.Types, Defs: pkg.Info.Defs, Uses: pkg.Info.Uses}
	}
	return parallel.Each(ctx, len(p.Packages), func(i int) error {
		pkg := p.Packages[i]
		if err := parallel.Guard(func() error { pkg.SSA.Build(); return nil }); err != nil {
			return fmt.Errorf("package %s: %w", pkg.Path, err)
		}
		return nil
	})
}
