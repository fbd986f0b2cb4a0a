package bench

import (
	"errors"
	"os/exec"
	"slices"

	"github.com/idemlint/idemlint/internal/spelling"
)

// tool is a command to time.
type tool struct {
	name    string
	command []string
	// completed holds the exit statuses of a run that reached its end, with findings or without.
	completed []int
}

// draftFile is where init writes. It is removed before each run.
const draftFile = "idembench-draft.yml"

// The others leave tests out where they can, as idemlint does.
var tools = []tool{
	{"idemlint", []string{"idemlint", "./..."}, []int{0, 3}},
	{"audit", []string{"idemlint", "audit", "./..."}, []int{0, 3}},
	{"init", []string{"idemlint", "init", "-policy", draftFile}, []int{0}},
	{"staticcheck", []string{"staticcheck", "-tests=false", "./..."}, []int{0, 1}},
	{"gosec", []string{"gosec", "-quiet", "./..."}, []int{0, 1}},
	{"vet", []string{"go", "vet", "./..."}, []int{0, 1}},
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
