package run

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/policy"
)

// Reproducible packaging gives every file one time, and a small change often leaves an executable's size alone.
func TestBuildsOfOneSizeAndTimeShareNoReport(t *testing.T) {
	executable := filepath.Join(t.TempDir(), "idemlint")
	running := thisBuild
	t.Cleanup(func() { thisBuild = running })
	question := func(content string) string {
		if err := errors.Join(os.WriteFile(executable, []byte(content), 0o666), os.Chtimes(executable, time.Time{}, time.Unix(1, 0))); err != nil {
			t.Fatal(err)
		}
		thisBuild = identify(executable, nil)
		return (&Inputs{sources: new(load.Sources), policy: new(policy.Policy)}).question().String()
	}
	first, again, other := question("build one"), question("build one"), question("build two")
	if first != again || first == other {
		t.Errorf("one build asks %s and %s, and another %s", first, again, other)
	}
}
