package libs

import (
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/schema"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// query is an access to a database while it is put together, from SQL text or from a builder's calls.
type query struct {
	flow.Event
	*flow.Machine
	library   *Library
	handle    *flow.Value
	driver    driver
	style     orm.Style
	outputs   []output
	joined    []string
	relations []relation
	// ownLayout and ownPredicate are set for a library that has its own way to fill a struct, and conditions of its own.
	ownLayout    func(*types.Struct) flow.Layout
	ownPredicate func(call *flow.Value) (added bool)
	// either holds the conditions of which a row need meet only one.
	either [][]flow.Test
	// narrowed says that only the outputs are read, so that a struct's other fields are not the row's.
	narrowed bool
	maybe    bool // what is added now is added only on some paths
	// unread says that its text could not be read, so that nothing is known of what it yields.
	unread bool
	// constant is what a statement with no table yields, such as the answer of a try-lock.
	constant *flow.Value
}

type outputKind uint8

const (
	plainOutput outputKind = iota
	countOutput
	existsOutput
	aggregateOutput // a sum, say: there is one even when no row matches
)

type output struct {
	kind    outputKind
	column  string
	alias   string
	formula *sqltext.Expr // a sum or difference of the row's columns
}

func (l *Library) newQuery(m *flow.Machine, verb flow.Verb, handle *flow.Value, via driver, style orm.Style) *query {
	return &query{Event: flow.Event{Verb: verb, Store: flow.Database}, Machine: m, library: l, handle: handle, driver: via, style: style}
}

// columnName returns a column as a builder is given it, without its table, alias or quotes.
func columnName(name string) string {
	name = strings.ToLower(strings.Trim(name, " \t\n"))
	return strings.Trim(name[strings.LastIndexByte(name, '.')+1:], "\"`[]")
}

var unquoter = strings.NewReplacer(`"`, "", "`", "")

func (q *query) from(table string) {
	if fields := strings.Fields(table); len(fields) > 0 && q.Table == "" {
		q.Table = unquoter.Replace(strings.ToLower(fields[0]))
	}
}

var joinClause = regexp.MustCompile(`(?i)(?:^|\bjoin\s+)([\w.]+)(?:\s+(?:as\s+)?(\w+))?\s+(?:on|using)\b`)

// join notes the names by which a builder's JOIN goes, so that its columns are not taken for the table's own.
func (q *query) join(text *flow.Value) {
	for _, match := range joinClause.FindAllStringSubmatch(unquoter.Replace(strings.ToLower(flow.Template(text, "_"))), -1) {
		q.joined = append(q.joined, match[1:]...)
	}
}

func (q *query) set(column string, v *flow.Value, sign int) {
	q.Sets = append(q.Sets, flow.Assignment{Column: columnName(column), Value: q.stored(v), Sign: sign, Maybe: q.maybe})
}

// merging makes the assignments that add makes those of an upsert to the row that it finds.
func (q *query) merging(add func()) {
	sets := q.Sets
	q.Sets = q.Merges
	add()
	q.Merges, q.Sets = q.Sets, sets
}

// steps calls visit for each call in a builder's chain.
func (q *query) steps(chain *flow.Value, visit func(name string, args []*flow.Value)) {
	maybe := q.maybe
	roots, steps := q.Chain(chain)
	for _, root := range roots {
		if inner := passedThrough(root.Value); inner != nil {
			q.Partial = true
			q.steps(inner, visit)
		}
	}
	for _, step := range steps {
		q.maybe = maybe || !step.Always
		visit(step.Name, step.Args)
	}
	q.maybe = maybe
}

// passedThrough returns the builder that an unknown function, such as one that adds paging, took and returned as v; or nil.
func passedThrough(v *flow.Value) *flow.Value {
	if v.Kind != flow.Result || v.Callee == nil || v.Callee.Obj == nil || v.Type == nil {
		return nil
	}
	if params := v.Callee.Obj.Signature().Params(); v.Callee.Recv == "" && params.Len() > 0 && types.Identical(params.At(0).Type(), v.Type) {
		return first(v.Args)
	}
	return nil
}

// rest returns all but the first of the values.
func rest(values []*flow.Value) []*flow.Value { return values[min(1, len(values)):] }

// unknownColumn stands for one whose name is known only at run time, so that a look-up by it is not taken for a wider one.
const unknownColumn = "(unknown)"

// entries calls add for each key of the map v. A write leaves out those that are not constant.
func (q *query) entries(v *flow.Value, add func(key string, value *flow.Value)) {
	maybe := q.maybe
	entries := q.Entries(v)
	q.Partial = q.Partial || q.Narrow(v.Unboxed()).Kind != flow.Map
	for _, entry := range entries {
		key, known := entry.Key.Text()
		if !known {
			key, q.Partial = unknownColumn, true
		}
		if known || q.Verb == flow.Read {
			q.maybe = maybe || known && !entry.Always
			add(key, q.Narrow(q.Under(entry.Path, entry.Value)))
		}
	}
	q.maybe = maybe
}

// flatten returns the values, with the slices among them spread out.
func (q *query) flatten(values []*flow.Value) []*flow.Value {
	var flat []*flow.Value
	for _, v := range values {
		if !isSlice(v) {
			flat = append(flat, v)
			continue
		}
		for _, e := range q.Elements(v.Unboxed()) {
			flat = append(flat, e.Value)
		}
	}
	return flat
}

func isSlice(v *flow.Value) bool {
	if v.Kind == flow.Boxed {
		_, slice := v.Type.Underlying().(*types.Slice)
		return slice
	}
	return v.Kind == flow.List
}

func isMap(v *flow.Value) bool {
	if v.Kind == flow.Boxed {
		_, is := v.Type.Underlying().(*types.Map)
		return is
	}
	return v.Kind == flow.Map
}

// names returns the column names among the values.
func (q *query) names(values []*flow.Value) []string {
	var names []string
	for _, v := range q.flatten(values) {
		for name := range strings.SplitSeq(textOf(v), ",") {
			if name = columnName(name); name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

// run emits the access.
func (q *query) run(c *flow.Call) *query {
	e := &q.Event
	if e.Table == "" {
		return q.giveUp("the table is known only at run time", e.Verb == flow.Read)
	}
	if t := q.library.transactionFor(c, q.handle, e.Exclusive); t != nil {
		e.Tx = t.tx
	}
	e.Schema = q.library.schema.Table(q.callerDir(), e.Table)
	e.Table = strings.TrimPrefix(e.Table, "public.")
	if e.Schema != nil && e.Schema.Name == q.library.schema.Prefix()+e.Table {
		e.Table = e.Schema.Name
	}
	if e.Verb == flow.Insert && e.Schema != nil && len(e.Sets) > 0 && e.Sets[0].Column == "" {
		for i := range e.Sets[:min(len(e.Sets), len(e.Schema.Columns))] {
			e.Sets[i].Column = e.Schema.Columns[i].Name
		}
	}
	q.library.applyTablePolicy(e)
	q.access()
	if e.Tx != nil && e.Verb == flow.Insert && e.Conflict == flow.Refuse && q.library.abortsOnError(e) {
		e.Tx.Aborted = q.Or(e.Tx.Aborted, q.And(q.Machine.Path, q.Hit(e).Not()))
	}
	return q
}

// access emits the event. A look-up by one key or another is a look-up by each, and they all miss together.
func (q *query) access() {
	if q.Verb != flow.Read || q.either == nil {
		q.mention(slices.Concat(q.either...))
		q.Access(&q.Event)
		return
	}
	common := q.Tests
	q.Tests = slices.Concat(common, q.either[0])
	q.Access(&q.Event)
	for _, tests := range q.either[1:] {
		other := q.Event
		other.Tests = slices.Concat(common, tests)
		q.Emit(&other)
	}
}

func (l *Library) abortsOnError(e *flow.Event) bool {
	if e.Schema != nil && e.Schema.Dialect != "" {
		return e.Schema.Dialect == schema.PostgreSQL
	}
	return l.schema.Dialect() == schema.PostgreSQL
}

func (q *query) callerDir() string {
	return filepath.Dir(q.Graph.Program.Fset.PositionFor(q.Here().Pos(), false).Filename)
}

// giveUp records an access that cannot be read.
func (q *query) giveUp(reason string, onlyReads bool) *query {
	q.Event, q.unread = flow.Event{Verb: flow.Unresolved, Store: flow.Database, Name: reason, Harmless: onlyReads}, true
	if f := q.Here().Written().Frame; f != nil && !f.IsWritten() {
		q.Event.Store = 0 // generated code that nothing calls is no gap
	}
	q.Access(&q.Event)
	return q
}

// err returns the error of a statement whose caller takes any number of rows.
func (q *query) err() *flow.Value {
	if q.canBeRefused() {
		return q.library.failure(q.Machine, &q.Event, q.driver, duplicate)
	}
	return q.library.failure(q.Machine, &q.Event, q.driver, broken)
}

// rowErr returns the error of a statement whose caller demands a row.
func (q *query) rowErr() *flow.Value {
	if q.alwaysYields() || q.canBeRefused() {
		return q.err()
	}
	return q.library.failure(q.Machine, &q.Event, q.driver, notFound)
}

func (q *query) canBeRefused() bool {
	return q.Verb == flow.Insert && q.Conflict == flow.Refuse && !q.IfAbsent
}

func (q *query) overwrites() bool { return q.Verb == flow.Insert && q.Conflict == flow.Overwrite }

func (q *query) alwaysYields() bool {
	aggregates := slices.ContainsFunc(q.outputs, func(o output) bool { return o.kind != plainOutput }) &&
		every(q.outputs, func(o output) bool { return o.kind != plainOutput || o.column == constantColumn })
	// MongoDB has no insert that yields a row, but for an upsert.
	upserts := q.overwrites() || q.Verb == flow.Insert && q.driver == viaMongo
	return q.constant != nil || upserts || aggregates
}

// yields returns where the statement gives a row.
func (q *query) yields() cond.Cond {
	if q.alwaysYields() {
		return q.Failed.Not()
	}
	return q.Hit(&q.Event)
}

func (q *query) affected() *flow.Value {
	if q.overwrites() {
		return flow.Int(1)
	}
	return q.Affected(&q.Event)
}

// output returns column i of the result, as a value of type t.
func (q *query) output(i int, t types.Type) *flow.Value {
	switch {
	case q.constant != nil:
		return q.valid(q.constant, t)
	case q.unread:
		return q.Unknown(t, flow.FromState)
	case i >= len(q.outputs):
		return q.ColumnOf(&q.Event, q.columnAt(i), t)
	}
	switch o := q.outputs[i]; o.kind {
	case countOutput:
		return q.valid(q.Count(&q.Event), t)
	case existsOutput:
		return q.valid(flow.Truth(q.Hit(&q.Event)), t)
	default:
		if o.formula != nil {
			return q.valid(q.evaluate(o.formula, t), t)
		}
		column := q.ColumnOf(&q.Event, o.column, t)
		if o.column == constantColumn {
			return q.marker(column, t)
		}
		return column
	}
}

// constantColumn stands for the constant in SELECT 1.
const constantColumn = "(constant)"

func (q *query) marker(column *flow.Value, t types.Type) *flow.Value {
	if t != nil && types.Identical(t.Underlying(), types.Typ[types.Bool]) {
		return flow.Truth(cond.True)
	}
	column.NonZero = true
	return column
}

// columnAt names column i of SELECT *.
func (q *query) columnAt(i int) string {
	if len(q.outputs) == 0 && q.Schema != nil && i < len(q.Schema.Columns) {
		return q.Schema.Columns[i].Name
	}
	return "#" + flow.Int(i).Name
}
