package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// control carries out a statement that reads and writes no table, and reports whether s is one.
func (b binding) control(c *flow.Call, s *sqltext.Statement) bool {
	if inner, _ := onlySubquery(s); inner != nil || verbs[s.Verb] != 0 && (s.Table != "" || s.Verb != sqltext.Select || s.Incomplete) {
		return false
	}
	b.constant, b.Failed = b.Unknown(nil, flow.FromState), b.MayFail()
	t := b.library.transactionFor(c, b.handle, false)
	switch s.Verb {
	case sqltext.Begin:
		b.library.beginOn(c, b.handle).tx.Isolation = isolationNamed(s.Isolation)
	case sqltext.Commit:
		b.library.commit(b.Machine, t)
	case sqltext.Rollback:
		rollback(b.Machine, t)
	case sqltext.SetTransaction:
		if t != nil {
			t.tx.Isolation = max(t.tx.Isolation, isolationNamed(s.Isolation))
		}
	case sqltext.LockTable:
		b.advisoryLock(c, "xact", flow.String(s.Table))
	case sqltext.Select:
		for _, o := range s.Outputs {
			o.Expr.Walk(func(e *sqltext.Expr) {
				if e.Kind == sqltext.Func && (strings.Contains(e.Name, "advisory") || Set("get_lock release_lock").Has(e.Name)) {
					b.advisoryLock(c, e.Name, b.computed(&sqltext.Expr{Name: "lock", Args: e.Args[:min(len(e.Args), 1+strings.Count(e.Name, "advisory"))]}))
				}
			})
		}
	}
	return true
}

func (b binding) advisoryLock(c *flow.Call, function string, key *flow.Value) {
	e := &b.Event
	*e = flow.Event{Verb: flow.Lock, Store: flow.Database, Name: "an advisory lock", Key: key, Exclusive: !strings.Contains(function, "shared")}
	if strings.Contains(function, "unlock") || function == "release_lock" {
		e.Verb = flow.Unlock
	}
	if strings.Contains(function, "xact") {
		t := b.library.transactionFor(c, b.handle, true)
		if t == nil {
			return // it ends with its statement
		}
		e.Tx = t.tx
	}
	if !strings.Contains(function, "try") && function != "get_lock" {
		b.Attempt(e)
		return
	}
	b.Access(e)
	b.constant = flow.Truth(e.Missed.Not())
	if function == "get_lock" {
		b.constant = b.Affected(e)
	}
}
