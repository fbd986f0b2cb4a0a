package libs

import (
	"go/constant"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// binding gives the placeholders of a piece of SQL their values.
type binding struct {
	*query
	args  []*flow.Value
	known int // how many of args are surely in their places
}

func (q *query) bind(args []*flow.Value) binding { return binding{q, args, len(args)} }

func (b binding) parameter(e *sqltext.Expr) *flow.Value {
	if e.Name == "" {
		if e.Index < b.known {
			return b.args[e.Index]
		}
		return b.Unknown(nil, 0)
	}
	found := b.Unknown(nil, 0)
	for _, arg := range b.args {
		inner := arg.Unboxed()
		if inner.Kind == flow.Result && inner.Name == "Named" && textOf(first(inner.Args)) == e.Name {
			return nth(inner.Args, 1)
		}
		if isMap(arg) {
			for _, entry := range b.Entries(arg) {
				if strings.EqualFold(textOf(entry.Key), e.Name) {
					return entry.Value
				}
			}
		} else if r := b.recordOf(arg); !b.isBlank(r) {
			for _, field := range r.Fields {
				if field.Column == strings.ToLower(e.Name) {
					return b.At(r.value, r.typ, field.Path)
				}
			}
		}
	}
	return found
}

func (b binding) value(e *sqltext.Expr) *flow.Value {
	switch e.Kind {
	case sqltext.Param:
		return b.parameter(e)
	case sqltext.String:
		if strings.Contains(e.Name, sqltext.Hole) {
			return b.Unknown(nil, 0)
		}
		return flow.String(e.Name)
	case sqltext.Number:
		kind := token.INT
		if strings.ContainsAny(e.Name, ".eE") {
			kind = token.FLOAT
		}
		return flow.Constant(constant.MakeFromLiteral(e.Name, kind, 0), nil)
	case sqltext.Boolean:
		return flow.Truth(cond.Of(e.Name == "true"))
	case sqltext.Null, sqltext.Default:
		return flow.NilValue
	case sqltext.Column:
		return flow.Term(flow.Symbol, e.Name)
	case sqltext.Func, sqltext.Operator:
		return b.computed(e)
	}
	return b.Unknown(nil, 0)
}

func (b binding) computed(e *sqltext.Expr) *flow.Value {
	switch {
	case Set("now clock_timestamp unixepoch unix_timestamp").Has(e.Name):
		return b.Fresh(flow.FromClock, nil)
	case Set("gen_random_uuid uuid_generate_v4 uuid uuidv7 random nextval").Has(e.Name):
		return b.Fresh(flow.FromRandom, nil)
	case Set("lower upper trim").Has(e.Name) && len(e.Args) == 1:
		return b.value(e.Args[0])
	}
	args := make([]*flow.Value, len(e.Args))
	for i, arg := range e.Args {
		args[i] = b.Content(b.value(arg))
	}
	return flow.Term(flow.Result, e.Name, args...)
}

// column returns the column that e is, perhaps with its case folded. One of another table has that table's name.
func (b binding) column(e *sqltext.Expr) (name string, folded bool) {
	if e.Kind == sqltext.Func && Set("lower upper").Has(e.Name) && len(e.Args) == 1 {
		name, _ = b.column(e.Args[0])
		return name, true
	}
	if e.Kind != sqltext.Column {
		return "", false
	}
	if e.Table != "" && slices.Contains(b.joined, e.Table) && e.Table != b.Table {
		return e.Table + "/" + e.Name, false
	}
	return e.Name, false
}

var mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (b binding) tests(conjuncts []*sqltext.Expr) {
	for _, e := range conjuncts {
		b.test(e)
	}
}

func (b binding) test(e *sqltext.Expr) {
	if e.Kind == sqltext.Operator && e.Name == "and" {
		b.tests(e.Args)
		return
	}
	if name, _ := b.column(e); name != "" {
		b.where(name, "=", flow.Truth(cond.True))
		return
	}
	if e.Kind == sqltext.Operator && len(e.Args) > 0 && b.comparison(e) {
		return
	}
	// Whatever else it says, it is about these columns.
	var operand *flow.Value
	e.Walk(func(e *sqltext.Expr) {
		b.Partial = b.Partial || e.Kind == sqltext.Unknown && len(e.Args) == 0
		if e.Kind == sqltext.Param && operand == nil {
			operand = b.parameter(e)
		}
	})
	e.Walk(func(e *sqltext.Expr) {
		if name, folded := b.column(e); name != "" && !folded {
			b.where(name, "?", operand)
		}
	})
}

var unaryTests = map[string]struct {
	op    string
	value *flow.Value
}{
	"is null": {"null", nil}, "is not null": {"notnull", nil},
	"not": {"=", flow.Truth(cond.False)}, "is false": {"=", flow.Truth(cond.False)}, "is not true": {"=", flow.Truth(cond.False)},
	"is true": {"=", flow.Truth(cond.True)},
}

func (b binding) comparison(e *sqltext.Expr) bool {
	op, operands := e.Name, e.Args[1:]
	name, folded := b.column(e.Args[0])
	if name == "" && len(operands) == 1 && mirrored[op] != "" {
		name, folded = b.column(operands[0])
		op, operands = mirrored[op], e.Args[:1]
	}
	unary, isUnary := unaryTests[op]
	switch {
	case name == "":
		return false
	case isUnary:
		b.where(name, unary.op, unary.value)
	case len(operands) == 0:
		return false
	case operands[0].Kind == sqltext.Subquery && b.pickedBy(operands[0].Query):
	case operands[0].Kind == sqltext.Column && operands[0].Table != e.Args[0].Table:
		// The two tables are joined here.
	case op == "in" || op == "not in":
		b.where(name, map[string]string{"in": "in", "not in": "<>"}[op], b.computed(&sqltext.Expr{Name: "elements", Args: operands}))
	case op == "ilike":
		b.where(name, "=", b.value(operands[0]))
		b.Tests[len(b.Tests)-1].Folded = true
	case op == "is not distinct from":
		b.where(name, "=", b.value(operands[0]))
	case mirrored[op] != "":
		b.where(name, op, b.value(operands[0]))
		b.Tests[len(b.Tests)-1].Folded = folded
	default:
		return false
	}
	return true
}

// pickedBy takes over the tests of a query on the same table, by which a write chooses its rows.
func (b binding) pickedBy(inner *sqltext.Statement) bool {
	if inner == nil || inner.Verb != sqltext.Select || inner.Table != b.Table {
		return false
	}
	before := len(b.Tests)
	b.tests(inner.Where)
	b.Limited = b.Limited || inner.Limited
	if inner.Lock != sqltext.ForUpdate && b.Verb != flow.Read {
		for i := range b.Tests[before:] {
			b.Tests[before+i].Stale = true
		}
	}
	return true
}

func (b binding) assignments(sets []sqltext.Assignment) {
	for _, set := range sets {
		b.assign(set.Column, set.Expr)
	}
}

func (b binding) assign(column string, e *sqltext.Expr) {
	if e.Kind == sqltext.Default {
		return
	}
	if delta, sign := relative(columnName(column), e); sign != 0 {
		b.set(column, b.value(delta), sign)
	} else {
		b.set(column, b.value(e), 0)
	}
}

// relative returns what e adds to or takes from the column's own value.
func relative(column string, e *sqltext.Expr) (delta *sqltext.Expr, sign int) {
	isOwn := func(e *sqltext.Expr) bool {
		if e.Kind == sqltext.Func && Set("coalesce ifnull").Has(e.Name) && len(e.Args) > 0 {
			e = e.Args[0]
		}
		return e.Kind == sqltext.Column && e.Name == column && e.Table != "excluded"
	}
	switch {
	case e.Kind == sqltext.Func && Set("greatest least").Has(e.Name):
		for _, arg := range e.Args {
			if delta, sign = relative(column, arg); sign != 0 {
				break
			}
		}
	case e.Kind != sqltext.Operator || len(e.Args) != 2 || e.Name != "+" && e.Name != "-":
	case isOwn(e.Args[0]):
		return e.Args[1], map[string]int{"+": +1, "-": -1}[e.Name]
	case isOwn(e.Args[1]) && e.Name == "+":
		return e.Args[0], +1
	default:
		return relative(column, e.Args[0])
	}
	return delta, sign
}

func (b binding) selects(outputs []sqltext.Output) {
	for _, o := range outputs {
		if o.Expr.Kind == sqltext.Star {
			return
		}
		out := output{column: o.Name, alias: o.Name}
		if name, _ := b.column(o.Expr); name != "" {
			out.column = name
		} else {
			b.classify(&out, o.Expr)
		}
		b.outputs = append(b.outputs, out)
	}
}

func (b binding) classify(out *output, e *sqltext.Expr) {
	switch e.Kind {
	case sqltext.Number, sqltext.Boolean, sqltext.String:
		out.column = constantColumn
		return
	case sqltext.Func:
		if e.Name == "coalesce" && len(e.Args) > 0 && e.Args[0].Kind == sqltext.Column {
			out.column = e.Args[0].Name
			return
		}
	}
	if out.column == "" {
		out.column = "#" + flow.Int(len(b.outputs)).Name
	}
	e.Walk(func(part *sqltext.Expr) {
		switch {
		case part.Kind != sqltext.Func:
		case part.Name == "sum" || part.Name == "total":
			out.kind, out.column, b.Sums = aggregateOutput, flow.SumColumn, true
		case part.Name == "count" && e.Kind == sqltext.Operator && Set("> <> >=").Has(e.Name):
			out.kind = existsOutput
		case part.Name == "count" && out.kind == plainOutput:
			out.kind = countOutput
		case Set("max min avg").Has(part.Name):
			out.kind = aggregateOutput
		}
	})
}

var verbs = map[sqltext.Verb]flow.Verb{sqltext.Select: flow.Read, sqltext.Insert: flow.Insert, sqltext.Update: flow.Update, sqltext.Delete: flow.Delete}

// take makes the query what a whole statement says.
func (b binding) take(s *sqltext.Statement) {
	if inner, exists := onlySubquery(s); inner != nil {
		b.take(inner)
		if exists {
			b.outputs = []output{{kind: existsOutput}}
		}
		return
	}
	b.Verb, b.Table, b.joined = verbs[s.Verb], s.Table, s.Joined
	b.tests(s.Where)
	b.assignments(s.Sets)
	b.selects(s.Outputs)
	b.clauses(s)
	if s.Verb != sqltext.Select {
		for _, with := range s.With {
			b.pickedBy(with)
		}
	}
	if s.Source != nil {
		b.guardedBy(s.Source.Where)
	}
}

// clauses takes over what follows a statement's conditions.
func (b binding) clauses(s *sqltext.Statement) {
	b.Limited, b.Partial = b.Limited || s.Limited, b.Partial || s.Incomplete
	b.Exclusive = b.Exclusive || s.Lock == sqltext.ForUpdate
	if s.Conflict == nil {
		return
	}
	b.Conflict, b.Target = flow.Overwrite, s.Conflict.Columns
	// An upsert whose update has a condition tells a loser by its row count, as one that does nothing does.
	if s.Conflict.DoNothing || len(s.Conflict.Where) > 0 {
		b.Conflict = flow.Ignore
	}
	sets := b.Sets
	b.Sets = nil
	b.assignments(s.Conflict.Sets)
	b.Merges, b.Sets = b.Sets, sets
}

// guardedBy notes INSERT … SELECT … WHERE NOT EXISTS.
func (b binding) guardedBy(conjuncts []*sqltext.Expr) {
	for _, e := range conjuncts {
		if e.Kind == sqltext.Operator && e.Name == "not" && len(e.Args) == 1 && e.Args[0].Kind == sqltext.Exists && e.Args[0].Query.Table == b.Table {
			b.tests(e.Args[0].Query.Where)
			b.IfAbsent = true
		}
	}
}

// onlySubquery returns the query behind SELECT EXISTS (…) and SELECT (…).
func onlySubquery(s *sqltext.Statement) (inner *sqltext.Statement, exists bool) {
	if s.Verb != sqltext.Select || s.Table != "" || len(s.Outputs) == 0 {
		return nil, false
	}
	s.Outputs[0].Expr.Walk(func(e *sqltext.Expr) {
		if e.Query != nil && inner == nil {
			inner, exists = e.Query, e.Kind == sqltext.Exists
		}
	})
	return inner, exists
}

// fragment parses a piece of SQL that a builder was given, and hands it to use.
func fragment[T any](q *query, text *flow.Value, parse func(string) (T, error), use func(T)) {
	spellings, exact := q.Spellings(text, sqltext.Hole)
	maybe := q.maybe
	for _, spelling := range spellings {
		q.maybe = maybe || !exact || len(spellings) > 1
		if parsed, err := parse(spelling.Text); err == nil {
			use(parsed)
		} else {
			q.Partial = true
		}
	}
	q.maybe = maybe
}

// whereText adds a condition such as "a = ? AND b > ?".
func (q *query) whereText(text *flow.Value, args []*flow.Value) {
	fragment(q, text, sqltext.ParseCondition, q.bind(args).tests)
}

// setText adds assignments such as "a = a + ?".
func (q *query) setText(text *flow.Value, args []*flow.Value) {
	fragment(q, text, sqltext.ParseAssignments, q.bind(args).assignments)
}

// selectText adds to the select list.
func (q *query) selectText(text *flow.Value, args []*flow.Value) {
	partial := q.Partial
	fragment(q, text, sqltext.ParseOutputs, q.bind(args).selects)
	q.Partial = partial
}

// setValue assigns v, which may be a builder's raw expression, such as Expr("a + ?", n).
func (q *query) setValue(column string, v *flow.Value) {
	if raw := q.Narrow(v).Unboxed(); raw.Kind == flow.Link && Set("Expr L Literal Raw Safe SafeQuery").Has(raw.Name) && len(raw.Args) > 1 {
		fragment(q, raw.Args[1], sqltext.ParseExpr, func(e *sqltext.Expr) { q.bind(raw.Args[2:]).assign(column, e) })
		return
	}
	q.set(column, v, 0)
}

// suffix adds what a builder puts after a statement: a lock, a limit, a conflict clause or RETURNING.
func (q *query) suffix(text *flow.Value, args []*flow.Value) {
	start := map[flow.Verb]string{flow.Read: "SELECT * FROM t ", flow.Insert: "INSERT INTO t (c) VALUES (1) "}[q.Verb]
	if start == "" {
		start = "DELETE FROM t "
	}
	partial := q.Partial
	fragment(q, q.Join(flow.String(start), text), sqltext.Parse, func(statements []*sqltext.Statement) {
		for _, s := range statements {
			q.bind(args).clauses(s)
			if s.Verb != sqltext.Select {
				q.bind(args).selects(s.Outputs)
			}
		}
	})
	q.Partial = partial
}

// sqlCall is SQL text on its way to a database.
type sqlCall struct {
	handle, text *flow.Value
	args         []*flow.Value
	known        int
	driver       driver
	style        orm.Style
}

// built is a builder's query in the place of the text that it would render.
type built struct {
	flow.Inert
	make func(*flow.Call) *query
}

// execute runs each statement that the text may be, and returns what finish makes of the last access in each.
func (l *Library) execute(c *flow.Call, s sqlCall, finish func(*query) *flow.Value) *flow.Value {
	text := c.Narrow(s.text).Unboxed()
	if text.Kind == flow.Choice && holdsBuilt(text) {
		return c.Cases(c.Alternatives(text), func(text *flow.Value) *flow.Value {
			s.text = text
			return l.execute(c, s, finish)
		})
	}
	if q := builtQuery(c, text); q != nil {
		q.handle, q.driver = s.handle, s.driver
		return finish(q.run(c))
	}
	spellings, exact := c.Spellings(text, sqltext.Hole)
	options := make([]flow.Alternative, len(spellings))
	for i, spelling := range spellings {
		options[i] = flow.Alternative{Value: flow.String(spelling.Text), Path: spelling.Path}
	}
	return c.Cases(options, func(text *flow.Value) *flow.Value { return finish(l.executeText(c, s, text.Name, exact)) })
}

func holdsBuilt(v *flow.Value) bool {
	holds := false
	v.Walk(func(v *flow.Value) bool {
		_, is := v.Object.(*built)
		holds = holds || is
		return v.Kind == flow.Choice
	})
	return holds
}

func builtQuery(c *flow.Call, text *flow.Value) *query {
	pieces := []*flow.Value{text}
	if text.Kind == flow.Concat {
		pieces = text.Args
	}
	b, ok := pieces[0].Object.(*built)
	if !ok {
		return nil
	}
	q := b.make(c)
	if len(pieces) > 1 {
		q.suffix(c.Join(pieces[1:]...), nil)
	}
	return q
}

var readsOnly = regexp.MustCompile(`(?is)^[\s(]*(--[^\n]*\n\s*)*(select|show|explain|pragma|set|create|alter|drop|analyze|vacuum)\b`)

func (l *Library) executeText(c *flow.Call, s sqlCall, text string, exact bool) *query {
	start := func() binding {
		q := l.newQuery(c.Machine, flow.Read, s.handle, s.driver, s.style)
		q.Partial = !exact
		return binding{q, s.args, s.known}
	}
	statements, err := sqltext.Parse(text)
	switch {
	case strings.Trim(text, sqltext.Hole+" \t\n") == "" || err != nil && strings.Contains(text, sqltext.Hole):
		return start().giveUp("the SQL is built at run time", readsOnly.MatchString(text))
	case err != nil:
		return start().giveUp("the SQL is not understood: "+err.Error(), readsOnly.MatchString(text))
	}
	last := start()
	last.constant = c.Unknown(nil, flow.FromState)
	for _, statement := range statements {
		var written *query
		for _, with := range statement.With {
			if verbs[with.Verb] > flow.Read {
				b := start()
				b.take(with)
				written = b.run(c)
			}
		}
		last = start()
		if written != nil && statement.Verb == sqltext.Select {
			last.query = written
			last.outputs = nil
			last.selects(statement.Outputs)
		} else if !last.routine(text, statement) && !last.control(c, statement) {
			last.take(statement)
			last.run(c)
		}
	}
	return last.query
}

// control carries out a statement that reads and writes no table, and reports whether s is one.
func (b binding) control(c *flow.Call, s *sqltext.Statement) bool {
	if inner, _ := onlySubquery(s); inner != nil || verbs[s.Verb] != 0 && (s.Table != "" || s.Verb != sqltext.Select || s.Incomplete) {
		return false
	}
	b.constant, b.Failed = b.tablelessValue(s), b.MayFail()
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
