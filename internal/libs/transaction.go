package libs

import (
	"go/types"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/schema"
)

// transaction is any library's handle on an open transaction, or on a savepoint in one.
type transaction struct {
	flow.Inert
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

// handles is the run's record of the transactions that were not begun by a call which returns one.
type handles struct {
	flow.Inert
	open map[uint64]*transaction // by the ID of a connection, a session or a parameter
}

func openOn(m *flow.Machine) map[uint64]*transaction {
	state := flow.State[handles](m)
	if state.open == nil {
		state.open = map[uint64]*transaction{}
	}
	return state.open
}

// IsHandle implements flow.Library.
func (l *Library) IsHandle(t types.Type) bool {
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
func transactionOf(m *flow.Machine, handle *flow.Value, locking bool) *transaction {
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
		isParameter := v.Kind == flow.Symbol && v.Name != "" && !strings.Contains(v.Name, ".")
		if v.Kind != flow.Nil && v.Type != nil && isTransactionType(v.Type) || locking && isParameter {
			t := &transaction{tx: m.Begin(flow.ReadCommitted), value: v}
			openOn(m)[v.ID] = t
			return t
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
	}
	begun.value = c.Wrap(begun, t)
	return begun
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
	if t := guardedTransaction(c, handle); t != nil {
		return t
	}
	return transactionOf(c.Machine, handle, locking)
}

// isolation finds the level among the call's options.
func (l *Library) isolation(c *flow.Call) flow.Isolation {
	if l.schema.Dialect() == schema.SQLite {
		return flow.Serializable
	}
	level := flow.ReadCommitted
	for _, option := range c.Spread() {
		if option.Unboxed().Kind == flow.Func {
			continue
		}
		c.Content(option).Walk(func(v *flow.Value) bool {
			if v.Kind == flow.Const && v.Type != nil {
				if _, name := callgraph.TypeName(v.Type); name == "IsolationLevel" || name == "TxIsoLevel" {
					level = max(level, isolationNamed(v.Name))
				}
			}
			return true
		})
	}
	return level
}

// isolationNamed reads a level as SQL or pgx names it, or as database/sql numbers it.
func isolationNamed(name string) flow.Isolation {
	switch name {
	case "serializable", "6", "7":
		return flow.Serializable
	case "repeatable read", "4", "5":
		return flow.RepeatableRead
	}
	return flow.ReadCommitted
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
			return c.Return(l.commit(c.Machine, transactionOf(c.Machine, c.Recv, false)))
		})
	case name == "Rollback" || name == "RollbackUnlessCommitted":
		return supports(func(c *flow.Call) *flow.Value {
			rollback(c.Machine, transactionOf(c.Machine, c.Recv, false))
			return c.Return(flow.NilValue)
		})
	}
	return nil
}

// startError is the error of getting a connection or starting a transaction.
func (l *Library) startError(c *flow.Call) *flow.Value {
	return c.Choose(c.MayFail(), l.fault(c.Machine, &flow.Event{}, broken, viaSQL), flow.NilValue)
}
