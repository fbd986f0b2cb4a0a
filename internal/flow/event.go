package flow

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/schema"
)

// Verb is what an event does.
type Verb uint8

// The verbs.
const (
	Read Verb = iota + 1
	Insert
	Update
	Delete
	Send       // an outbound call that changes something
	Ask        // an outbound call that only asks
	Next       // middleware calls the handler that it wraps
	Lock       // Key is locked
	Unlock     // Key is released
	Respond    // the request is answered with the status Key
	Receive    // a message arrives
	Requeue    // a message is handed back, to come again
	Guard      // the runtime guard, or one that the policy vouches for, begins
	Unresolved // a call cannot be followed
	Made       // randomness or the time is taken; such an event is in no trace
)

// Store is where an access goes.
type Store uint8

// The stores.
const (
	Database Store = iota + 1 // SQL, or MongoDB
	Redis
	Memory
)

// Conflict is what an insert does when its key is taken.
type Conflict uint8

// The ways to meet a conflict.
const (
	Refuse    Conflict = iota // with an error
	Ignore                    // nothing is written, and the row count says so
	Overwrite                 // the row is replaced or updated
)

// Channel is the kind of an outbound call.
type Channel uint8

// The kinds of outbound call.
const (
	Request Channel = iota // HTTP or an RPC
	Payment
	Message
	Mail
)

// Place is a point in a run.
type Place struct {
	Frame *Frame
	Site  ssa.Instruction
	Loop  *Loop
}

// Test is one condition that an access puts on its rows.
type Test struct {
	Column string
	Op     string // = <> < <= > >= in null notnull; "?" for anything else about the column
	Value  *Value // nil where there is none
	Folded bool   // letter case is ignored
	Maybe  bool   // only some paths add it
	Stale  bool   // a subquery that locks nothing makes it, so the write does not repeat it
}

// Assignment is a value that a write gives a column.
type Assignment struct {
	Column string
	Value  *Value
	// Sign is +1 or -1 when Value is added to or taken from what the column holds.
	Sign  int
	Maybe bool
}

// Event is one access, in the same words for every library.
type Event struct {
	Place
	Verb Verb
	Seq  int // its index in the trace: of two events on one path, the earlier has the lower
	// Path is where it is reached, Failed where the store or the network fails it, and Missed where it finds no
	// row, changes none, or meets a duplicate. Failed overrides Missed.
	Path, Failed, Missed cond.Cond

	Store  Store
	Table  string // or the pattern of a key, or the name of a map
	Schema *schema.Table
	Tx     *Tx
	Tests  []Test
	Sets   []Assignment
	// Partial says that it may have tests or columns beyond those listed.
	Partial  bool
	Conflict Conflict
	// Target names the columns whose conflict Conflict is about; none means any key.
	Target []string
	// Merges is what an upsert does to the row that it finds.
	Merges   []Assignment
	WholeRow bool // a save of every column of a struct
	Many     bool // it yields a list
	Limited  bool
	Sums     bool // it yields a sum over its rows
	// Exclusive says that a read locks its rows for update, or that a lock keeps out every other holder.
	Exclusive bool
	// IfAbsent says that one statement looks a row up and inserts it, which is not atomic.
	IfAbsent bool
	Lifetime *Value // how long a key is kept, if not for ever

	Channel Channel
	Name    string // what is called, or why it cannot be followed
	// Key is a lock's name, a call's idempotency key, a guard's key or a response's status.
	Key     *Value
	Payload *Value // what an outbound call or a store's key carries
	// Listed and Harmless are the policy's word on it, and Trusted says that only the policy vouches for a guard.
	Listed, Harmless, Trusted bool
	// End is where the events end that a Guard covers.
	End int

	sources []*Value // of Key, and a nil, once they are known
}

// IsWrite reports whether it changes a store.
func (e *Event) IsWrite() bool { return e.Verb == Insert || e.Verb == Update || e.Verb == Delete }

// Assigned returns what the write gives the column, or nil.
func (e *Event) Assigned(column string) *Assignment {
	for i := range slices.Backward(e.Sets) {
		if e.Sets[i].Column == column {
			return &e.Sets[i]
		}
	}
	return nil
}

// Tested returns the first test of the column, or nil.
func (e *Event) Tested(column string) *Test {
	for i := range e.Tests {
		if e.Tests[i].Column == column {
			return &e.Tests[i]
		}
	}
	return nil
}

