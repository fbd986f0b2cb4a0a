package load

import (
	"context"
	"errors"
	"os"
)

// cgoMode says what becomes of a dependency's import of "C".
type cgoMode bool

const (
	// fakeC leaves what comes from C without a type. Few programs notice, and compiling SQLite takes half a minute.
	fakeC    cgoMode = false
	compileC cgoMode = true
)

var errNeedsC = errors.New("the program uses a declaration from C")

// runCgo swaps the files of source packages that import "C" for cgo's output, which is plain Go.
func (s *Sources) runCgo(ctx context.Context, units []*unit) error {
	var paths []string
	for _, u := range units {
		if u.usesCgo {
			paths = append(paths, u.path)
		}
	}
	listings, err := s.toolchain.list(ctx, "-compiled", paths)
	if err != nil {
		return err
	}
	for _, u := range units {
		if listed := listings[u.path]; listed != nil {
			if err := u.useCgoOutput(listed); err != nil {
				u.fault = u.describe(err)
			}
		}
	}
	return nil
}

func (u *unit) useCgoOutput(listed *listing) error {
	if len(listed.CompiledGoFiles) == 0 {
		return errors.New("cgo failed: " + listed.failure())
	}
	original := map[string][]byte{}
	for _, file := range u.files {
		original[file.name] = file.text
	}
	var files []sourceFile
	for _, name := range listed.paths() {
		text, ok := original[name]
		if !ok {
			var err error
			if text, err = os.ReadFile(name); err != nil {
				return err
			}
		}
		files = append(files, sourceFile{name, text})
	}
	u.files = files
	return nil
}
