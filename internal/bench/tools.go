package bench

import (
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/spelling"
)

// tool is a command to time.
type tool struct {
	name    string
	command []string
	// completed holds the exit statuses of a run that reached its end, with findings or without.
	completed []int
	// unloaded is what it prints for code that did not load, if its exit status does not tell.
	unloaded string
}

// draftFile is where init writes. It is removed before each run.
const draftFile = "idembench-draft.yml"

// The others leave tests out where they can, as idemlint does. They would exit with 1 for findings as they do for code
// that does not load, so each has a flag by which findings are no failure.
var tools = []tool{
	{"idemlint", []string{"idemlint", "./..."}, []int{0, 3}, ""},
	{"audit", []string{"idemlint", "audit", "./..."}, []int{0, 3}, ""},
	{"init", []string{"idemlint", "init", "-policy", draftFile}, []int{0}, ""},
	{"staticcheck", []string{"staticcheck", "-tests=false", "-fail=-all", "./..."}, []int{0}, ""},
	{"gosec", []string{"gosec", "-terse", "-no-fail", "./..."}, []int{0}, "Golang errors in file"},
	{"vet", []string{"go", "vet", "-json", "./..."}, []int{0}, ""},
}

// isComplete reports whether a run that ended so, and printed output, analysed the whole module.
func (t tool) isComplete(status int, output string) bool {
	return slices.Contains(t.completed, status) && (t.unloaded == "" || !strings.Contains(output, t.unloaded))
}

// ToolNames lists what can be timed.
func ToolNames() []string {
	var names []string
	for _, t := range tools {
		names = append(names, t.name)
	}
	return names
}

// findTools fails at once for a program that is missing, and not after the others have been timed.
func findTools(names []string) ([]tool, error) {
	var found []tool
	for _, name := range names {
		i := slices.Index(ToolNames(), name)
		if i < 0 {
			return nil, errors.New(spelling.Unknown("tool", name, ToolNames()))
		}
		if _, err := exec.LookPath(tools[i].command[0]); err != nil {
			return nil, err
		}
		found = append(found, tools[i])
	}
	return found, nil
}
