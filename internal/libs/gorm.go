package libs

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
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
	case Set("Expr AssignmentColumns Assignments").Has(name):
		return computes(link)
	case name == "G":
		return computes(startGeneric)
	case strings.HasSuffix(callee.Recv, "Interface"):
		return gormGenericRule(l, callee)
	case callee.Recv != "DB":
		return nil
	case name == "Transaction":
		return supports(l.inTransaction)
	case Set("Begin BeginTx Commit Rollback RollbackUnlessCommitted").Has(name):
		return supports(l.gormTransaction)
	case name == "Scopes":
		return computes(gormScopes)
	case name == "ScanRows":
		return computes(scanResult)
	case name == "RecordNotFound":
		return computes(func(c *flow.Call) *flow.Value {
			return isFault(notFound)(&flow.Call{Machine: c.Machine, Callee: c.Callee, Args: []*flow.Value{c.Member(c.Recv, c.Sig.Recv().Type(), "Error")}})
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
	flow.Inert
	err, affected *flow.Value
}

func (o *gormOutcome) Field(name string) *flow.Value {
	return map[string]*flow.Value{"Error": o.err, "RowsAffected": o.affected}[name]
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
		return gormDone(c, l.commit(c.Machine, transactionOf(c.Machine, c.Recv, false)), nil)
	}
	rollback(c.Machine, transactionOf(c.Machine, c.Recv, false))
	return gormDone(c, flow.NilValue, nil)
}

func gormScopes(c *flow.Call) *flow.Value {
	db := c.Recv
	if sig, ok := flow.Elem(c.ArgType(0)).Underlying().(*types.Signature); ok {
		for _, scope := range c.Spread() {
			if scope.Fn == nil {
				db = flow.Then(db, "Not")
			} else {
				db = c.Apply(scope, sig, db)
			}
		}
	}
	return db
}

// gormQuery is a chain of GORM's calls.
type gormQuery struct {
	*query
	model   *record
	choice  columnChoice
	selects [][]*flow.Value
	attrs   []*flow.Value
	raw     []*flow.Value
	v1      bool
}

func (l *Library) gormQueryOf(c *flow.Call, db *flow.Value, verb flow.Verb) *gormQuery {
	g := &gormQuery{query: l.newQuery(c.Machine, verb, db, viaGORM, orm.GORM), v1: c.Callee.Pkg == gormV1}
	_, steps := c.Chain(db)
	// The model comes first, since a bare key is tested against its primary key.
	for _, step := range steps {
		if step.Name == "Model" {
			g.model = g.recordOf(first(step.Args))
		}
	}
	for _, step := range steps {
		g.maybe = !step.Always
		g.step(step.Name, step.Args)
	}
	g.maybe = false
	return g
}

func (g *gormQuery) step(name string, args []*flow.Value) {
	switch name {
	case "Table":
		g.Table = ""
		g.from(textOf(first(args)))
	case "Where":
		g.condition(args)
	case "Or", "Not":
		g.Partial = true
	case "Limit":
		g.Limited = true
	case "Select":
		g.selects = append(g.selects, args)
		g.choice.only = g.names(args)
	case "Omit":
		g.choice.except = g.names(args)
	case "Attrs", "Assign":
		g.attrs = append(g.attrs, args...)
	case "Raw":
		g.raw = args
	case "Set":
		// Only version 1 heeds these settings.
		if g.v1 && Set("gorm:query_option gorm:insert_option").Has(textOf(first(args))) {
			g.suffix(nth(args, 1), nil)
		}
	case "Clauses":
		for _, clause := range args {
			g.clause(clause)
		}
	}
}

func (g *gormQuery) clause(v *flow.Value) {
	member := func(name string) *flow.Value {
		if found := g.Member(v, v.Type, name); found != nil {
			return found
		}
		return flow.NilValue
	}
	switch typeNameOf(v) {
	case "Locking":
		g.Exclusive = !strings.Contains(strings.ToUpper(textOf(member("Strength"))), "SHARE")
	case "Insert":
		if strings.Contains(strings.ToUpper(textOf(member("Modifier"))), "IGNORE") {
			g.Conflict = flow.Ignore
		}
	case "OnConflict":
		g.Conflict = flow.Overwrite
		if member("DoNothing").When == cond.True {
			g.Conflict = flow.Ignore
		}
		for _, column := range g.Elements(member("Columns")) {
			if column.Value.Kind == flow.Struct {
				g.Target = append(g.Target, columnName(textOf(g.Member(column.Value, column.Value.Type, "Name"))))
			}
		}
		if updates := member("DoUpdates"); updates.Kind == flow.Link && updates.Name == "Assignments" {
			sets := g.Sets
			g.Sets = nil
			g.entries(updates.Args[1], g.setValue)
			g.Merges, g.Sets = g.Sets, sets
		}
	}
}

