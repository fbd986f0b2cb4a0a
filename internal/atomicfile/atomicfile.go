// Package atomicfile replaces a file in one step.
package atomicfile

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
)

// Write replaces the named file with data. Readers see the old content or the new, never a part, and a failure leaves
// the old. Until it is whole, the data is in a file whose name adds a number and .tmp.
func Write(name string, data []byte) error {
	draft := fmt.Sprintf("%s.%d.tmp", name, rand.Uint64())
	err := os.WriteFile(draft, data, 0o666)
	if err == nil {
		err = os.Rename(draft, name)
	}
	if err != nil {
		_ = os.Remove(draft)
		return fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	return nil
}
