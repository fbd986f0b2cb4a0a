package casetest_test

import (
	"bytes"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/idemlint/idemlint/internal/casetest"
	"github.com/idemlint/idemlint/internal/cli"
	"github.com/idemlint/idemlint/internal/report"
)

func TestOutputIsTheSameEveryTime(t *testing.T) {
	root := unpack(t, merged(sampleOfCases(t)))
	commands := [][]string{{"schema"}}
	for _, format := range report.FindingFormats {
		commands = append(commands, []string{"-format", string(format)})
	}
	for _, format := range report.AuditFormats {
		commands = append(commands, []string{"audit", "-format", string(format)})
	}
	first := map[string]string{}
	expectSame := func(setting string, command []string) {
		var stdout, stderr bytes.Buffer
		status := cli.Run(t.Context(), slices.Concat(command, []string{"-C", root}), &stdout, &stderr)
		if status == 1 || stdout.Len() == 0 {
			t.Fatalf("%v, %s: exit status %d, with %d bytes of output: %s", command, setting, status, stdout.Len(), &stderr)
		}
		name, got := fmt.Sprint(command), fmt.Sprint(status, "\n", &stdout, &stderr)
		if first[name] == "" {
			first[name] = got
		} else if got != first[name] {
			t.Errorf("%v, %s: the output differs in %q", command, setting, without(strings.Split(got, "\n"), strings.Split(first[name], "\n")))
		}
	}

	// The first report of each round is analysed, and the rest come from the cache. An edit starts a new round.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for round, processors := range []int{1, 2, 16} {
		runtime.GOMAXPROCS(processors)
		casetest.Write(t, root, fmt.Sprintf("-- round.go --\npackage shop // %d", round))
		slices.Reverse(commands)
		for _, command := range commands {
			expectSame(fmt.Sprint(processors, " processors"), command)
		}
	}
	t.Setenv("IDEMLINT_CACHE", "off")
	expectSame("no cache", []string{"-format", "json"})
	expectSame("no cache", []string{"audit", "-format", "json"})
}

// merged makes one module of the cases, so that there is much to analyse at once. All its routes are required.
func merged(cases []*casetest.Case) *casetest.Case {
	all := &casetest.Case{Files: []txtar.File{{Name: ".idemlint.yml", Data: []byte("require: [route: /**]")}}}
	for i, c := range cases {
		folder := fmt.Sprint("case", i)
		for _, file := range c.Files {
			data := bytes.ReplaceAll(file.Data, []byte(`"example.com/shop`), []byte(`"example.com/shop/`+folder))
			all.Files = append(all.Files, txtar.File{Name: path.Join(folder, file.Name), Data: data})
		}
	}
	return all
}
