package analyzers

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"
)

func TestAnalysersAreValid(t *testing.T) {
	if err := analysis.Validate(All); err != nil {
		t.Error(err)
	}
}

func TestEveryCheckHasAManual(t *testing.T) {
	for _, group := range Groups {
		for _, check := range group.Checks {
			if _, err := os.Stat(filepath.Join(group.Name, check.Name+".md")); err != nil {
				t.Errorf("a manual's title must be its file's name: %v", err)
			}
			if !strings.Contains(check.Manual, check.Summary+"\n\n") || !strings.HasSuffix(check.Summary, ".") {
				t.Errorf("the summary of %s must be a sentence on one line: %q", check.Name, check.Summary)
			}
			for _, heading := range []string{"## The race", "## The fix", "## When it is silent"} {
				if !strings.Contains(check.Manual, "\n"+heading+"\n") {
					t.Errorf("%s lacks %q", check.Name, heading)
				}
			}
		}
	}
}
