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
)

func runtimeRule(l *Library, callee *callgraph.Callee) *Rule {
	switch callee.Local() {
	case "Do", "Call":
		return acts(l.guarded)
	case "Require":
		return computes(func(c *flow.Call) *flow.Value {
			return c.NativeFunc(func(c *flow.Call) *flow.Value { return l.guardHandler(c, c.Arg(0)) })
		})
	case "ProviderKey":
		return computes(func(c *flow.Call) *flow.Value {
			return flow.Term(flow.Result, c.Name(), contextValue(c.Machine, c.Arg(0), guardKeyKey), c.Arg(1))
		})
	case "DB":
		return computes(func(c *flow.Call) *flow.Value { return c.Wrap(guardedDB{}, c.ResultType(0)) })
	case "Reject":
		return computes(newError)
	}
	if callee.Recv == "Database" {
		return firstRule(l, callee, pgxRule, sqlRule)
	}
	return nil
}

// guardedDB is what idem.DB returns.
type guardedDB struct{ flow.Inert }

// guardedTransaction returns the guard's transaction if handle joins it, or nil.
func guardedTransaction(c *flow.Call, handle *flow.Value) *transaction {
	if handle == nil {
		return nil
	}
	_, joins := c.Narrow(handle).Unboxed().Object.(guardedDB)
	if !joins && (c.Callee.Recv != "Database" || Unversioned(c.Callee.Pkg) != runtimePath+"/idem") && !mayBeGuardedDB(c, handle) {
		return nil
	}
	return transactionOf(c.Machine, contextValue(c.Machine, c.Context(), guardTxKey), false)
}

// mayBeGuardedDB reports whether handle is an unknown value of an interface, in a module that puts idem.DB in interfaces.
func mayBeGuardedDB(c *flow.Call, handle *flow.Value) bool {
	handle = c.Narrow(handle)
	if handle.Kind != flow.Field && handle.Kind != flow.Symbol || handle.Type == nil || !types.IsInterface(handle.Type) {
		return false
	}
	return c.Graph.Converts(runtimePath+"/idem", "Database")
}

// guard emits a runtime guard around work. A winner has its context, and with inTx a transaction that it carries.
func (l *Library) guard(c *flow.Call, name string, key, ctx *flow.Value, inTx bool, work func(ctx *flow.Value, t *transaction) *flow.Value) *flow.Value {
	e := &flow.Event{Verb: flow.Guard, Store: flow.Database, Name: name, Key: key}
	ctx = withValue(ctx, guardKeyKey, key)
	var t *transaction
	if inTx {
		t = &transaction{tx: c.Begin(flow.ReadCommitted)}
		t.value = c.Wrap(t, nil)
		e.Tx, ctx = t.tx, withValue(ctx, guardTxKey, t.value)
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
	const keyAt, requestAt = 3, 4
	work, sig := Callback(c)
	key := c.Content(c.Member(c.Arg(keyAt), c.ArgType(keyAt), "ID"))
	if scope := c.Content(c.Member(c.Arg(keyAt), c.ArgType(keyAt), "Scope")); scope.Has(flow.FromRandom | flow.FromClock) {
		key = c.Join(scope, key)
	}
	outcome := c.Unknown(c.ResultType(0), flow.FromRow)
	var won *flow.Value
	err := l.guard(c, c.Callee.String(), key, c.Arg(0), c.Name() == "Do", func(ctx *flow.Value, t *transaction) *flow.Value {
		args := []*flow.Value{ctx, c.Arg(requestAt)}
		if t != nil {
			t.value.Type = sig.Params().At(1).Type()
			args = []*flow.Value{ctx, t.value, c.Arg(requestAt)}
		}
		won = flow.Truth(c.Path)
		return c.ErrorOf(c.Apply(work, sig, args...), sig)
	})
	if won == nil {
		return c.Return(err, outcome)
	}
	return c.Return(err, outcome, flow.Truth(won.When.Not()))
}

// guardHandler is the handler that idemhttp.Require makes of next.
func (l *Library) guardHandler(outer *flow.Call, next *flow.Value) *flow.Value {
	handlerType := outer.ArgType(0)
	return outer.NativeFunc(func(c *flow.Call) *flow.Value {
		request := c.Arg(1)
		key := flow.Term(flow.Result, "Get", flow.Part(request, "Header", nil), flow.String("Idempotency-Key"))
		l.guard(c, "idemhttp.Require", key, RequestContext(c.Machine, request), true, func(ctx *flow.Value, _ *transaction) *flow.Value {
			c.Invoke(c.Adopt(next), handlerType, "ServeHTTP", c.Arg(0), WithRequestContext(request, ctx))
			return nil
		})
		return flow.Void
	})
}

const requestContextLink = "WithContext"

// WithRequestContext returns request.WithContext(ctx).
func WithRequestContext(request, ctx *flow.Value) *flow.Value {
	copied := flow.Then(request, requestContextLink, ctx)
	copied.Origin = request.Origin | flow.FromRequest
	return copied
}

// RequestContext returns request.Context(), which ends when the client gives up.
func RequestContext(m *flow.Machine, request *flow.Value) *flow.Value {
	ctx := flow.Term(flow.Symbol, "the request's context")
	ctx.Origin = flow.FromContext | flow.FromDeadline
	return m.Latest(request, func(link *flow.Value) *flow.Value {
		if link.Name == requestContextLink {
			return link.Args[1]
		}
		return nil
	}, func(*flow.Value) *flow.Value { return ctx })
}
