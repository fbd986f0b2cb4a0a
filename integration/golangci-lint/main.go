// Golangci-lint is golangci-lint with this checkout's plugin in it: what `golangci-lint custom` builds, but with every
// dependency pinned by go.sum.
package main

import (
	"log"
	"runtime"

	"github.com/golangci/golangci-lint/v2/pkg/commands"

	_ "github.com/idemlint/idemlint/plugin"
)

func main() {
	// With this version, golangci-lint keys its cache by the executable.
	if err := commands.Execute(commands.BuildInfo{Version: "(devel)", GoVersion: runtime.Version()}); err != nil {
		log.Fatal(err)
	}
}
