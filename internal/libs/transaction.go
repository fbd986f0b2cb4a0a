package libs

import (
	"go/types"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// transaction is any library's handle on an open transaction, or on a savepoint in one.
type transaction struct {
	flow.Outcome
	tx        *flow.Tx
	value     *flow.Value
	savepoint bool
	// abortedBefore is what a rollback to the savepoint returns to.
	abortedBefore cond.Cond
	err           *flow.Value // of its start, for GORM
}

// Field makes the handles inside a transaction, such as ent's clients, the transaction too.
func (t *transaction) Field(name string) *flow.Value {
	if name == "Error" {
		return t.err
	}
	return t.value
}

// Method does so too for those that a wrapper's getters return.
func (t *transaction) Method(c *flow.Call) *flow.Value {
	if len(c.Args) > 0 || c.Sig.Results().Len() != 1 || c.Callee.Own || !isHandle(c.ResultType(0)) {
		return nil
	}
	if pkg, _ := callgraph.TypeName(c.ResultType(0)); pkg == c.Callee.Pkg && !types.IsInterface(c.ResultType(0)) {
		return nil
	}
	return t.value
}

// handles is what a run knows of its transactions beyond the values that stand for them.
type handles struct {
	flow.Inert
	open map[uint64]*transaction // by the ID of a connection, a session or a parameter
	// pools are the handles that transactions were begun on.
	pools []*flow.Value
	// saved is where each transaction has a savepoint from before it was spoilt.
	saved map[*flow.Tx]cond.Cond
}

func openOn(m *flow.Machine) map[uint64]*transaction {
	state := flow.State[handles](m)
	if state.open == nil {
		state.open = map[uint64]*transaction{}
	}
	return state.open
}

// IsHandle implements flow.Library.
func (l *Library) IsHandle(t types.Type) bool { return isHandle(t) }

func isHandle(t types.Type) bool {
	pkg, name := callgraph.TypeName(t)
	if iface, ok := t.Underlying().(*types.Interface); ok {
		for method := range iface.Methods() {
			if Set("Exec ExecContext QueryRow QueryRowContext QueryContext Commit").Has(method.Name()) {
				return true
			}
		}
	}
	return isTransactionType(t) || name == "DB" && strings.Contains(pkg, "gorm") || name == "Session" && strings.Contains(pkg, "xorm")
}

func isTransactionType(t types.Type) bool {
	_, name := callgraph.TypeName(t)
	return t != nil && (name == "Tx" || name == "TxDatabase")
}

// transactionOf returns the transaction that handle runs in, or nil. With locking, a handle that a caller out of
// sight passed in is taken to be one.
func (l *Library) transactionOf(m *flow.Machine, handle *flow.Value, locking bool) *transaction {
	if handle == nil {
		return nil
	}
	roots, _ := m.Chain(handle)
	for _, root := range roots {
		v := root.Value
		if v.Kind == flow.Pointer {
			v = m.Load(v).Unboxed()
		}
		if t, ok := v.Object.(*transaction); ok {
			return t
		}
		if t := openOn(m)[v.ID]; t != nil && !m.Implies(m.Path, t.tx.Closed) {
			return t
		}
		if t := swappedIn(m, v); t != nil {
			return t
		}
		if v.Kind != flow.Nil && isTransactionType(v.Type) || isParameter(v) && (locking || l.isCallbackHandle(m, v)) {
			t := &transaction{tx: m.Begin(l.sessionIsolation()), value: v}
			openOn(m)[v.ID] = t
			return t
		}
	}
	return nil
}

func isParameter(v *flow.Value) bool {
	return v.Kind == flow.Symbol && v.Name != "" && !strings.Contains(v.Name, ".")
}

// isCallbackHandle reports whether the run starts in a function literal whose one parameter is the handle v, as the
// work of a transaction is written.
func (l *Library) isCallbackHandle(m *flow.Machine, v *flow.Value) bool {
	frame := m.Here().Frame
	if frame == nil || v.Type == nil || !l.IsHandle(v.Type) {
		return false
	}
	fn := frame.Root().Func.SSA
	return fn.Parent() != nil && len(fn.Params) == 1 && fn.Params[0].Name() == v.Name && endsInError(fn.Signature)
}

// swappedIn returns the open transaction that a wrapper has put in the place of the pool v, or nil.
func swappedIn(m *flow.Machine, v *flow.Value) *transaction {
	for _, pool := range flow.State[handles](m).pools {
		if now := m.SwappedFor(v, pool); now != nil {
			if t, ok := now.Unboxed().Object.(*transaction); ok && !m.Implies(m.Path, t.tx.Closed) {
				return t
			}
		}
	}
	return nil
}

// begin starts a transaction on handle, or a savepoint if that is in one already.
func (l *Library) begin(c *flow.Call, handle *flow.Value, t types.Type) *transaction {
	begun := &transaction{err: flow.NilValue}
	if outer := l.transactionFor(c, handle, false); outer != nil {
		begun.tx, begun.savepoint, begun.abortedBefore = outer.tx, true, outer.tx.Aborted
	} else {
		begun.tx = c.Begin(l.isolation(c))
		notePool(c.Machine, handle)
	}
	begun.value = c.Wrap(begun, t)
	return begun
}

func notePool(m *flow.Machine, handle *flow.Value) {
	if handle == nil {
		return
	}
	state := flow.State[handles](m)
	roots, _ := m.Chain(handle)
	for _, root := range roots {
		state.pools = append(state.pools, root.Value)
	}
}

// beginOn starts a transaction that later statements on the same connection or session are part of.
func (l *Library) beginOn(c *flow.Call, handle *flow.Value) *transaction {
	begun := l.begin(c, handle, nil)
	if roots, _ := c.Chain(handle); len(roots) > 0 && !begun.savepoint {
		openOn(c.Machine)[roots[0].ID] = begun
	}
	return begun
}

func (l *Library) transactionFor(c *flow.Call, handle *flow.Value, locking bool) *transaction {
	if t := l.guardedTransaction(c, handle); t != nil {
		return t
	}
	return l.transactionOf(c.Machine, handle, locking)
}

func (l *Library) commit(m *flow.Machine, t *transaction) *flow.Value {
	if t == nil || t.savepoint {
		return m.Unknown(types.Universe.Lookup("error").Type(), 0)
	}
	return m.Choose(m.Commit(t.tx), l.fault(m, &flow.Event{}, broken, viaSQL), flow.NilValue)
}

func rollback(m *flow.Machine, t *transaction) {
	switch {
	case t == nil:
	case t.savepoint:
		t.tx.Aborted = m.If(m.Path, t.abortedBefore, t.tx.Aborted)
	default:
		m.Rollback(t.tx)
	}
}

// save sets a named savepoint in t.
func save(m *flow.Machine, t *transaction) {
	if t == nil {
		return
	}
	state := flow.State[handles](m)
	if state.saved == nil {
		state.saved = map[*flow.Tx]cond.Cond{}
	}
	state.saved[t.tx] = m.Or(state.saved[t.tx], m.And(m.Path, t.tx.Aborted.Not()))
}

// rollbackToSaved returns to a named savepoint, which revives t if an error has spoilt it since.
func rollbackToSaved(m *flow.Machine, t *transaction) {
	if t == nil {
		return
	}
	saved, inSight := flow.State[handles](m).saved[t.tx]
	if !inSight {
		saved = cond.True
	}
	t.tx.Aborted = m.And(t.tx.Aborted, m.And(m.Path, saved).Not())
}

// end commits where err is nil and rolls back elsewhere, and returns the error of the whole.
func (l *Library) end(m *flow.Machine, t *transaction, err *flow.Value) *flow.Value {
	if err == nil {
		err = flow.NilValue
	}
	worked, result := m.IsNil(m.Narrow(err)), err
	if !t.savepoint {
		m.Only(worked, func() { result = m.Choose(worked, l.commit(m, t), err) })
	}
	rollback(m, t)
	return result
}

// inTransaction is the meaning of a helper that runs its callback in a transaction on its receiver or first argument.
func (l *Library) inTransaction(c *flow.Call) *flow.Value {
	work, sig := Callback(c)
	if work == nil {
		return nil
	}
	t := l.begin(c, handleOf(c), nil)
	args := make([]*flow.Value, sig.Params().Len())
	for i := range args {
		if param := sig.Params().At(i).Type(); flow.IsContext(param) && c.Context() != nil {
			args[i] = c.Context()
		} else {
			args[i], t.value.Type = t.value, param
		}
	}
	return c.Return(l.end(c.Machine, t, c.ErrorOf(c.Apply(work, sig, args...), sig)))
}

func handleOf(c *flow.Call) *flow.Value {
	if c.Recv != nil {
		return c.Recv
	}
	return first(c.Spread())
}

// transactionRule covers the calls that start and end transactions, which most libraries name alike.
func transactionRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case Set("BeginFunc BeginTxFunc RunInTx RunInTransaction Transaction WithTx ExecuteTx").Has(name):
		return supports(l.inTransaction)
	case Set("Begin BeginTx Beginx BeginTxx MustBegin MustBeginTx").Has(name):
		return supports(func(c *flow.Call) *flow.Value {
			return c.Return(l.startError(c), l.begin(c, c.Recv, c.ResultType(0)).value)
		})
	case name == "Commit":
		return supports(func(c *flow.Call) *flow.Value {
			return c.Return(l.commit(c.Machine, l.transactionOf(c.Machine, c.Recv, false)))
		})
	case name == "Rollback" || name == "RollbackUnlessCommitted":
		return supports(func(c *flow.Call) *flow.Value {
			rollback(c.Machine, l.transactionOf(c.Machine, c.Recv, false))
			return c.Return(flow.NilValue)
		})
	}
	return nil
}

// startError is the error of getting a connection or starting a transaction.
func (l *Library) startError(c *flow.Call) *flow.Value {
	return c.Choose(c.MayFail(), l.fault(c.Machine, &flow.Event{}, broken, viaSQL), flow.NilValue)
}
