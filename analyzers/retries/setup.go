package retries

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/model"
)

// A program that waits at its start until it has made a topic or registered itself is as good as reconnecting:
// it has no item that could go round for ever.

// setUpRetry is a finding that is right unless its root runs only as a part of a program's start.
type setUpRetry struct {
	finding model.Finding
	root    *callgraph.Func
}

// mayOnlySetUp reports whether r is a paced loop that is entered once, around a plain request that carries no work.
func (r repetition) mayOnlySetUp(run *model.Run, call *flow.Event) bool {
	if !r.paced || r.at.Loop != nil || run.Serving(call) != nil {
		return false
	}
	if call.Channel != flow.Request || call.Listed || call.Key != nil || call.Payload == nil {
		return false
	}
	return !call.Payload.Has(flow.FromRequest | flow.FromContext | flow.FromRow | flow.FromResponse)
}

func (in *inspector) reportSetUpRetries() {
	for _, retry := range in.setUpRetries {
		if in.isRunBy(model.AnyOperation, retry.root) || !retry.root.IsCalledFrom(isMain) {
			in.model.Report(retry.finding)
		}
	}
}

func isMain(fn *callgraph.Func) bool {
	pkg := fn.SSA.Pkg
	return pkg != nil && pkg.Pkg.Name() == "main" && pkg.Func("main") == fn.SSA
}
