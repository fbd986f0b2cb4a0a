package policy

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/idemlint/idemlint/internal/bounded"
	"github.com/idemlint/idemlint/internal/result"
)

// FileName is what the policy is called. It may end in .yaml too.
const FileName = ".idemlint.yml"

const maxBytes = 1 << 20

// Find returns the policy file in dir or the nearest folder above it, or nothing where there is none.
func Find(dir string) (string, error) {
	for {
		var found []string
		for _, name := range []string{FileName, ".idemlint.yaml"} {
			if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				found = append(found, filepath.Join(dir, name))
			}
		}
		switch {
		case len(found) > 1:
			return "", fileFault(found[1], "there is also a "+FileName+" here; keep one of the two")
		case len(found) == 1:
			return found[0], nil
		case dir == filepath.Dir(dir):
			return "", nil
		}
		dir = filepath.Dir(dir)
	}
}

// Read reads the policy in a file, whose name must be absolute. An error is a *result.FileError.
func Read(name string) (*Policy, error) {
	text, err := bounded.ReadFile(name, maxBytes)
	if err != nil {
		return nil, fileFault(name, fmt.Sprintf("cannot read the policy: %v", err))
	}
	return Parse(name, text)
}

func fileFault(name, cause string) error {
	return &result.FileError{Position: result.Position{File: name}, Cause: cause}
}
