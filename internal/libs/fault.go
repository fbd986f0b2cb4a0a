package libs

import (
	"go/types"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// driver is the library whose errors an access returns.
type driver uint8

const (
	viaSQL driver = iota // database/sql, with whatever driver
	viaPGX
	viaGoPG
	viaGORM
	viaEnt
	viaMongo
	viaRedis
	viaNetwork
	viaGuard
)

type faultKind uint8

const (
	broken faultKind = iota // some other error of the store
	notFound
	duplicate
	timeout
)

// fault is an access's error, in every form that code may look for.
type fault struct {
	flow.Outcome
	library *Library
	machine *flow.Machine
	kind    faultKind
	driver  driver
	event   *flow.Event
}

func (l *Library) fault(m *flow.Machine, e *flow.Event, kind faultKind, via driver) *flow.Value {
	if via == viaGoPG && kind == notFound && l.facts().goPGNoRows != nil {
		noRows := l.facts().goPGNoRows
		// This sentinel is a struct, which only its own value equals.
		err := flow.Box(noRows.Type(), flow.Sentinel(noRows.Pkg().Path()+"."+noRows.Name()))
		err.Origin = flow.FromFault
		return err
	}
	f := &fault{library: l, machine: m, kind: kind, driver: via, event: e}
	return m.NewFault(e, f.text(), f)
}

// failure returns the error of e: broken where it fails, onMiss where it misses, and otherwise nil.
func (l *Library) failure(m *flow.Machine, e *flow.Event, via driver, onMiss faultKind) *flow.Value {
	err := flow.NilValue
	if onMiss != broken && e.Missed != cond.False {
		err = m.Choose(e.Missed, l.fault(m, e, onMiss, via), err)
	}
	kind := broken
	if via == viaNetwork {
		kind = timeout
	}
	return m.Choose(e.Failed, l.fault(m, e, kind, via), err)
}

var notFoundTexts = map[driver]string{
	viaGORM: "record not found", viaEnt: "ent: not found", viaMongo: "mongo: no documents in result", viaRedis: "redis: nil",
}

func (f *fault) text() string {
	switch f.kind {
	case notFound:
		return notFoundTexts[f.driver] + " sql: no rows in result set"
	case duplicate:
		return f.library.violationText(f.event)
	case timeout:
		return "context deadline exceeded (Client.Timeout exceeded while awaiting headers): i/o timeout; DeadlineExceeded; timed out"
	}
	return "the store failed"
}

var notFoundSentinels = map[driver]Set{
	viaSQL: "ErrNoRows ErrNotFound", viaPGX: "ErrNoRows", viaGORM: "ErrRecordNotFound",
	viaMongo: "ErrNoDocuments", viaRedis: "Nil ErrNil ErrCacheMiss",
}

// Matches implements flow.Fault.
func (f *fault) Matches(sentinel string) bool {
	name := sentinel[strings.LastIndexByte(sentinel, '.')+1:]
	switch f.kind {
	case notFound:
		return notFoundSentinels[f.driver].Has(name) || f.driver == viaRedis && sentinel == "redis: nil"
	case duplicate:
		return name == "ErrDuplicatedKey" && f.driver == viaGORM && (f.library.facts().translatesErrors || !f.library.facts().opensGORM)
	case timeout:
		return Set("DeadlineExceeded ErrDeadlineExceeded").Has(name) && f.driver != viaGuard || name == "ErrUnknown" && f.driver == viaGuard
	}
	return false
}

// As implements flow.Fault.
func (f *fault) As(m *flow.Machine, t types.Type) *flow.Value {
	if iface, ok := t.Underlying().(*types.Interface); ok {
		for method := range iface.Methods() {
			if method.Name() != "Error" && !f.hasMethod(method.Name()) {
				return nil
			}
		}
	} else if !f.isOfType(t) {
		return nil
	}
	as := m.Wrap(f, t)
	as.Origin = flow.FromFault
	return as
}

func (f *fault) hasMethod(name string) bool {
	switch {
	case f.kind == timeout:
		return Set("Timeout Temporary Unwrap").Has(name)
	case f.kind == notFound:
		return false
	case f.driver == viaMongo:
		return strings.HasPrefix(name, "HasError") || name == "serverError" || name == "ErrorCodes"
	}
	return Set("SQLState Code Field IntegrityViolation").Has(name)
}

func (f *fault) isOfType(t types.Type) bool {
	pkg, name := callgraph.TypeName(t)
	switch pkg = Unversioned(pkg); {
	case f.kind == timeout:
		return f.driver == viaNetwork && (pkg == "net/url" && name == "Error" || pkg == "net" && name == "OpError")
	case f.driver == viaEnt && name == "NotFoundError":
		return f.kind == notFound && f.library.graph.IsGenerated(callgraph.Named(t).Obj().Pos())
	case f.driver == viaEnt && name == "ConstraintError":
		return f.kind == duplicate
	case f.kind == notFound || f.driver == viaRedis:
		return false
	case f.driver == viaMongo:
		return name == "WriteException" && strings.HasPrefix(pkg, "go.mongodb.org/")
	case strings.HasSuffix(pkg, "/pgconn") || pkg == "github.com/jackc/pgx":
		return name == "PgError" && (f.driver == viaPGX || !f.library.facts().opensOnly("postgres"))
	case pkg == "github.com/lib/pq":
		return name == "Error" && !f.comesFromPGX()
	}
	isDriver := Set("go-sqlite3 sqlite go-sqlite pgdriver go-mssqldb").Has(pkg[strings.LastIndexByte(pkg, '/')+1:])
	return f.driver != viaPGX && (name == "MySQLError" || name == "Error" && isDriver)
}

func (f *fault) comesFromPGX() bool {
	facts := f.library.facts()
	return f.driver == viaPGX || facts.opensOnly("pgx") ||
		f.driver == viaGORM && len(facts.drivers) == 0 && f.library.graph.Program.Imported["gorm.io/driver/postgres"]
}

const (
	uniqueViolation    = "23505"
	mysqlDuplicate     = 1062
	sqliteConstraint   = 19
	sqliteUnique       = 2067
	sqlitePrimaryKey   = 1555
	sqlServerDuplicate = 2627
	mongoDuplicateKey  = 11000
)

// pick returns what marks a duplicate, or else what marks no error in particular.
func (f *fault) pick(ifDuplicate *flow.Value) *flow.Value {
	if f.kind == duplicate {
		return ifDuplicate
	}
	if _, text := ifDuplicate.Text(); text {
		return flow.String("XX000")
	}
	return flow.Int(1)
}

// Field implements flow.Object.
func (f *fault) Field(name string) *flow.Value {
	switch name {
	case "Code":
		if f.library.graph.Program.Imported["github.com/mattn/go-sqlite3"] && f.driver != viaPGX && f.asksSQLite() {
			return f.pick(flow.Int(sqliteConstraint))
		}
		return f.pick(flow.String(uniqueViolation))
	case "Number":
		return f.pick(flow.Int(mysqlDuplicate))
	case "ExtendedCode":
		// A primary key has a code of its own.
		return f.machine.Either(f.pick(flow.Int(sqliteUnique)), f.pick(flow.Int(sqlitePrimaryKey)))
	case "Message", "Detail":
		return flow.ErrorText(f.machine.NewError(flow.String(f.text())))
	case "WriteErrors":
		return f.machine.NewList(f.machine.Wrap(&mongoWriteError{code: f.pick(flow.Int(mongoDuplicateKey))}, nil))
	case "Constraint", "ConstraintName":
		if f.kind != duplicate {
			return flow.String("")
		}
	}
	return nil
}

// asksSQLite reports whether the field that is being read belongs to SQLite's error, whose Code is a number.
func (f *fault) asksSQLite() bool {
	v, ok := f.machine.Here().Site.(interface{ Type() types.Type })
	if !ok {
		return false
	}
	_, name := callgraph.TypeName(v.Type())
	return name == "ErrNo"
}

type mongoWriteError struct {
	flow.Outcome
	code *flow.Value
}

func (e *mongoWriteError) Field(name string) *flow.Value {
	if name == "Code" {
		return e.code
	}
	return nil
}

// Method implements flow.Object.
func (f *fault) Method(c *flow.Call) *flow.Value {
	switch c.Name() {
	case "SQLState", "Field":
		return f.pick(flow.String(uniqueViolation))
	case "SQLErrorNumber":
		return f.pick(flow.Int(sqlServerDuplicate))
	case "Code":
		return f.Field("ExtendedCode")
	case "IntegrityViolation", "HasErrorCode":
		return flow.Truth(cond.Of(f.kind == duplicate))
	case "Timeout", "Temporary":
		return flow.Truth(cond.Of(f.kind == timeout))
	case "Error":
		return f.Field("Message")
	}
	return nil
}

// isFault returns the meaning of a library's predicate for one kind of fault.
func isFault(kind faultKind) flow.Meaning {
	return func(c *flow.Call) *flow.Value { return hasFault(c, c.Arg(0), kind) }
}

func hasFault(c *flow.Call, err *flow.Value, kind faultKind) *flow.Value {
	return flow.Truth(c.ErrorWhere(err, c.Name(), func(f flow.Fault) bool {
		known, ok := f.(*fault)
		return ok && known.kind == kind
	}))
}
