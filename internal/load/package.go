package load

import (
	"bytes"
	"errors"
	"fmt"
	"go/build"
	"go/scanner"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cache"
	"github.com/idemlint/idemlint/internal/result"
)

// sourcePackage is a package that is type-checked from its files on every load.
type sourcePackage struct {
	path, dir string
	goVersion string
	// foreign marks a dependency that imports the program's own code, and so cannot be cached.
	foreign bool
	files   []sourceFile
	imports []importSite
	usesCgo bool
	fault   *result.Unanalysed
	digest  cache.Key
}

type sourceFile struct {
	name string
	text []byte
}

type importSite struct {
	path string
	at   token.Position
}

// cgoImports are the packages that cgo's output imports.
var cgoImports = []string{"runtime/cgo", "syscall", "unsafe"}

func newSourcePackage(m *module, dir string) *sourcePackage {
	return &sourcePackage{path: m.importPath(dir), dir: dir, goVersion: m.goVersion}
}

func isGoSource(entry fs.DirEntry) bool {
	name := entry.Name()
	return !entry.IsDir() && name[0] != '.' && name[0] != '_' &&
		strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
}

// read fills in the files that the build constraints choose, and their imports. Each file is read once.
func (p *sourcePackage) read(selector build.Context) {
	hasher := cache.NewHasher(p.path, p.dir)
	if err := p.choose(selector, hasher); err != nil {
		p.fault = p.describe(err)
		hasher.Strings(p.fault.Reason)
	}
	for _, file := range p.files {
		hasher.Strings(file.name).Bytes(file.text)
	}
	p.digest = hasher.Key()
}

func (p *sourcePackage) choose(selector build.Context, headers cache.Hasher) error {
	entries, err := os.ReadDir(p.dir)
	if err != nil {
		return err
	}
	texts := map[string][]byte{}
	selector.ReadDir = func(string) (infos []fs.FileInfo, _ error) {
		for _, entry := range entries {
			if !isGoSource(entry) {
				continue
			}
			info, err := entry.Info()
			if err != nil {
				return nil, err
			}
			infos = append(infos, info)
		}
		return infos, nil
	}
	selector.OpenFile = func(name string) (io.ReadCloser, error) {
		text, err := os.ReadFile(name)
		texts[name] = text
		return io.NopCloser(bytes.NewReader(text)), err
	}
	chosen, err := selector.ImportDir(p.dir, 0)
	if _, empty := errors.AsType[*build.NoGoError](err); empty {
		return nil
	} else if err != nil {
		return err
	}

	for _, name := range slices.Concat(chosen.GoFiles, chosen.CgoFiles) {
		name = filepath.Join(p.dir, name)
		p.files = append(p.files, sourceFile{name, texts[name]})
	}
	for _, path := range chosen.Imports {
		at := chosen.ImportPos[path][0]
		if path != "C" {
			p.imports = append(p.imports, importSite{path, at})
			continue
		}
		p.usesCgo = true
		for _, path := range cgoImports {
			p.imports = append(p.imports, importSite{path, at})
		}
		for _, entry := range entries {
			if isCHeader(entry) {
				headers.File(filepath.Join(p.dir, entry.Name()))
			}
		}
	}
	return nil
}

// describe places the first cause in err, which kept the package from loading.
func (p *sourcePackage) describe(err error) *result.Unanalysed { return p.faultAt(p.place(err)) }

func (p *sourcePackage) place(err error) (token.Position, string) {
	at, cause := token.Position{Filename: p.dir}, err.Error()
	if len(p.files) > 0 {
		at.Filename = p.files[0].name
	}
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		at, cause = list[0].Pos, list[0].Msg
	} else if mixed, ok := errors.AsType[*build.MultiplePackageError](err); ok {
		at = token.Position{Filename: filepath.Join(p.dir, mixed.Files[1]), Line: 1}
		cause = fmt.Sprintf("this file is in package %s, and %s in package %s", mixed.Packages[1], mixed.Files[0], mixed.Packages[0])
	} else if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		at, cause = token.Position{Filename: unreadable.Path}, unreadable.Err.Error()
	}
	return at, cause
}

func (p *sourcePackage) faultAt(at token.Position, cause string) *result.Unanalysed {
	return gapAt(at, "package "+p.path+" was not analysed", cause)
}

func gapAt(at token.Position, loss, cause string) *result.Unanalysed {
	return &result.Unanalysed{File: at.Filename, Line: at.Line, Reason: loss + ": " + strings.Join(strings.Fields(cause), " ")}
}
