package libs

import (
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/schema"
)

// query is an access to a database while it is put together, from SQL text or from a builder's calls.
type query struct {
	flow.Event
	*flow.Machine
	library *Library
	handle  *flow.Value
	driver  driver
	style   orm.Style
	outputs []output
	joined  []string
	maybe   bool // what is added now is added only on some paths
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
	kind   outputKind
	column string
	alias  string
}

func (l *Library) newQuery(m *flow.Machine, verb flow.Verb, handle *flow.Value, via driver, style orm.Style) *query {
	return &query{Event: flow.Event{Verb: verb, Store: flow.Database}, Machine: m, library: l, handle: handle, driver: via, style: style}
}

// columnName returns a column as a builder is given it, without its table, alias or quotes.
func columnName(name string) string {
	name = strings.ToLower(strings.Trim(name, " \t\n"))
	return strings.Trim(name[strings.LastIndexByte(name, '.')+1:], "\"`[]")
}

func (q *query) from(table string) {
	if fields := strings.Fields(table); len(fields) > 0 && q.Table == "" {
		q.Table = strings.NewReplacer(`"`, "", "`", "").Replace(strings.ToLower(fields[0]))
	}
}

func (q *query) where(column, op string, v *flow.Value) {
	if v != nil {
		v = q.Content(v).Unboxed()
		if null := map[string]string{"=": "null", "<>": "notnull"}[op]; v.Kind == flow.Nil && null != "" {
			op, v = null, nil
		} else if op == "=" && v.Kind == flow.Result && v.Name == "elements" {
			op = "in"
		}
	}
	q.Tests = append(q.Tests, flow.Test{Column: columnName(column), Op: op, Value: v, Maybe: q.maybe})
}

func (q *query) set(column string, v *flow.Value, sign int) {
	q.Sets = append(q.Sets, flow.Assignment{Column: columnName(column), Value: q.Content(v).Unboxed(), Sign: sign, Maybe: q.maybe})
}

// entries calls add for each constant key of the map v.
func (q *query) entries(v *flow.Value, add func(key string, value *flow.Value)) {
	maybe := q.maybe
	entries := q.Entries(v)
	q.Partial = q.Partial || q.Narrow(v.Unboxed()).Kind != flow.Map
	for _, entry := range entries {
		if key, ok := entry.Key.Text(); ok {
			q.maybe = maybe || !entry.Always
			add(key, q.Narrow(q.Under(entry.Path, entry.Value)))
		} else {
			q.Partial = true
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
	if e.Verb == flow.Insert && e.Schema != nil && len(e.Sets) > 0 && e.Sets[0].Column == "" {
		for i := range e.Sets[:min(len(e.Sets), len(e.Schema.Columns))] {
			e.Sets[i].Column = e.Schema.Columns[i].Name
		}
	}
	q.library.applyTablePolicy(e)
	q.Access(e)
	if e.Tx != nil && e.Verb == flow.Insert && e.Conflict == flow.Refuse && q.library.abortsOnError(e) {
		e.Tx.Aborted = q.Or(e.Tx.Aborted, q.And(q.Machine.Path, q.Hit(e).Not()))
	}
	return q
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
	q.Access(&q.Event)
	return q
}

// err returns the error of a statement whose caller takes any number of rows.
func (q *query) err() *flow.Value {
	if q.Verb == flow.Insert && q.Conflict == flow.Refuse && !q.IfAbsent {
		return q.library.failure(q.Machine, &q.Event, q.driver, duplicate)
	}
	return q.library.failure(q.Machine, &q.Event, q.driver, broken)
}

// rowErr returns the error of a statement whose caller demands a row.
func (q *query) rowErr() *flow.Value {
	if q.alwaysYields() || q.Verb == flow.Insert && q.Conflict == flow.Refuse && !q.IfAbsent {
		return q.err()
	}
	return q.library.failure(q.Machine, &q.Event, q.driver, notFound)
}

func (q *query) alwaysYields() bool {
	return q.constant != nil || q.Verb == flow.Insert && q.Conflict == flow.Overwrite ||
		len(q.outputs) > 0 && !slices.ContainsFunc(q.outputs, func(o output) bool { return o.kind == plainOutput })
}

// yields returns where the statement gives a row.
func (q *query) yields() cond.Cond {
	if q.alwaysYields() {
		return q.Failed.Not()
	}
	return q.Hit(&q.Event)
}

func (q *query) affected() *flow.Value {
	if q.Verb == flow.Insert && q.Conflict == flow.Overwrite {
		return flow.Int(1)
	}
	return q.Affected(&q.Event)
}

// output returns column i of the result, as a value of type t.
func (q *query) output(i int, t types.Type) *flow.Value {
	switch {
	case q.constant != nil:
		return q.constant
	case q.unread:
		return q.Unknown(t, flow.FromState)
	case i >= len(q.outputs):
		return q.ColumnOf(&q.Event, q.columnAt(i), t)
	}
	switch o := q.outputs[i]; o.kind {
	case countOutput:
		return q.Count(&q.Event)
	case existsOutput:
		return flow.Truth(q.Hit(&q.Event))
	default:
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
