package libs

import (
	"go/types"
	"slices"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// watch is go-redis's handle under WATCH. What is read through it and then written in a MULTI block is written only
// if no watched key has changed in between, as in a serializable transaction.
type watch struct {
	flow.Outcome
	tx    *flow.Tx
	keys  []*flow.Value
	multi bool
	value *flow.Value
}

// Field makes the parts that the handle embeds the handle too.
func (w *watch) Field(string) *flow.Value { return w.value }

func (w watch) wrap(m *flow.Machine, t types.Type) *flow.Value {
	w.value = m.Wrap(&w, t)
	return w.value
}

func watchOf(c *flow.Call) *watch {
	if c.Recv == nil {
		return nil
	}
	recv := c.Narrow(c.Recv).Unboxed()
	if recv.Kind == flow.Pointer {
		recv = c.Load(recv)
	}
	w, _ := recv.Object.(*watch)
	return w
}

func watchRule(l *Library, callee *callgraph.Callee) *Rule {
	switch callee.Name {
	case "Watch":
		return supports(l.underWatch)
	case "TxPipeline", "TxPipelined":
		return supports(multi)
	}
	return nil
}

func (l *Library) underWatch(c *flow.Call) *flow.Value {
	work, sig := Callback(c)
	if work == nil {
		return nil
	}
	t := &transaction{tx: c.Begin(flow.Serializable)}
	handle := watch{tx: t.tx, keys: rest(c.Spread())}.wrap(c.Machine, sig.Params().At(0).Type())
	return l.end(c.Machine, t, c.Apply(work, sig, handle))
}

func multi(c *flow.Call) *flow.Value {
	w := watchOf(c)
	if w == nil {
		return nil
	}
	block := watch{tx: w.tx, keys: w.keys, multi: true}
	if work, sig := Callback(c); work != nil {
		return c.Return(c.Apply(work, sig, block.wrap(c.Machine, nil)))
	}
	return block.wrap(c.Machine, nil)
}

// watchedBy returns the transaction that the call's command e is a part of, or nil.
func watchedBy(c *flow.Call, e *flow.Event) *flow.Tx {
	w := watchOf(c)
	if w == nil {
		return nil
	}
	watched := slices.ContainsFunc(w.keys, func(key *flow.Value) bool { return flow.Shares(c.Content(key), e.Key) })
	if w.multi || e.Verb == flow.Read && watched {
		return w.tx
	}
	return nil
}
