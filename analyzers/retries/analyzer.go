// Package retries finds retries that pay twice, and queues that grow without limit.
// Each check's manual is the Markdown file of its name.
package retries

import (
	_ "embed"

	"github.com/idemlint/idemlint/internal/host"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/result"
)

var (
	//go:embed fresh-key.md
	freshKeyManual string
	//go:embed timeout-as-failure.md
	timeoutAsFailureManual string
	//go:embed unbounded-retry.md
	unboundedRetryManual string
	//go:embed unbounded-queue.md
	unboundedQueueManual string
)

// Group is this package's checks, for the runner.
var Group = &model.Group{
	Name:  "retries",
	Doc:   "find retries that pay twice, and queues that grow without limit",
	Start: start,
	Checks: []result.Check{
		host.NewCheck(result.Error, freshKeyManual),
		host.NewCheck(result.Warning, timeoutAsFailureManual),
		host.NewCheck(result.Warning, unboundedRetryManual),
		host.NewCheck(result.Warning, unboundedQueueManual),
	},
}

// Analyzer reports Group's findings in any go/analysis driver.
var Analyzer = host.NewAnalyzer(Group)
