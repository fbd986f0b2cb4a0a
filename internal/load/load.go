package load

import (
	"context"
	"errors"
	"go/token"
	"go/types"

	"github.com/idemlint/idemlint/internal/cache"
	"github.com/idemlint/idemlint/internal/memo"
	"github.com/idemlint/idemlint/internal/parallel"
)

// Config says what to load.
type Config struct {
	Dir  string   // any folder of the module, or the root of a workspace; by default the working directory
	Tags []string // build tags; by default those in GOFLAGS
}

// Load reads the module around cfg.Dir. What does not load is listed in Program.Broken, and is no error.
func Load(ctx context.Context, cfg Config) (*Program, error) {
	sources, err := Read(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return sources.Load(ctx, cache.Open())
}

// Foresee is told the size of the sources as they start to load. A command may set it, to prepare its memory.
var Foresee = func(sourceBytes int64) {}

// Load type-checks the sources as they were read, and builds their SSA. The types of dependencies are kept in store.
func (s *Sources) Load(ctx context.Context, store cache.Cache) (*Program, error) {
	Foresee(s.size())
	prog, err := s.load(ctx, store, fakeC)
	if errors.Is(err, errNeedsC) {
		return s.load(ctx, store, compileC)
	}
	return prog, err
}

func (s *Sources) load(ctx context.Context, store cache.Cache, mode cgoMode) (*Program, error) {
	packages, exports, err := s.resolve(ctx, store, mode)
	if err != nil {
		return nil, err
	}
	prog := &Program{Root: s.Root, Fset: token.NewFileSet(), Imported: map[string]bool{}, fromCgo: map[*token.File]bool{}}
	for path, export := range exports {
		prog.Unsettled = prog.Unsettled || export.unsettled
		prog.Imported[path] = true
		for _, indirect := range export.Closure {
			prog.Imported[indirect] = true
		}
	}
	units := order(packages)
	if err := s.runCgo(ctx, units); err != nil {
		return nil, err
	}

	c := &checker{prog: prog, sizes: s.toolchain.sizes(), exports: exports, mode: mode}
	c.isUnknown = memo.Of(c.lacksType)
	files := layOut(units)
	err = parallel.Each(ctx, 1+len(files), func(i int) (err error) {
		if i == 0 { // Export data can only be read in sequence, so it goes first and overlaps the parsing.
			c.dependencies, err = readExports(exports)
			return err
		}
		files[i-1].parse(prog.Fset)
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = parallel.Both(ctx, func() error { return c.checkAll(ctx, units) }, func() error { prog.startSSA(c.dependencies); return nil })
	if err != nil {
		return nil, err
	}

	var foreign []*types.Package
	for _, u := range units {
		prog.adopt(u)
		if u.foreign && u.fault == nil {
			foreign = append(foreign, u.types)
		}
		if u.mender != nil {
			foreign = append(foreign, u.mender.StandIns)
		}
	}
	if err := prog.buildSSA(ctx, foreign); err != nil {
		return nil, err
	}
	return prog, nil
}

// adopt adds a checked package to the program, or to its list of broken ones.
func (p *Program) adopt(u *unit) {
	for _, imported := range u.imports {
		p.Imported[imported.path] = true
	}
	if u.fault != nil {
		p.Broken = append(p.Broken, *u.fault)
		return
	}
	p.Broken = append(p.Broken, u.gaps...)
	if u.foreign {
		return
	}
	for _, file := range u.syntax {
		if u.usesCgo {
			p.fromCgo[p.Fset.File(file.tree.FileStart)] = true
		}
	}
	p.Packages = append(p.Packages, &Package{Path: u.path, Dir: u.dir, Files: u.trees(), Types: u.types, Info: u.info})
}