var bareColumn = regexp.MustCompile("^[\\w.`\"]+$")

// condition adds what Where or a finisher was given: text, a struct, a map or a primary key.
func (g *gormQuery) condition(args []*flow.Value) {
	if len(args) == 0 {
		return
	}
	v := args[0]
	inner := g.Narrow(v.Unboxed())
	text, isText := inner.Text()
	switch r := g.recordOf(v); {
	case isMap(v):
		g.entries(v, func(column string, value *flow.Value) { g.where(column, "=", value) })
	case inner.Kind == flow.Link || typeNameOf(v) == "DB" || v.Kind == flow.Boxed && strings.Contains(v.Type.String(), "gorm/clause."):
		g.Partial = true
	case r != nil:
		g.whereLike(r)
	case isText && len(args) == 2 && bareColumn.MatchString(text):
		g.where(text, "=", args[1])
	case isText || len(args) > 1 || inner.Kind == flow.Concat:
		g.whereText(inner, args[1:])
	default:
		g.where(g.model.primaryColumn(), "=", v)
	}
}

// on settles the table, from the model or else from what the finisher was given.
func (g *gormQuery) on(value *flow.Value) *record {
	r := g.recordOf(value)
	if g.model == nil {
		g.model = r
	}
	if g.model != nil {
		g.from(g.model.Table)
	}
	return r
}

func (l *Library) gormFinish(c *flow.Call) *flow.Value {
	args := c.Spread()
	if c.Name() == "Count" && args[0].Kind != flow.Boxed {
		args[0] = flow.Box(c.ArgType(0), args[0])
	}
	q, err := l.gormRun(c, c.Recv, c.Name(), args)
	switch c.Name() {
	case "Row", "Rows":
		return c.Return(err, q.result(c.ResultType(0), c.Name() == "Rows"))
	}
	return gormDone(c, err, q.affected())
}

// gormRun carries out a finisher, and returns its access and its error.
func (l *Library) gormRun(c *flow.Call, db *flow.Value, name string, args []*flow.Value) (q *query, err *flow.Value) {
	switch name {
	case "Exec":
		return l.gormRaw(c, db, args, (*query).err)
	case "Create", "CreateInBatches":
		q = l.gormQueryOf(c, db, flow.Insert).create(c, first(args))
	case "Save":
		return l.gormSave(c, db, first(args))
	case "Update", "UpdateColumn", "Updates", "UpdateColumns":
		q = l.gormQueryOf(c, db, flow.Update).update(c, args)
	case "Delete":
		g := l.gormQueryOf(c, db, flow.Delete)
		g.wherePrimary(g.on(first(args)))
		g.condition(args[min(1, len(args)):])
		q = g.run(c)
	case "FirstOrCreate":
		return l.gormFirstOrCreate(c, db, args)
	default:
		return l.gormRead(c, db, name, args)
	}
	return q, q.err()
}

func (l *Library) gormRaw(c *flow.Call, db *flow.Value, raw []*flow.Value, finish func(*query) *flow.Value) (last *query, err *flow.Value) {
	s := sqlCall{handle: db, text: first(raw), args: raw[1:], known: len(raw) - 1, driver: viaGORM, style: orm.GORM}
	err = l.execute(c, s, func(q *query) *flow.Value {
		last = q
		return finish(q)
	})
	if last == nil {
		last = l.newQuery(c.Machine, flow.Read, db, viaGORM, orm.GORM)
	}
	return last, err
}

func (l *Library) gormRead(c *flow.Call, db *flow.Value, name string, args []*flow.Value) (*query, *flow.Value) {
	g := l.gormQueryOf(c, db, flow.Read)
	dest, single := first(args), Set("First Take Last").Has(name)
	if name == "Pluck" {
		g.selects, dest = [][]*flow.Value{args[:1]}, nth(args, 1)
	}
	finish := func(q *query) *flow.Value {
		if list := q.into(dest); single || g.v1 && !list && Set("Find Scan").Has(name) {
			return q.rowErr()
		}
		return q.err()
	}
	if g.raw != nil {
		return l.gormRaw(c, db, g.raw, finish)
	}
	r := g.on(dest)
	if single || Set("Find FirstOrInit").Has(name) {
		g.condition(args[1:])
		if len(g.Tests) == 0 {
			g.wherePrimary(r)
		}
	}
	for _, selected := range g.selects {
		for _, text := range g.flatten(selected) {
			if _, ok := text.Text(); ok {
				g.selectText(text, nil)
			}
		}
	}
	if name == "Count" {
		g.outputs = []output{{kind: countOutput}}
	}
	g.Limited = g.Limited || single || name == "FindInBatches"
	return g.query, finish(g.run(c))
}

