// Package plugin registers idemlint as a golangci-lint module plugin. The two files beside it are the configuration to copy.
package plugin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/idemlint/idemlint/analyzers"
	"github.com/idemlint/idemlint/internal/host"
	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
)

const name = "idemlint"

func init() {
	register.Plugin(name, func(raw any) (register.LinterPlugin, error) {
		settings, err := register.DecodeSettings[Settings](raw)
		return &linter{settings: settings}, err
	})
}

// Settings is linters.settings.custom.idemlint.settings in .golangci.yml.
type Settings struct {
	// Policy is the policy file, relative to each module's folder. By default it is found as the command finds it.
	Policy string `json:"policy"`
	// Tags repeats run.build-tags, which golangci-lint does not tell its plugins. The default is the tags in GOFLAGS.
	Tags []string `json:"tags"`
}

type linter struct {
	settings Settings
	modules  map[string]*host.Module // by folder
}

// GetLoadMode asks for syntax alone, since idemlint loads types without compiling anything.
func (*linter) GetLoadMode() string { return register.LoadModeSyntax }

// BuildAnalyzers analyses the modules at once, because this is the plugin's only say in golangci-lint's cache key. That key
// holds the names of all analysers, so one that does nothing is named after the findings. A digest of the inputs would
// also work, but would empty every other linter's cache on each edit.
func (l *linter) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	ctx := context.Background()
	roots, err := modulesInReach(ctx)
	if err != nil {
		return nil, err
	}
	l.modules = map[string]*host.Module{}
	for _, root := range roots {
		cfg := run.Config{Dir: root, Policy: l.settings.Policy, Tags: l.settings.Tags, Groups: analyzers.Groups}
		if cfg.Policy != "" && !filepath.IsAbs(cfg.Policy) {
			cfg.Policy = filepath.Join(root, cfg.Policy)
		}
		l.modules[root] = host.Analyse(ctx, cfg)
	}
	digest := sha256.New()
	if err := json.NewEncoder(digest).Encode(l.modules); err != nil {
		return nil, err
	}
	return []*analysis.Analyzer{
		{Name: name, Doc: "find idempotency races", Run: func(pass *analysis.Pass) (any, error) { return nil, l.report(pass) }},
		{
			Name: fmt.Sprintf("%s_%x", name, digest.Sum(nil)[:12]),
			Doc:  "end the life of cached idemlint findings",
			Run:  func(*analysis.Pass) (any, error) { return nil, nil },
		},
	}, nil
}

// modulesInReach lists the module of the working directory, and the go.work modules below it.
func modulesInReach(ctx context.Context) ([]string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	list := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}")
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("listing modules: %w", err)
	}
	var roots []string
	for line := range strings.Lines(string(out)) {
		root := strings.TrimSpace(line)
		if root == host.ModuleRoot(dir) || strings.HasPrefix(root, dir+string(filepath.Separator)) {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

func (l *linter) report(pass *analysis.Pass) error {
	files := host.Files(pass)
	if len(files) == 0 {
		return nil
	}
	root := host.ModuleRoot(filepath.Dir(files[0]))
	module, ok := l.modules[root]
	if !ok {
		return fmt.Errorf("to lint the module in %s, run golangci-lint in that folder", root)
	}
	module.ReportFailure(pass, files[0])
	for _, finding := range module.Share(files) {
		at, message := finding.Position, report.Sentence(finding, root)
		if !finding.InGoFile() {
			// golangci-lint drops issues in any file but Go files and go.mod.
			at = result.Position{File: filepath.Join(root, "go.mod")}
			message = report.Line(finding.Position, root) + ": " + message
		}
		host.Report(pass, at, finding.Check, message)
	}
	return nil
}
