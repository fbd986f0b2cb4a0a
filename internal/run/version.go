package run

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"runtime/debug"

	"github.com/idemlint/idemlint/internal/bounded"
)

const modulePath = "github.com/idemlint/idemlint"

// Version is the tool's version, in the command and in a host that links it.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == modulePath && module.Replace == nil && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

// thisBuild tells this build from any other, since builds with one version can differ. It is taken at the start, as an
// editor's server outlives the file that it came from.
var thisBuild = identify(os.Executable())

// headSize takes in the Go build ID, which is near the start of an executable.
const headSize = 64 << 10

// identify goes by an executable's size, time and head: to hash it whole would cost more than the rest of a cached run.
// One that cannot be read is like no other.
func identify(executable string, err error) string {
	info, statErr := os.Stat(executable)
	head, readErr := bounded.Head(executable, headSize)
	if errors.Join(err, statErr, readErr) != nil {
		return rand.Text()
	}
	return fmt.Sprint(Version(), executable, info.Size(), info.ModTime().UnixNano(), crc32.ChecksumIEEE(head))
}
