package libs

import (
	"cmp"
	"go/types"
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

func init() {
	register(syncRule, "sync")
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		if callee.Name == "Add" || strings.HasPrefix(callee.Name, "AddInt") || strings.HasPrefix(callee.Name, "AddUint") {
			return computes(random)
		}
		return nil
	}, "sync/atomic")
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		if callee.Name == "Do" {
			return reads(underLock)
		}
		return nil
	}, "golang.org/x/sync/singleflight")
}

func syncRule(_ *Library, callee *callgraph.Callee) *Rule {
	switch callee.Recv {
	case "Mutex", "RWMutex", "Locker":
		// A mutex alone does not make a function worth following.
		return &Rule{Meaning: mutex}
	case "Map":
		if Set("Load Store LoadOrStore LoadAndDelete Delete Swap CompareAndSwap CompareAndDelete").Has(callee.Name) {
			return readsOrActs(syncMap)
		}
	case "Once":
		return computes(func(c *flow.Call) *flow.Value {
			if work := c.Arg(0); !c.SetUp && work.Fn != nil && c.Graph.Func(work.Fn).Reach == 0 {
				return flow.Void
			}
			return underLock(c)
		})
	}
	return nil
}

func mutex(c *flow.Call) *flow.Value {
	key := c.Narrow(c.Recv).Unboxed()
	e := &flow.Event{Verb: flow.Lock, Store: flow.Memory, Name: "a mutex", Key: key, Exclusive: !strings.Contains(c.Name(), "RLock")}
	switch name := c.Name(); {
	case strings.HasSuffix(name, "Unlock"):
		e.Verb = flow.Unlock
	case strings.HasPrefix(name, "Try"):
		e.Missed = c.Maybe(e)
	case name == "RLocker":
		return nil
	}
	// A mutex that this request made for itself keeps nobody out.
	if c.MayShare(key) {
		c.Emit(e)
	}
	return c.Return(nil, flow.Truth(e.Missed.Not()))
}

// underLock runs a callback of which only one copy runs at a time in this process, for the receiver or for a key.
func underLock(c *flow.Call) *flow.Value {
	work, sig := Callback(c)
	key := c.Recv
	if len(c.Args) > 1 {
		key = c.Arg(0)
	}
	c.Emit(&flow.Event{Verb: flow.Lock, Store: flow.Memory, Name: "a single flight", Key: key, Exclusive: true})
	results := c.Apply(work, sig)
	c.Emit(&flow.Event{Verb: flow.Unlock, Store: flow.Memory, Key: key})
	return c.Return(c.ErrorOf(results, sig), c.Nth(results, 0, nil))
}

func syncMap(c *flow.Call) *flow.Value {
	if c.IsPrivate(c.Narrow(c.Recv)) && c.Here().Frame.Thread == nil {
		return nil
	}
	name := cmp.Or(heldAs(c), "sync.Map")
	found := func(e *flow.Event, otherwise *flow.Value) *flow.Value {
		return flow.Results(c.Choose(e.Missed, otherwise, c.Stored(e, nil)), flow.Truth(e.Missed.Not()))
	}
	switch c.Name() {
	case "Load":
		return found(c.MapAccess(flow.Read, name, c.Arg(0), nil), flow.NilValue)
	case "LoadAndDelete":
		return found(c.MapAccess(flow.Delete, name, c.Arg(0), nil), flow.NilValue)
	case "Delete":
		c.MapAccess(flow.Delete, name, c.Arg(0), nil)
	case "Store":
		c.MapAccess(flow.Insert, name, c.Arg(0), c.Arg(1)).Conflict = flow.Overwrite
	case "CompareAndDelete":
		return flow.Truth(c.MapAccess(flow.Delete, name, c.Arg(0), nil).Missed.Not())
	case "CompareAndSwap":
		e := c.MapAccess(flow.Update, name, c.Arg(0), c.Arg(2).Unboxed())
		e.Tests = append(e.Tests, flow.Test{Column: flow.ValueColumn, Op: "=", Value: c.Content(c.Arg(1)).Unboxed()})
		return flow.Truth(e.Missed.Not())
	case "LoadOrStore", "Swap":
		e := c.MapAccess(flow.Insert, name, c.Arg(0), c.Arg(1))
		e.Conflict = flow.Ignore
		// Winner or loser, the caller has the one value that is stored under the key.
		return flow.Results(flow.Term(flow.Result, name, e.Key), flow.Truth(e.Missed))
	}
	return flow.Void
}

