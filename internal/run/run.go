// Package run is the one way from a folder to a report, for the command and for every host.
package run

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/idemlint/idemlint/internal/baseline"
	"github.com/idemlint/idemlint/internal/cache"
	"github.com/idemlint/idemlint/internal/ignore"
	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/parallel"
	"github.com/idemlint/idemlint/internal/policy"
	"github.com/idemlint/idemlint/internal/result"
)

// Config says what to analyse.
type Config struct {
	Dir    string   // any folder of the module
	Policy string   // the policy file; by default the one at the module's root or above it
	Tags   []string // build tags; by default those in GOFLAGS
	// Groups holds the checks to run. With stale-policy among them it must be the whole suite, since a check that is
	// not there is then taken for a misspelling.
	Groups []*model.Group
	Today  time.Time // by default now
	// WithoutPolicy analyses the module as if it had no policy file.
	WithoutPolicy bool
	// Tolerant goes on without a policy or baseline that cannot be read, and lists it in Report.Broken.
	Tolerant bool
	// Progress is told of each stage of an analysis, from any goroutine. total is zero where it is not known.
	Progress func(stage string, done, total int)
}

// Inputs is everything that a report depends on, as read at one moment.
type Inputs struct {
	cfg      Config
	checks   []string
	sources  *load.Sources
	policy   *policy.Policy
	baseline baseline.Baseline
	unread   []result.Unanalysed // what Tolerant went on without
	digest   cache.Key           // of all but the baseline, which is applied after the cache
}

// Prepare reads a module's inputs. A policy or baseline that cannot be read is a *result.FileError.
func Prepare(ctx context.Context, cfg Config) (*Inputs, error) {
	if cfg.Today.IsZero() {
		cfg.Today = time.Now()
	}
	if cfg.Progress == nil {
		cfg.Progress = func(string, int, int) {}
	}
	in := &Inputs{cfg: cfg, policy: new(policy.Policy)}
	for _, group := range cfg.Groups {
		for _, check := range group.Checks {
			in.checks = append(in.checks, check.Name)
		}
	}
	if err := parallel.Guard(func() error { return in.read(ctx) }); err != nil {
		return nil, err
	}
	return in, nil
}

func (in *Inputs) read(ctx context.Context) (err error) {
	if in.sources, err = load.Read(ctx, load.Config{Dir: in.cfg.Dir, Tags: in.cfg.Tags}); err != nil {
		return err
	}
	if err := in.tolerate(in.readPolicy()); err != nil {
		return err
	}
	in.baseline, err = baseline.Read(in.Root())
	if err := in.tolerate(err); err != nil {
		return err
	}
	in.digest, err = in.digestAnalysis(ctx)
	return err
}

func (in *Inputs) readPolicy() (err error) {
	name := in.cfg.Policy
	switch {
	case in.cfg.WithoutPolicy:
		return nil
	case name == "":
		name, err = policy.Find(in.Root())
	default:
		name, err = filepath.Abs(name)
	}
	if err != nil || name == "" {
		return err
	}
	read, err := policy.Read(name)
	if err != nil {
		return err
	}
	in.policy = read
	if in.wholeSuite() {
		return read.VerifyDisabled(in.checks)
	}
	return nil
}

func (in *Inputs) tolerate(err error) error {
	if fault, ok := errors.AsType[*result.FileError](err); ok && in.cfg.Tolerant {
		in.unread = append(in.unread, result.Unanalysed{File: fault.File, Line: fault.Line, Reason: fault.Cause})
		return nil
	}
	return err
}

func (in *Inputs) wholeSuite() bool { return slices.Contains(in.checks, ignore.StaleCheck) }

// Root is the module's folder.
func (in *Inputs) Root() string { return in.sources.Root }

// Packages returns the folder of each package that is analysed, by import path.
func (in *Inputs) Packages() map[string]string { return in.sources.Folders() }

// Baseline returns the accepted findings, or nil where there is no baseline.
func (in *Inputs) Baseline() baseline.Baseline { return in.baseline }

// Report analyses the module, unless the cache holds the answer. Processes that ask at once wait for one analysis.
// The provenance leaves out the commit, which takes time to learn and is no input: see package checkout.
func (in *Inputs) Report(ctx context.Context) (*result.Report, error) {
	report, err := in.cachedReport(ctx, cache.Open())
	if err != nil {
		return nil, err
	}
	in.applyBaseline(report)
	report.Root = in.Root()
	report.Disabled = in.policy.Disable
	report.Provenance = result.Provenance{
		Module: in.sources.Module, Version: Version(), Tags: in.sources.Tags,
		PolicyFile: in.policy.File, PolicyDigest: in.policy.Digest,
	}
	return report, nil
}
