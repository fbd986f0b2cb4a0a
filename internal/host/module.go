package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
)

// Module is what a host shows of one module.
type Module struct {
	Root     string
	Findings []result.Finding
	// Failure says why there may be more findings than these. Hosts cache or swallow errors, so it is shown as a diagnostic.
	Failure string
}

// Analyse runs the checks on the module whose folder is cfg.Dir. Paths keep the host's spelling of that folder.
func Analyse(ctx context.Context, cfg run.Config) *Module {
	module := &Module{Root: cfg.Dir}
	inputs, err := run.Prepare(ctx, cfg)
	if err != nil {
		return module.failed(err)
	}
	report, err := inputs.Report(ctx)
	if err != nil {
		return module.failed(err)
	}
	// The runner and the host can reach one folder through different symbolic links.
	respell := func(file string) string { return filepath.Join(module.Root, relative(report.Root, file)) }
	for _, finding := range report.Findings {
		finding.File = respell(finding.File)
		for i := range finding.Related {
			finding.Related[i].File = respell(finding.Related[i].File)
		}
		module.Findings = append(module.Findings, finding)
	}
	if len(report.Broken) > 0 {
		first := report.Broken[0]
		module.Failure = fmt.Sprintf("idemlint could not load every package, so it may miss findings: %s:%d: %s",
			relative(report.Root, first.File), first.Line, first.Reason)
	}
	return module
}

func (m *Module) failed(err error) *Module {
	if fault, ok := errors.AsType[*result.FileError](err); ok {
		local := *fault
		local.File = relative(m.Root, fault.File)
		err = &local
	}
	m.Failure = "idemlint could not analyse the module: " + err.Error()
	return m
}

// ModuleRoot returns the nearest folder at or above dir that has a go.mod, or dir itself if there is none.
func ModuleRoot(dir string) string {
	for candidate := dir; ; candidate = filepath.Dir(candidate) {
		if _, err := os.Stat(filepath.Join(candidate, "go.mod")); err == nil {
			return candidate
		}
		if candidate == filepath.Dir(candidate) {
			return dir
		}
	}
}

func relative(root, file string) string {
	if path, err := filepath.Rel(root, file); err == nil {
		return filepath.ToSlash(path)
	}
	return file
}