var (
	lockPackage = regexp.MustCompile(`(?i)lock|mutex|redsync|etcd.*/concurrency`)
	notLocks    = strings.NewReplacer("block", "", "clock", "")
)

// lockLibraryRule covers redsync, redislock and the other libraries of locks that instances share.
func lockLibraryRule(l *Library, callee *callgraph.Callee) *Rule {
	if callgraph.IsStandard(callee.Pkg) || !lockPackage.MatchString(notLocks.Replace(callee.Pkg)) {
		return nil
	}
	switch name := baseName(callee.Name); {
	case Set("Lock TryLock Obtain Acquire TryAcquire LockKey").Has(name):
		return reads(func(c *flow.Call) *flow.Value { return l.takeLock(c, false) })
	case Set("Unlock Release UnlockKey").Has(name):
		return reads(releaseLock)
	}
	return nil
}

func releaseLock(c *flow.Call) *flow.Value {
	c.Emit(&flow.Event{Verb: flow.Unlock, Store: flow.Redis, Key: lockKey(c)})
	return c.Return(nil)
}

// lockKey is the first text that a lock call is given, or else its receiver, which was made from the key.
func lockKey(c *flow.Call) *flow.Value {
	var parts []*flow.Value
	for i := range min(len(c.Args), c.Sig.Params().Len()) {
		t, kind := c.ArgType(i), c.Arg(i).Kind
		if !flow.IsContext(t) && !callgraph.IsType(t, "time", "Duration") && kind != flow.Nil && kind != flow.Func {
			parts = append(parts, c.Content(c.Args[i]))
		}
	}
	if len(parts) == 0 && c.Recv != nil {
		return c.Content(c.Recv)
	}
	return flow.Term(flow.Result, "lock", parts...)
}

// heldLock is what taking a lock returns; any of its methods that sounds like a release is one.
type heldLock struct {
	flow.Outcome
	release flow.Meaning
}

func (h *heldLock) Method(c *flow.Call) *flow.Value {
	if Set("Release Unlock Close").Has(baseName(c.Name())) {
		return h.release(c)
	}
	return nil
}

// takeLock is the meaning of a call that takes a shared lock. It may hand back a way to release it, or run a callback under it.
func (l *Library) takeLock(c *flow.Call, trusted bool) *flow.Value {
	e := &flow.Event{Verb: flow.Lock, Store: flow.Redis, Name: c.Callee.String(), Key: lockKey(c), Exclusive: true, Trusted: trusted}
	if c.Sig.Results().Len() > 0 {
		e.Missed = c.Maybe(e)
	}
	c.Emit(e)
	release := func(c *flow.Call) *flow.Value {
		c.Emit(&flow.Event{Verb: flow.Unlock, Store: flow.Redis, Key: e.Key})
		return c.Return(nil)
	}
	err := c.Choose(e.Missed, c.NewError(flow.String("the lock is taken")), flow.NilValue)
	if work, sig := Callback(c); work != nil {
		c.Only(e.Missed.Not(), func() {
			if failure := c.ErrorOf(c.Apply(work, sig, contextArgs(c, sig)...), sig); failure != nil {
				err = c.Choose(e.Missed, err, failure)
			}
			release(c)
		})
	}
	var values []*flow.Value
	told := false
	for result := range c.Sig.Results().Variables() {
		switch t := result.Type(); t.Underlying().(type) {
		case *types.Basic:
			values, told = append(values, flow.Truth(e.Missed.Not())), true
		case *types.Signature:
			values = append(values, c.NativeFunc(release))
		default:
			if told = told || flow.IsError(t); !flow.IsError(t) {
				values = append(values, c.Wrap(&heldLock{release: release}, t))
			}
		}
	}
	if !told {
		e.Missed = cond.False
	}
	return c.Return(err, values...)
}

// contextArgs passes the call's context on to a callback that takes one first.
func contextArgs(c *flow.Call, sig *types.Signature) []*flow.Value {
	if sig.Params().Len() > 0 && flow.IsContext(sig.Params().At(0).Type()) && c.Context() != nil {
		return []*flow.Value{c.Context()}
	}
	return nil
}
