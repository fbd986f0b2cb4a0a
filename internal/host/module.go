package host

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
)

// Module is what a host shows of one module.
type Module struct {
	Root     string
	Findings []result.Finding
	// Failure says why there may be more findings than these. Hosts cache or swallow errors, so it is shown as a diagnostic.
	Failure string
	// FirstPackage is the folder of the package that reports the findings outside Go files, so that they are shown once.
	FirstPackage string

	packages []string // the folders that were analysed
}

// Analyse runs the checks on the module whose folder is cfg.Dir. Paths keep the host's spelling of that folder.
func Analyse(ctx context.Context, cfg run.Config) *Module {
	module := &Module{Root: cfg.Dir}
	cfg.Tolerant = true
	inputs, err := run.Prepare(ctx, cfg)
	if err != nil {
		return module.failed(err)
	}
	found, err := inputs.Report(ctx)
	if err != nil {
		return module.failed(err)
	}
	// The runner and the host can reach one folder through different symbolic links.
	respell := func(file string) string { return filepath.Join(module.Root, relative(found.Root, file)) }
	for _, finding := range found.Findings {
		finding.File = respell(finding.File)
		for i := range finding.Related {
			finding.Related[i].File = respell(finding.Related[i].File)
		}
		module.Findings = append(module.Findings, finding)
	}
	for _, dir := range inputs.Packages() {
		module.packages = append(module.packages, respell(dir))
	}
	slices.Sort(module.packages)
	if i := slices.IndexFunc(module.packages, func(dir string) bool { return ModuleRoot(dir) == module.Root }); i >= 0 {
		module.FirstPackage = module.packages[i]
	}
	if len(found.Broken) > 0 {
		first := found.Broken[0]
		module.Failure = fmt.Sprintf("idemlint could not read everything, so it may miss findings: %s: %s",
			report.Line(first.Position(), found.Root), first.Reason)
	}
	return module
}

func (m *Module) failed(err error) *Module {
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
