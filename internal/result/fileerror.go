package result

import "fmt"

// FileError is a fault in a file that the user wrote, such as the policy. Line is zero where it is not known.
type FileError struct {
	Position
	Cause string
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", e.File, e.Cause)
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}
