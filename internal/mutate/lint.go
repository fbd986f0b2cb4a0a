package mutate

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

const (
	exitIncomplete = 1
	exitFindings   = 3
)

type report struct {
	Findings []result.Finding `json:"findings"`
	// loadErrors is what idemlint said of packages that it could not load whole.
	loadErrors string
}

// lint runs the idemlint on PATH over the module in dir.
func lint(ctx context.Context, dir string) (report, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "idemlint", "-format", "json", "./...")
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	status, said := cmd.ProcessState.ExitCode(), strings.TrimSpace(stderr.String())
	if err != nil && status != exitIncomplete && status != exitFindings {
		return report{}, fmt.Errorf("idemlint: %w: %s", err, said)
	}
	var r report
	if err := json.Unmarshal(out, &r); err != nil {
		return report{}, fmt.Errorf("reading idemlint's report: %w: %s", err, said)
	}
	if status == exitIncomplete {
		r.loadErrors = said
	}
	return r, nil
}

// added describes the findings that were not there before. A fault that another check now reports is new.
func added(before, after []result.Finding) []string {
	var news []string
	for _, f := range after {
		same := func(old result.Finding) bool { return old.Check == f.Check && old.Fingerprint == f.Fingerprint }
		if !slices.ContainsFunc(before, same) {
			news = append(news, fmt.Sprintf("%s at %s:%d", f.Check, f.File, f.Line))
		}
	}
	return news
}
