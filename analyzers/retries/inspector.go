package retries

import (
	"maps"
	"slices"

	"github.com/idemlint/idemlint/internal/model"
)

const (
	freshKey         = "fresh-key"
	timeoutAsFailure = "timeout-as-failure"
	unboundedRetry   = "unbounded-retry"
	unboundedQueue   = "unbounded-queue"
)

type inspector struct {
	model        *model.Model
	tables       map[string]*table
	keys         []madeKey
	setUpRetries []setUpRetry
	cycles       cycleIndex
}

func start(m *model.Model) model.Inspector {
	return &inspector{model: m, tables: map[string]*table{}, cycles: cycleIndex{graph: m.Graph}}
}

// Inspect implements model.Inspector.
func (in *inspector) Inspect(run *model.Run) {
	in.noteTables(run)
	rows := rowRetries(run)
	in.checkKeys(run, rows)
	in.checkRows(run, rows)
	in.checkQueues(run)
	in.checkLoops(run)
	checkRequeues(run)
	in.checkTimeouts(run)
}

// Finish implements model.Inspector.
func (in *inspector) Finish() {
	in.reportKeys()
	in.reportSetUpRetries()
	for _, name := range slices.Sorted(maps.Keys(in.tables)) {
		t := in.tables[name]
		in.reportGivenUp(t)
		in.reportCircling(t)
		in.reportQueue(name, t)
	}
}
