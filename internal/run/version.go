package run

import (
	"crypto/rand"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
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

// buildIdentity tells this build from any other, since builds with one version can differ. It goes by the
// executable's size and time: to hash it would cost more than the rest of a cached run.
var buildIdentity = sync.OnceValue(func() string {
	name, _ := os.Executable()
	info, err := os.Stat(name)
	if err != nil {
		return rand.Text()
	}
	return fmt.Sprint(Version(), name, info.Size(), info.ModTime().UnixNano())
})
