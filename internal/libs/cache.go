package libs

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// A cache inside the process is a map that requests share.

// cacheMethods sorts a library's methods by what they do with the key that they take first.
type cacheMethods struct {
	get, set, remove Set
	// claim stores a value only if the key is absent. Its Boolean says that it did; that of keep, that it did not.
	claim, keep Set
}

var caches = map[string]cacheMethods{
	"github.com/patrickmn/go-cache":     {get: "Get GetWithExpiration", set: "Set SetDefault", remove: "Delete", claim: "Add"},
	"github.com/orcaman/concurrent-map": {get: "Get Has", set: "Set", remove: "Remove Pop", claim: "SetIfAbsent"},
	"github.com/jellydator/ttlcache":    {get: "Get Has", set: "Set SetWithTTL", remove: "Delete Remove GetAndDelete", keep: "GetOrSet"},

	"github.com/hashicorp/golang-lru":           lruMethods,
	"github.com/hashicorp/golang-lru/expirable": lruMethods,
}

var lruMethods = cacheMethods{get: "Get Peek Contains", set: "Add", remove: "Remove", keep: "ContainsOrAdd PeekOrAdd"}

func init() {
	for path, methods := range caches {
		register(methods.rule, path)
	}
}

func (methods cacheMethods) rule(_ *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case callee.Recv == "" || callee.Obj.Signature().Params().Len() == 0:
		return nil
	case methods.get.Has(name):
		return reads(onCache(flow.Read, foundInCache))
	case methods.remove.Has(name):
		return acts(onCache(flow.Delete, foundInCache))
	case methods.set.Has(name):
		return acts(onCache(flow.Insert, func(c *flow.Call, e *flow.Event) *flow.Value {
			e.Conflict = flow.Overwrite
			return c.Return(flow.NilValue)
		}))
	case methods.claim.Has(name), methods.keep.Has(name):
		return acts(onCache(flow.Insert, func(c *flow.Call, e *flow.Event) *flow.Value {
			e.Conflict = flow.Ignore
			flag := e.Missed
			if methods.claim.Has(name) {
				flag = flag.Not()
			}
			// Winner or loser, the caller has the one value that is stored under the key.
			return cacheResults(c, e, flow.Term(flow.Result, e.Table, e.Key), flow.Truth(flag))
		}))
	}
	return nil
}

// onCache returns the meaning of an access to a cache that a field or a global holds. Any other may be the request's own.
func onCache(verb flow.Verb, answer func(*flow.Call, *flow.Event) *flow.Value) flow.Meaning {
	return func(c *flow.Call) *flow.Value {
		name := heldAs(c)
		if name == "" {
			return nil
		}
		var value *flow.Value
		if verb == flow.Insert {
			value = c.Arg(1)
		}
		return answer(c, c.MapAccess(verb, name, c.Arg(0), value))
	}
}

func foundInCache(c *flow.Call, e *flow.Event) *flow.Value {
	value := flow.NilValue
	if t := c.ResultType(0); t != nil {
		value = c.Choose(e.Missed, flow.ZeroOf(t), c.Stored(e, t))
	}
	return cacheResults(c, e, value, flow.Truth(e.Missed.Not()))
}

// cacheResults returns what a cache's method does: perhaps a value, and then a flag or an error for a miss.
func cacheResults(c *flow.Call, e *flow.Event, value, flag *flow.Value) *flow.Value {
	var values []*flow.Value
	// The declared results tell a flag from a value whose type parameter is bool.
	for result := range c.Callee.Obj.Origin().Signature().Results().Variables() {
		switch t := result.Type(); {
		case types.Identical(t, types.Typ[types.Bool]) && result.Name() != "evicted":
			values = append(values, flag)
		case len(values) == 0:
			values = append(values, value)
		default:
			values = append(values, c.Unknown(nil, 0))
		}
	}
	return c.Return(c.Choose(e.Missed, c.NewError(flow.String("the key already exists, or is not found")), flow.NilValue), values...)
}

// heldAs returns the name of the module's field or global that holds the call's receiver, or "".
func heldAs(c *flow.Call) string {
	site, ok := c.Here().Site.(ssa.CallInstruction)
	if !ok || len(site.Common().Args) == 0 {
		return ""
	}
	for v := site.Common().Args[0]; v != nil; v = containerOf(v) {
		if holder := callgraph.Holder(v); holder != nil && c.Graph.Owns(holder.Pkg()) {
			return holder.Pkg().Name() + "." + holder.Name()
		}
	}
	return ""
}

// containerOf returns the pointer or struct that v is read from, or nil.
func containerOf(v ssa.Value) ssa.Value {
	switch v := v.(type) {
	case *ssa.UnOp:
		return v.X
	case *ssa.FieldAddr:
		return v.X
	case *ssa.Field:
		return v.X
	}
	return nil
}

// isCache reports whether the callee belongs to a map or a cache inside the process.
func isCache(callee *callgraph.Callee) bool {
	_, listed := caches[Unversioned(callee.Pkg)]
	return listed || callee.Pkg == "sync"
}