func (g *gormQuery) create(c *flow.Call, value *flow.Value) *query {
	r := g.on(value)
	g.Tests = nil
	if isMap(value) {
		g.entries(value, g.setValue)
	}
	g.setFrom(r, g.choice)
	g.run(c).fillKey(r)
	return g.query
}

func (g *gormQuery) update(c *flow.Call, args []*flow.Value) *query {
	value := first(args)
	var r *record
	if len(args) == 1 {
		r = g.on(value)
	}
	g.on(nil)
	g.wherePrimary(g.model)
	switch {
	case len(args) > 1:
		g.setValue(textOf(value), args[1])
	case isMap(value):
		g.entries(value, g.setValue)
	default:
		g.choice.skipZero = true
		g.setFrom(r, g.choice)
	}
	// GORM takes a field's name for its column's.
	for i, set := range g.Sets {
		if g.model != nil {
			if at := slices.IndexFunc(g.model.Fields, func(f orm.Field) bool { return unspaced(f.Column) == set.Column }); at >= 0 {
				g.Sets[i].Column = g.model.Fields[at].Column
			}
		}
	}
	return g.run(c)
}

// gormSave inserts a record that has no key yet, and otherwise writes it whole.
func (l *Library) gormSave(c *flow.Call, db, value *flow.Value) (q *query, err *flow.Value) {
	g := l.gormQueryOf(c, db, flow.Update)
	r, isNew := g.on(value), cond.False
	g.fields(r, func(field orm.Field, v *flow.Value) {
		if field.Primary {
			isNew = c.Or(isNew, unset(c.Machine, v))
		}
	})
	q = g.query
	c.Only(isNew, func() {
		q = l.gormQueryOf(c, db, flow.Insert).create(c, value)
		err = q.err()
	})
	c.Only(isNew.Not(), func() {
		g.wherePrimary(r)
		g.setFrom(r, g.choice)
		q = g.run(c)
		err = c.Choose(isNew.Not(), q.err(), err)
	})
	if err == nil {
		err = flow.NilValue
	}
	return q, err
}

// unset returns where a record's key does not name a stored row: it is empty, or was only just made up.
func unset(m *flow.Machine, key *flow.Value) cond.Cond {
	return m.Where(key, func(v *flow.Value, _ func(*flow.Value) cond.Cond) cond.Cond {
		return cond.Of(v.IsZero() || v.Has(flow.FromRandom) && !v.Has(flow.FromRow))
	})
}

func (l *Library) gormFirstOrCreate(c *flow.Call, db *flow.Value, args []*flow.Value) (*query, *flow.Value) {
	read, err := l.gormRead(c, db, "FirstOrInit", args)
	if read.unread {
		return read, err
	}
	last := read
	c.Only(c.And(read.Missed, read.Failed.Not()), func() {
		g := l.gormQueryOf(c, db, flow.Insert)
		r := g.on(first(args))
		g.setFrom(r, columnChoice{skipZero: true})
		for _, attrs := range g.attrs {
			g.setFrom(g.recordOf(attrs), columnChoice{skipZero: true})
		}
		for _, test := range read.Tests {
			if test.Op == "=" {
				g.set(test.Column, test.Value, 0)
			}
		}
		g.Tests = nil
		last = g.run(c)
		last.into(first(args))
		err = c.Choose(c.Path, last.err(), err)
	})
	return last, err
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
	return &Rule{Reach: callgraph.Reads | callgraph.Acts, Meaning: func(c *flow.Call) *flow.Value {
		args := c.Spread()
		if Set("First Take Last Find Count").Has(c.Name()) {
			t := c.ResultType(0)
			dest := c.New(t, flow.ZeroOf(t))
			_, err := l.gormRead(c, c.Recv, c.Name(), []*flow.Value{flow.Box(types.NewPointer(t), dest)})
			return c.Return(err, c.Load(dest))
		}
		if len(args) > 0 && Set("Create CreateInBatches Updates").Has(c.Name()) {
			args = []*flow.Value{flow.Box(c.ArgType(1), args[0])}
		}
		q, err := l.gormRun(c, c.Recv, c.Name(), args)
		return c.Return(err, q.affected())
	}}
}
