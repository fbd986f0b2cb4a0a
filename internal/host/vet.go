package host

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/idemlint/idemlint/internal/load"
)

// CalledByVet says whether the arguments after the program's name are those that go vet gives its tool.
func CalledByVet(args []string) bool {
	if len(args) == 0 {
		return false
	}
	return slices.Equal(args, []string{"-V=full"}) || slices.Equal(args, []string{"-flags"}) ||
		filepath.Base(args[len(args)-1]) == "vet.cfg"
}

// ServeVet answers go vet, and exits.
//
// The go command caches a package's diagnostics by its sources and imports, which are only part of what findings depend
// on. But it caches nothing for a package that leaves no file of facts. So the user's packages leave none, and are asked
// about on every run; dependencies leave an empty one, and are never asked about again.
func ServeVet(analyzers []*analysis.Analyzer) {
	if unit := os.Args[len(os.Args)-1]; filepath.Ext(unit) == ".cfg" {
		wanted, err := prepareUnit(unit)
		if err != nil {
			log.Fatal(err)
		}
		if !wanted {
			os.Exit(0)
		}
	}
	linked.tags = BuildTags(os.Args[1:])
	unitchecker.Main(analyzers...)
}

// prepareUnit says whether go vet wants the diagnostics of the package that the file describes.
func prepareUnit(file string) (wanted bool, err error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return false, err
	}
	var unit unitchecker.Config
	if err := json.Unmarshal(content, &unit); err != nil {
		return false, err
	}
	if unit.VetxOnly {
		standard := strings.HasPrefix(unit.Dir, filepath.Join(os.Getenv("GOROOT"), "src")+string(filepath.Separator))
		if standard || unit.ModuleVersion != "" {
			return false, os.WriteFile(unit.VetxOutput, nil, 0o600)
		}
		return false, nil
	}
	unit.VetxOutput = os.DevNull
	if content, err = json.Marshal(unit); err != nil {
		return false, err
	}
	return true, os.WriteFile(file, content, 0o600)
}

// BuildTags picks the tags out of flags for the go command.
func BuildTags(flags []string) []string {
	var list string
	for i, flag := range flags {
		name, value, joined := strings.Cut(flag, "=")
		switch {
		case name != "-tags" && name != "--tags":
		case joined:
			list = value
		case i+1 < len(flags):
			list = flags[i+1]
		}
	}
	return load.SplitTags(list)
}
