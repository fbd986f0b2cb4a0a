package libs

import (
	"go/types"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// idemlint's own guard.

const runtimePath = "github.com/idemlint/idemlint/runtime"

func init() { register(runtimeRule, runtimePath) }

var (
	guardTxKey  = flow.String("the guard's transaction")
	guardKeyKey = flow.String("the guard's key")
	// outcomeKnown marks an error that says what became of the work, and outcomeUnknown any other.
	outcomeKnown   = flow.Sentinel("the outcome is known")
	outcomeUnknown = flow.Sentinel(runtimePath + "/idem.ErrUnknown")
)

func runtimeRule(l *Library, callee *callgraph.Callee) *Rule {
	switch callee.Local() {
	case "Do", "Call":
		return acts(l.guarded)
	case "Require":
		return computes(l.require)
	case "KeyFrom":
		return computes(func(c *flow.Call) *flow.Value {
			return c.Wrap(keyOption{from: c.Arg(0), sig: signatureOf(c.ArgType(0))}, c.ResultType(0))
		})
	case "ProviderKey":
		return computes(providerKey)
	case "DB":
		return computes(func(c *flow.Call) *flow.Value { return c.Wrap(guardedDB{}, c.ResultType(0)) })
	case "Reject", "NotSent":
		return computes(func(c *flow.Call) *flow.Value {
			err := c.Arg(0)
			if c.Name() == "Reject" {
				err = newError(c)
			}
			return c.Choose(c.IsNil(err), flow.NilValue, c.NewError(flow.ErrorText(err), err, outcomeKnown))
		})
	}
	if callee.Recv == "Database" {
		return firstRule(l, callee, pgxRule, sqlRule)
	}
	return nil
}

// providerKey is no key at all for a context that no guard in sight has made.
func providerKey(c *flow.Call) *flow.Value {
	return c.Each(contextValue(c.Machine, c.Arg(0), guardKeyKey), func(key *flow.Value) *flow.Value {
		if key.Kind != flow.Tuple {
			return flow.Term(flow.Result, c.Name(), c.Arg(1))
		}
		return flow.Term(flow.Result, c.Name(), key.Args[0], c.Arg(1))
	})
}

// guardedDB is what idem.DB returns.
type guardedDB struct{ flow.Inert }

// guardedTransaction returns the guard's transaction if handle joins it, or nil.
func (l *Library) guardedTransaction(c *flow.Call, handle *flow.Value) *transaction {
	if handle == nil {
		return nil
	}
	_, joins := c.Narrow(handle).Unboxed().Object.(guardedDB)
	if !joins && (c.Callee.Recv != "Database" || Unversioned(c.Callee.Pkg) != runtimePath+"/idem") && !mayBeGuardedDB(c, handle) {
		return nil
	}
	return l.transactionOf(c.Machine, contextValue(c.Machine, c.Context(), guardTxKey), false)
}

// mayBeGuardedDB reports whether handle is an unknown value of an interface, in a module that puts idem.DB in interfaces.
func mayBeGuardedDB(c *flow.Call, handle *flow.Value) bool {
	handle = c.Narrow(handle)
	if handle.Kind != flow.Field && handle.Kind != flow.Symbol || handle.Type == nil || !types.IsInterface(handle.Type) {
		return false
	}
	return c.Graph.Converts(runtimePath+"/idem", "Database")
}

// guard emits e as a runtime guard around work. A winner has its context, and with inTx a transaction that it carries.
func (l *Library) guard(c *flow.Call, e *flow.Event, ctx *flow.Value, inTx bool, work func(ctx *flow.Value, t *transaction) *flow.Value) *flow.Value {
	e.Verb, e.Store = flow.Guard, flow.Database
	ctx = WithValue(ctx, guardKeyKey, flow.Term(flow.Tuple, "", e.Key))
	var t *transaction
	if inTx {
		t = &transaction{tx: c.Begin(flow.ReadCommitted)}
		t.value = c.Wrap(t, nil)
		e.Tx, ctx = t.tx, WithValue(ctx, guardTxKey, t.value)
	}
	c.Access(e)
	err := c.Choose(e.Failed, l.fault(c.Machine, e, timeout, viaGuard), flow.NilValue)
	c.Only(c.Hit(e), func() {
		failure := work(ctx, t)
		if inTx {
			failure = l.end(c.Machine, t, failure)
		}
		if failure != nil {
			err = c.Choose(c.Hit(e), failure, err)
		}
	})
	e.End = len(c.Events())
	return err
}

// guarded is idem.Do and idem.Call.
func (l *Library) guarded(c *flow.Call) *flow.Value {
	const operationAt, keyAt, requestAt = 2, 3, 4
	work, sig := Callback(c)
	key := c.Content(c.Member(c.Arg(keyAt), c.ArgType(keyAt), "ID"))
	key = withUnstable(c, key, c.Content(c.Member(c.Arg(keyAt), c.ArgType(keyAt), "Scope")), c.Arg(operationAt))
	outcome := c.Unknown(c.ResultType(0), flow.FromRow)
	var won *flow.Value
	err := l.guard(c, &flow.Event{Name: c.Callee.String(), Key: key}, c.Arg(0), c.Name() == "Do", func(ctx *flow.Value, t *transaction) *flow.Value {
		args := []*flow.Value{ctx, c.Arg(requestAt)}
		if t != nil {
			t.value.Type = sig.Params().At(1).Type()
			args = []*flow.Value{ctx, t.value, c.Arg(requestAt)}
		}
		won = flow.Truth(c.Path)
		failure := c.ErrorOf(c.Apply(work, sig, args...), sig)
		if t == nil {
			return markedUnknown(c.Machine, failure)
		}
		return failure
	})
	if won == nil {
		return c.Return(err, outcome)
	}
	return c.Return(err, outcome, flow.Truth(won.When.Not()))
}

// markedUnknown returns the error that idem.Call makes of its work's.
func markedUnknown(m *flow.Machine, failure *flow.Value) *flow.Value {
	return m.Each(m.Narrow(failure), func(err *flow.Value) *flow.Value {
		known := err.Kind == flow.Nil
		err.Walk(func(v *flow.Value) bool {
			known = known || v == outcomeKnown
			return !known
		})
		if known {
			return err
		}
		return m.Choose(m.IsNil(err), flow.NilValue, m.NewError(flow.ErrorText(err), outcomeUnknown, err))
	})
}

// withUnstable adds to a key those other parts of a guard's row that a retry would not share.
func withUnstable(c *flow.Call, key *flow.Value, parts ...*flow.Value) *flow.Value {
	for _, part := range parts {
		if part.Has(flow.FromRandom | flow.FromClock) {
			key = c.Join(part, key)
		}
	}
	return key
}

// keyOption is what idemhttp.KeyFrom returns.
type keyOption struct {
	flow.Inert
	from *flow.Value
	sig  *types.Signature
}

func signatureOf(t types.Type) *types.Signature { return t.Underlying().(*types.Signature) }

// requirement is one call of idemhttp.Require.
type requirement struct {
	name    string
	place   flow.Place
	handler types.Type
	scope   keyOption
	key     keyOption
}

func (l *Library) require(c *flow.Call) *flow.Value {
	made := requirement{
		name: c.Callee.String(), place: c.Here(), handler: signatureOf(c.ResultType(0)).Params().At(0).Type(),
		scope: keyOption{from: c.Arg(1), sig: signatureOf(c.ArgType(1))},
	}
	for _, option := range c.Spread() {
		if key, ok := option.Object.(keyOption); ok {
			made.key = key
		}
	}
	return c.NativeFunc(func(c *flow.Call) *flow.Value {
		mounted, next := made, c.Arg(0)
		// A router applies its middleware out of sight.
		if c.Here().Frame != nil {
			mounted.place = c.Here()
		}
		return c.NativeFunc(func(c *flow.Call) *flow.Value { return l.guardRequest(c, &mounted, c.Adopt(next)) })
	})
}

// guardRequest is the handler that idemhttp.Require makes of next.
func (l *Library) guardRequest(c *flow.Call, r *requirement, next *flow.Value) *flow.Value {
	request := c.Arg(1)
	header := flow.Part(request, "Header", nil)
	header.Origin = flow.FromRequest
	key := flow.Term(flow.Result, "Get", header, flow.String("Idempotency-Key"))
	if r.key.from != nil {
		key = c.Content(c.Apply(c.Adopt(r.key.from), r.key.sig, request))
	}
	e := &flow.Event{Name: r.name, Key: withUnstable(c, key, c.Apply(c.Adopt(r.scope.from), r.scope.sig, request))}
	l.guard(c, e, RequestContext(c.Machine, request), true, func(ctx *flow.Value, _ *transaction) *flow.Value {
		c.Invoke(next, r.handler, "ServeHTTP", c.Arg(0), WithRequestContext(request, ctx))
		return nil
	})
	e.Place = r.place
	return flow.Void
}
