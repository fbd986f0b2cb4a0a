package libs

import (
	"go/types"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

const gormV1 = "github.com/jinzhu/gorm"

func init() { register(gormRule, "gorm.io/gorm", gormV1) }

const (
	gormReads  Set = "First Take Last Find Scan Pluck Count Row Rows FindInBatches FirstOrInit"
	gormWrites Set = "Create CreateInBatches Save Update UpdateColumn Updates UpdateColumns Delete FirstOrCreate Exec"
)

func gormRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case name == "IsRecordNotFoundError":
		return computes(isFault(notFound))
	case callee.Recv == "" && Set("Expr AssignmentColumns Assignments And Or Not").Has(name):
		return computes(link)
	case name == "G":
		return computes(startGeneric)
	case strings.HasSuffix(callee.Recv, "Interface"):
		return gormGenericRule(l, callee)
	case callee.Local() == "Namer.TableName" || callee.Local() == "NamingStrategy.TableName":
		return computes(func(c *flow.Call) *flow.Value {
			if model := textOf(c.Arg(0)); model != "" {
				return flow.String(l.mapper.GORMTable(model))
			}
			return nil
		})
	case callee.Recv != "DB":
		return nil
	case name == "Transaction":
		return supports(l.inTransaction)
	case Set("Begin BeginTx Commit Rollback RollbackUnlessCommitted SavePoint RollbackTo").Has(name):
		return supports(l.gormTransaction)
	case name == "Connection":
		return supports(func(c *flow.Call) *flow.Value {
			work, sig := Callback(c)
			return c.Apply(work, sig, c.Recv)
		})
	case name == "Scopes":
		return computes(gormScopes)
	case name == "ScanRows":
		return computes(scanResult)
	case name == "RecordNotFound":
		return computes(func(c *flow.Call) *flow.Value {
			return hasFault(c, c.Member(c.Recv, c.Sig.Recv().Type(), "Error"), notFound)
		})
	case gormReads.Has(name):
		return reads(l.gormFinish)
	case gormWrites.Has(name):
		return acts(l.gormFinish)
	case ReturnsReceiver(callee):
		return computes(link)
	}
	return nil
}

// gormOutcome is the Error and RowsAffected of a finished call.
type gormOutcome struct {
	flow.Outcome
	err, affected *flow.Value
}

func (o *gormOutcome) Field(name string) *flow.Value {
	switch name {
	case "Error":
		return o.err
	case "RowsAffected":
		return o.affected
	}
	return nil
}

func gormDone(c *flow.Call, err, affected *flow.Value) *flow.Value {
	done := flow.Then(c.Recv, "", c.Unknown(nil, 0))
	done.Type, done.Object = c.ResultType(0), &gormOutcome{err: err, affected: affected}
	return done
}

func (l *Library) gormTransaction(c *flow.Call) *flow.Value {
	switch c.Name() {
	case "Begin", "BeginTx":
		t := l.begin(c, c.Recv, c.ResultType(0))
		t.err = l.startError(c)
		return t.value
	case "Commit":
		return gormDone(c, l.commit(c.Machine, l.transactionOf(c.Machine, c.Recv, false)), nil)
	case "SavePoint":
		save(c.Machine, l.transactionOf(c.Machine, c.Recv, false))
	case "RollbackTo":
		rollbackToSaved(c.Machine, l.transactionOf(c.Machine, c.Recv, false))
	default:
		rollback(c.Machine, l.transactionOf(c.Machine, c.Recv, false))
	}
	return gormDone(c, flow.NilValue, nil)
}

// The steps that stand for a scope whose function is not known, and for an upsert of every column.
const (
	unknownScope = "unknown scope"
	overwriting  = "overwriting"
)

func gormScopes(c *flow.Call) *flow.Value {
	db := c.Recv
	if sig, ok := flow.Elem(c.ArgType(0)).Underlying().(*types.Signature); ok {
		for _, scope := range c.Spread() {
			if scope.Fn == nil {
				db = flow.Then(db, unknownScope)
			} else {
				db = c.Apply(scope, sig, db)
			}
		}
	}
	return db
}

// startGeneric is gorm.G[T](db, clauses...).
func startGeneric(c *flow.Call) *flow.Value {
	named := callgraph.Named(c.ResultType(0))
	if named == nil || named.TypeArgs().Len() == 0 {
		return nil
	}
	operands := c.Spread()
	model := flow.Box(types.NewPointer(named.TypeArgs().At(0)), flow.NilValue)
	return flow.Then(flow.Then(operands[0], "Model", model), "Clauses", operands[1:]...)
}

func gormGenericRule(l *Library, callee *callgraph.Callee) *Rule {
	if !returnsError(callee) {
		return computes(link)
	}
	return readsOrActs(func(c *flow.Call) *flow.Value {
		if Set("First Take Last Find Count").Has(c.Name()) {
			return l.gormReturning(c, c.Recv)
		}
		args := c.Spread()
		if len(args) > 0 && Set("Create CreateInBatches Updates").Has(c.Name()) {
			args = []*flow.Value{flow.Box(c.ArgType(1), args[0])}
		}
		q, err := l.gormRun(c, c.Recv, c.Name(), args)
		return c.Return(err, q.affected())
	})
}

// gormReturning carries out a finisher that returns what it reads, and is given nothing to fill.
func (l *Library) gormReturning(c *flow.Call, db *flow.Value) *flow.Value {
	t := c.ResultType(0)
	held := t
	if flow.IsPointer(t) {
		held = flow.Elem(t)
	}
	dest := c.New(held, flow.ZeroOf(held))
	_, err := l.gormRun(c, db, c.Name(), []*flow.Value{flow.Box(types.NewPointer(held), dest)})
	if flow.IsPointer(t) {
		return c.Return(err, c.Choose(c.IsNil(err), dest, flow.NilValue))
	}
	return c.Return(err, c.Load(dest))
}

// tableNameRule gives a model's TableName, where that is worked out at run time, the name that the model itself has.
func tableNameRule(l *Library, callee *callgraph.Callee) *Rule {
	sig := callee.Obj.Signature()
	if !callee.Own || callee.Name != "TableName" || sig.Recv() == nil || types.IsInterface(sig.Recv().Type()) || sig.Params().Len() > 0 {
		return nil
	}
	return &Rule{Partial: true, Meaning: func(c *flow.Call) *flow.Value {
		name := c.Proceed()
		if model := l.mapper.Of(orm.GORM, sig.Recv().Type()); !name.IsConstant() && model != nil && model.Table != "" {
			return flow.String(model.Table)
		}
		return name
	}}
}
