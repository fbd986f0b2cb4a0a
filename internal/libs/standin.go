package libs

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/mend"
)

func init() { register(standInRule, mend.Path) }

// standInRule says that code which did not load may do anything.
func standInRule(_ *Library, callee *callgraph.Callee) *Rule {
	called, ok := mend.StandsForCall(callee.Name)
	if !ok {
		return nil
	}
	return acts(func(c *flow.Call) *flow.Value {
		c.Emit(&flow.Event{Verb: flow.Unresolved, Name: "the code of " + called + " did not load"})
		return nil
	})
}
