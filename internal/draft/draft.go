// Package draft proposes a first policy: the effects that look like money, and the operations that reach them.
package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/policy"
	"github.com/idemlint/idemlint/internal/result"
)

// Draft is a proposed policy.
type Draft struct{ Effects, Require []Item }

// Item is an entry, with why it was proposed.
type Item struct {
	policy.Entry
	Why string
}

// New drafts a policy from the operations of a module that has none.
func New(operations []result.Operation) Draft {
	effects := map[policy.Entry]string{}
	for _, operation := range operations {
		for _, effect := range operation.Effects {
			if entry, why := effectEntry(effect), whyMoney(effect); why != "" && effects[entry] == "" && entry.Valid() {
				effects[entry] = why
			}
		}
	}
	// An operation that reaches a listed table is required whichever columns it writes, or it would be unlisted.
	require := map[policy.Entry]string{}
	for _, operation := range operations {
		var reached []string
		for _, effect := range operation.Effects {
			if entry := effectEntry(effect); effects[entry] != "" {
				reached = append(reached, cmp.Or(entry.Table, entry.Func[strings.LastIndex(entry.Func, "/")+1:]))
			}
		}
		slices.Sort(reached)
		if entry := operationEntry(operation); len(reached) > 0 && entry.Valid() {
			require[entry] = fmt.Sprintf("%s now; reaches %s", operation.Status, strings.Join(slices.Compact(reached), ", "))
		}
	}
	return Draft{Effects: items(effects), Require: items(require)}
}

func effectEntry(effect result.Effect) policy.Entry {
	if effect.Table != "" {
		return policy.Entry{Table: effect.Table}
	}
	return policy.Entry{Func: effect.Func}
}

// operationEntry names an operation by its route or RPC where a policy can, and otherwise by its function.
func operationEntry(operation result.Operation) policy.Entry {
	if route := (policy.Entry{Route: operation.Name}); operation.Kind == result.Route && route.Valid() {
		return route
	}
	if rpc := (policy.Entry{RPC: operation.Name}); operation.Kind == result.RPC && rpc.Valid() {
		return rpc
	}
	return policy.Entry{Func: operation.PolicyName}
}

func items(reasons map[policy.Entry]string) []Item {
	var list []Item
	for _, entry := range slices.SortedFunc(maps.Keys(reasons), func(a, b policy.Entry) int { return cmp.Compare(a.String(), b.String()) }) {
		list = append(list, Item{entry, reasons[entry]})
	}
	return list
}