// Isolation is how far a transaction is kept from others.
type Isolation uint8

// The isolation levels.
const (
	ReadCommitted Isolation = iota
	RepeatableRead
	PerhapsSerializable // the level is chosen at run time, and that is one of the choices
	Serializable
)

// Tx is a transaction.
type Tx struct {
	Isolation Isolation
	// Begin and End enclose its events. End is -1 when its commit is not in sight.
	Begin, End int
	Committed  cond.Cond
	// Aborted is where an error has spoilt it, so that all else in it fails.
	Aborted cond.Cond
	// Closed is where it has been committed or rolled back.
	Closed cond.Cond
}

// Begin starts a transaction.
func (m *Machine) Begin(isolation Isolation) *Tx {
	return &Tx{Isolation: isolation, Begin: len(m.events), End: -1}
}

// Commit ends tx on the current path, and returns where that fails.
func (m *Machine) Commit(tx *Tx) cond.Cond {
	failed := m.MayFail()
	for _, spoilt := range []cond.Cond{tx.Aborted, tx.Closed} {
		if m.Meets(m.Path, spoilt) {
			failed = m.Or(failed, spoilt)
		}
	}
	tx.Committed = m.Or(tx.Committed, m.And(m.Path, failed.Not()))
	tx.End = len(m.events)
	m.Rollback(tx)
	return failed
}

// Rollback ends tx on the current path.
func (m *Machine) Rollback(tx *Tx) { tx.Closed = m.Or(tx.Closed, m.Path) }

// Emit adds e to the trace, here and on the current path.
func (m *Machine) Emit(e *Event) *Event {
	e.Place, e.Seq, e.Path = m.Here(), len(m.events), m.Path
	m.events = append(m.events, e)
	if e.Store != Memory && (e.Exclusive || e.Store == Redis && e.Conflict == Ignore) {
		m.locked = min(m.locked, e.Seq)
	}
	m.inserted = m.inserted || e.Verb == Insert && e.Store == Database
	return e
}

// Attempt emits e as something that can fail.
func (m *Machine) Attempt(e *Event) *Event {
	e.Failed = m.newVar(Atom{Relation: Failure, Event: e})
	if e.Tx != nil && m.Meets(m.Path, e.Tx.Aborted) {
		e.Failed = m.Or(e.Failed, e.Tx.Aborted)
	}
	return m.Emit(e)
}

// Access emits e as something that can fail, and can miss.
func (m *Machine) Access(e *Event) *Event {
	e.Missed = m.Maybe(e)
	return m.Attempt(e)
}

// Maybe returns a new variable for whether e misses.
func (m *Machine) Maybe(e *Event) cond.Cond { return m.newVar(Atom{Relation: Miss, Event: e}) }

// Hit returns where e neither fails nor misses.
func (m *Machine) Hit(e *Event) cond.Cond { return m.Or(e.Failed, e.Missed).Not() }

// Events returns the events so far.
func (m *Machine) Events() []*Event { return m.events }

// Fresh returns randomness or the time, made here.
func (m *Machine) Fresh(origin Origin, t types.Type) *Value {
	made := &Event{Verb: Made, Place: m.Here(), Seq: len(m.events), Path: m.Path}
	return &Value{Kind: Fresh, Origin: origin | fromPath, Type: t, ID: m.newID(), Event: made}
}

// Pos returns the position of the place, or of the nearest thing that has one.
func (p Place) Pos() token.Pos {
	if p.Site != nil && p.Site.Pos().IsValid() {
		return p.Site.Pos()
	}
	if p.Site != nil {
		for _, instr := range p.Site.Block().Instrs {
			if instr.Pos().IsValid() {
				return instr.Pos()
			}
		}
	}
	if p.Frame == nil {
		return token.NoPos
	}
	return p.Frame.Func.SSA.Pos()
}

// MayFail returns a new variable for whether something fails that is no event, such as the start of a transaction.
func (m *Machine) MayFail() cond.Cond { return m.newVar(Atom{Relation: Failure}) }

// UnknownTable stands for a table whose name is known only at run time. Two of those need not be one.
const UnknownTable = "*"

// TableLock is the name of the event that locks a whole table.
const TableLock = "a table lock"
