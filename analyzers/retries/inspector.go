package retries

import (
	"github.com/idemlint/idemlint/internal/model"
)

const (
	freshKey         = "fresh-key"
	timeoutAsFailure = "timeout-as-failure"
	unboundedRetry   = "unbounded-retry"
	unboundedQueue   = "unbounded-queue"
)

type inspector struct {
	model *model.Model
	keys  storedKeys
	tables
}

func start(m *model.Model) model.Inspector {
	return &inspector{model: m, keys: storedKeys{readBack: map[string]bool{}}, tables: tables{}}
}

// Inspect implements model.Inspector.
func (in *inspector) Inspect(run *model.Run) {
	in.checkKeys(run)
	checkTimeouts(run)
	checkLoops(run)
	checkRequeues(run)
	checkRows(run)
	in.noteTables(run)
}

// Finish implements model.Inspector.
func (in *inspector) Finish() {
	in.reportStoredKeys()
	in.reportQueues()
}
