package libs

import (
	"cmp"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/schema"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// control carries out a statement that reads and writes no table, and reports whether s is one.
func (b binding) control(c *flow.Call, s *sqltext.Statement) bool {
	if hasRows(s) {
		return false
	}
	b.constant, b.Failed = b.tablelessValue(s), b.MayFail()
	t := b.library.transactionFor(c, b.handle, false)
	switch s.Verb {
	case sqltext.Begin:
		b.library.setIsolation(b.library.beginOn(c, b.handle).tx, s.Isolation)
	case sqltext.Commit:
		b.library.commit(b.Machine, t)
	case sqltext.Rollback:
		rollback(b.Machine, t)
	case sqltext.Savepoint:
		save(b.Machine, t)
	case sqltext.RollbackToSavepoint:
		rollbackToSaved(b.Machine, t)
	case sqltext.SetTransaction:
		if t != nil {
			b.library.setIsolation(t.tx, s.Isolation)
		}
	case sqltext.LockTable:
		b.lock(c, flow.Event{Name: flow.TableLock, Key: flow.String(s.Table), Exclusive: s.Lock == sqltext.ForUpdate}, b.library.schema.Dialect() != schema.MySQL)
	case sqltext.Select:
		for _, o := range s.Outputs {
			o.Expr.Walk(func(e *sqltext.Expr) { b.lockFunction(c, e) })
		}
	}
	return true
}

func hasRows(s *sqltext.Statement) bool {
	if s.Verb != sqltext.Select {
		return verbs[s.Verb] != 0
	}
	inner, _ := onlySubquery(s)
	return inner != nil || s.Table != "" || s.Incomplete
}

// lockFunction carries out e if it calls one of PostgreSQL's advisory locks or MySQL's named ones.
func (b binding) lockFunction(c *flow.Call, e *sqltext.Expr) {
	says := func(word string) bool { return strings.Contains(e.Name, word) }
	keys := e.Args
	switch {
	case e.Kind != sqltext.Func:
		return
	case e.Name == "get_lock" || e.Name == "release_lock":
		keys = keys[:min(1, len(keys))] // the rest is a time-out
	case !says("advisory"):
		return
	}
	lock := flow.Event{Name: "an advisory lock", Key: b.computed(&sqltext.Expr{Name: "lock", Args: keys}), Exclusive: !says("shared")}
	if says("unlock") || says("release") {
		lock.Verb = flow.Unlock
	}
	switch {
	case !b.lock(c, lock, says("xact")):
	case says("try"):
		b.Missed = b.Maybe(&b.Event)
		b.constant = flow.Truth(b.Missed.Not())
	case says("get"):
		b.Missed = b.Maybe(&b.Event)
		b.constant = b.Affected(&b.Event)
	}
}

// lock makes the query the lock e, and reports whether that outlasts its statement.
func (b binding) lock(c *flow.Call, e flow.Event, untilCommit bool) bool {
	e.Verb, e.Store = cmp.Or(e.Verb, flow.Lock), flow.Database
	if untilCommit {
		t := b.library.transactionFor(c, b.handle, true)
		if t == nil {
			return false
		}
		e.Tx = t.tx
	}
	b.Event = e
	b.Attempt(&b.Event)
	return true
}
