// Package run is the one way from a folder to a report, for the command and for every host.
package run

import (
	"context"
	"errors"
	"time"

	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/result"
)

// Config says what to analyse.
type Config struct {
	Dir    string   // any folder of the module
	Policy string   // the policy file; by default the one at the module's root or above it
	Tags   []string // build tags; by default those in GOFLAGS
	Groups []*model.Group
	Today  time.Time // by default now
}

// Inputs is everything that a report depends on, as read at one moment.
type Inputs struct{}

// Prepare reads a module's inputs. A policy or baseline that cannot be read is a *result.FileError.
func Prepare(ctx context.Context, cfg Config) (*Inputs, error) { return nil, errors.ErrUnsupported }

// Root is the module's folder.
func (in *Inputs) Root() string { return "" }

// Digest changes whenever the report may. It is hexadecimal.
func (in *Inputs) Digest() string { return "" }

// Report analyses the module, unless the cache holds the answer. Processes that ask at once wait for one analysis.
func (in *Inputs) Report(ctx context.Context) (*result.Report, error) { return nil, errors.ErrUnsupported }

// Version is the tool's version.
func Version() string { return "" }
