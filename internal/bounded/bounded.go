// Package bounded reads files up to a size.
package bounded

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Check refuses a size that is over the limit, which is a whole number of MiB.
func Check(size, limit int64) error {
	if size > limit {
		return fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return nil
}

// ReadFile returns the content of a file or a pipe, and reads no more than it takes to see that it is over the limit.
// An error leaves out the file's name.
func ReadFile(name string, limit int64) ([]byte, error) {
	content, err := Head(name, limit+1)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failure.Err
	}
	return content, errors.Join(err, Check(int64(len(content)), limit))
}

// Head returns up to size bytes from the start of a file.
func Head(name string, size int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(file, size))
	return head, errors.Join(err, file.Close())
}
