package mutate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/idemlint/idemlint/internal/result"
)

const exitFindings = 3

// lint runs the idemlint on PATH over the module in dir.
func lint(ctx context.Context, dir string) ([]result.Finding, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "idemlint", "-format", "json", "./...")
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	var exit *exec.ExitError
	hasFindings := errors.As(err, &exit) && exit.ExitCode() == exitFindings
	if err != nil && !hasFindings {
		return nil, fmt.Errorf("idemlint: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	var report struct {
		Findings []result.Finding `json:"findings"`
	}
	if err := json.Unmarshal(out, &report); err != nil {
		return nil, fmt.Errorf("reading idemlint's report: %w", err)
	}
	return report.Findings, nil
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
