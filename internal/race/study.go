// Package race asks of a trace what two copies of it can do to each other: which reads decide which writes, and
// what keeps the second copy out. The checks and the audit share these answers.
package race

import (
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/schema"
)

// Study is a trace, indexed for such questions.
type Study struct {
	*flow.Trace
	Effects []*flow.Event
	// Detached says that the run starts below a caller that was too large to follow, which may have begun a transaction.
	Detached bool
	dialect  schema.Dialect
	tests    map[*flow.Event]*rowTests
	reached  []cond.Cond // by event, plus one
}

// rowTests are the tests that the code makes on what one read gave.
type rowTests struct {
	first     cond.Var
	columns   map[cond.Var][]string
	tested    map[string]bool
	projector *cond.Rewriter
}

// New studies t. The dialect is the module's, for tables whose own is not known.
func New(t *flow.Trace, dialect schema.Dialect) *Study {
	s := &Study{Trace: t, dialect: dialect, reached: make([]cond.Cond, len(t.Events))}
	for _, e := range t.Events {
		if e.IsEffect() {
			s.Effects = append(s.Effects, e)
		}
	}
	return s
}

// testsOf returns nil if the code makes none.
func (s *Study) testsOf(read *flow.Event) *rowTests {
	if s.tests == nil {
		s.indexTests()
	}
	return s.tests[read]
}

func (s *Study) indexTests() {
	s.tests = map[*flow.Event]*rowTests{}
	atoms := s.Atoms()
	for i := range atoms {
		for _, operand := range []*flow.Value{atoms[i].Left, atoms[i].Right} {
			if operand == nil || atoms[i].Relation == flow.Arbitrary {
				continue
			}
			operand.Walk(func(v *flow.Value) bool {
				if v.Kind == flow.Column {
					s.noteTest(v.Event, v.Name, cond.Var(i))
				}
				return v.Has(flow.FromRow)
			})
		}
	}
}

func (s *Study) noteTest(read *flow.Event, column string, v cond.Var) {
	tests := s.tests[read]
	if tests == nil {
		tests = &rowTests{first: v, columns: map[cond.Var][]string{}, tested: map[string]bool{}}
		s.tests[read] = tests
	}
	if tests.tested[column] = true; !slices.Contains(tests.columns[v], column) {
		tests.columns[v] = append(tests.columns[v], column)
	}
}

// Reached returns where e is reached when nothing fails.
func (s *Study) Reached(e *flow.Event) cond.Cond {
	if s.reached[e.Seq] == 0 {
		s.reached[e.Seq] = s.Healthy(e.Path) + 1
	}
	return s.reached[e.Seq] - 1
}

// Found returns where e is reached and finds a row, when nothing fails.
func (s *Study) Found(e *flow.Event) cond.Cond { return s.And(s.Reached(e), e.Missed.Not()) }

// Together returns where all the events are reached when nothing fails.
func (s *Study) Together(events ...*flow.Event) cond.Cond {
	path := cond.True
	for _, e := range events {
		path = s.And(path, s.Reached(e))
	}
	return path
}

// OnlyIfMissed reports whether, on path, e must have found nothing.
func (s *Study) OnlyIfMissed(path cond.Cond, e *flow.Event) bool {
	return path != cond.False && s.Implies(path, e.Missed)
}

// OnlyIfFound reports whether, on path, e must have found or changed a row.
func (s *Study) OnlyIfFound(path cond.Cond, e *flow.Event) bool {
	return path != cond.False && e.Missed != cond.False && !s.Meets(path, e.Missed)
}

// Dialect returns the kind of database that e goes to.
func (s *Study) Dialect(e *flow.Event) schema.Dialect {
	if e.Schema != nil && e.Schema.Dialect != "" {
		return e.Schema.Dialect
	}
	return s.dialect
}

// SameTable reports whether the two accesses go to one table, or to one key of a store of keys.
func SameTable(a, b *flow.Event) bool {
	if a.Store != b.Store || a.Store == 0 || a.Verb > flow.Delete || b.Verb > flow.Delete {
		return false
	}
	if a.Schema != nil && b.Schema != nil {
		return a.Schema == b.Schema
	}
	if a.Store == flow.Database {
		return a.Table == b.Table && a.Table != flow.UnknownTable
	}
	return a.Table == b.Table && a.SharesKey(b) && !differInForm(a.Key, b.Key)
}

// differInForm reports whether two keys are texts that start differently, or only one of which is made up.
func differInForm(a, b *flow.Value) bool {
	if hasRandomPart(a) && !b.Has(flow.FromRandom) || hasRandomPart(b) && !a.Has(flow.FromRandom) {
		return true
	}
	x, _, _ := strings.Cut(flow.Template(a, "\x00"), "\x00")
	y, _, _ := strings.Cut(flow.Template(b, "\x00"), "\x00")
	return !strings.HasPrefix(x, y) && !strings.HasPrefix(y, x)
}

func hasRandomPart(key *flow.Value) bool {
	return IsRenewal(key) && (key.Kind != flow.Concat || slices.ContainsFunc(key.Args, IsRenewal))
}

func isKeyTest(test flow.Test) bool {
	return (test.Op == "=" || test.Op == "in") && flow.HasSource(test.Value)
}

// Keys returns the tests by which e picks its rows: those of equality with something that varies.
func Keys(e *flow.Event) []flow.Test {
	return slices.DeleteFunc(slices.Clone(e.Tests), func(test flow.Test) bool { return test.Maybe || !isKeyTest(test) })
}

const varying = flow.FromRequest | flow.FromRow | flow.FromResponse

// OwnKeys returns the keys that differ from one request to another, and not such as a tenant; or all, if there are no such.
func OwnKeys(e *flow.Event) []flow.Test { return own(Keys(e)) }

func own(keys []flow.Test) []flow.Test {
	isScope := func(t flow.Test) bool { return !t.Value.Has(varying) || scopeColumn.MatchString(t.Column) }
	if narrower := slices.DeleteFunc(slices.Clone(keys), isScope); len(narrower) > 0 {
		return narrower
	}
	return keys
}

// IsScope reports whether the column is one that every query of a service with many tenants carries.
func IsScope(column string) bool { return scopeColumn.MatchString(column) }

var scopeColumn = regexp.MustCompile(`^(tenant|environment|env|network|n)_?id$`)

// Columns returns the tests' columns, each once.
func Columns(tests []flow.Test) []string {
	var columns []string
	for _, test := range tests {
		if !slices.Contains(columns, test.Column) {
			columns = append(columns, test.Column)
		}
	}
	return columns
}

// KeyValues returns what picks e's row or entry.
func KeyValues(e *flow.Event) []*flow.Value {
	if e.Key != nil {
		return []*flow.Value{e.Key}
	}
	var values []*flow.Value
	for _, key := range OwnKeys(e) {
		values = append(values, key.Value)
	}
	return values
}

// IsPoll reports whether e looks for whatever rows are in some state, and not for one that it names.
func IsPoll(e *flow.Event) bool {
	if e.Store != flow.Database || e.Verb != flow.Read && e.Verb != flow.Update || e.Sums {
		return false
	}
	named := slices.ContainsFunc(Keys(e), func(t flow.Test) bool { return t.Value.Has(varying) })
	return !named && slices.ContainsFunc(e.Tests, IsStateTest)
}

// IsStateTest reports whether the test is of a status, a flag or a mark that is unset.
func IsStateTest(t flow.Test) bool {
	switch t.Op {
	case "null":
		return true
	case "=", "in", "<>":
		return ListsStates(t) || !flow.HasSource(t.Value)
	}
	return false
}

// ListsStates reports whether the test is that a column is one of several constants.
func ListsStates(t flow.Test) bool {
	return t.Op == "in" && len(t.Value.Args) > 0 && !slices.ContainsFunc(t.Value.Args, func(v *flow.Value) bool { return v == nil || !v.IsConstant() })
}

// ReadsFrom reports whether v comes from what e read.
func ReadsFrom(v *flow.Value, e *flow.Event) bool {
	found := false
	v.Walk(func(v *flow.Value) bool {
		found = found || v.Event == e && v.Kind != flow.Error
		return !found && v.Has(flow.FromRow)
	})
	return found
}

// SameRow reports whether later, a read or a write, picks a row that read found.
func SameRow(read, later *flow.Event) bool {
	if !SameTable(read, later) {
		return false
	}
	if read.Store != flow.Database {
		return true
	}
	keys := OwnKeys(later)
	if later.Verb == flow.Insert {
		keys = nil
		for _, set := range later.Sets {
			if test := read.Tested(set.Column); test != nil || flow.IsIdentity(later, set.Column) {
				keys = append(keys, flow.Test{Column: set.Column, Value: set.Value})
			}
		}
	}
	matched := false
	for _, key := range keys {
		if isColumnOfRow(key.Value, key.Column, read) {
			if flow.IsIdentity(later, key.Column) {
				return true
			}
			matched = true
		} else if test := read.Tested(key.Column); test != nil && test.Value != nil {
			if test.Op == "<>" || !flow.Shares(test.Value, key.Value) {
				return false
			}
			matched = true
		} else if later.Verb != flow.Insert && flow.IsIdentity(later, key.Column) {
			// It names a row of its own, though that may have the same owner.
			return false
		}
	}
	return matched
}

// isColumnOfRow reports whether v is that column of the row that read found, as read or read again.
func isColumnOfRow(v *flow.Value, column string, read *flow.Event) bool {
	return slices.ContainsFunc(flow.Sources(v), func(source *flow.Value) bool {
		if source.Kind != flow.Column || source.Name != column {
			return false
		}
		other := source.Event
		return other == read || other.Seq > read.Seq && SameRow(read, other) || other.Seq < read.Seq && SameRow(other, read)
	})
}

// Derives reports whether any of the values comes from the key by which read picks its row, or from that row.
func Derives(values []*flow.Value, read *flow.Event) bool {
	keys := flow.Sources(KeyValues(read)...)
	var search func(sources []*flow.Value, depth int) bool
	search = func(sources []*flow.Value, depth int) bool {
		if flow.Overlap(sources, keys) {
			return true
		}
		return depth > 0 && slices.ContainsFunc(sources, func(source *flow.Value) bool {
			from := rowOf(source)
			return from != nil && (from == read || SameRow(from, read) || search(flow.Sources(KeyValues(from)...), depth-1))
		})
	}
	return search(flow.Sources(values...), 2)
}

// Inputs names the parts of the request that pick e's row, directly or by way of other rows.
func Inputs(e *flow.Event) []string { return inputs(e, 2) }

func inputs(e *flow.Event, depth int) []string {
	var names []string
	for _, source := range flow.Sources(KeyValues(e)...) {
		if row := rowOf(source); row != nil && depth > 0 {
			names = append(names, inputs(row, depth-1)...)
		} else if source.Has(flow.FromRequest) {
			names = append(names, flow.Describe(source))
		}
	}
	return names
}

// rowOf returns the read whose row the source is a part of, or nil.
func rowOf(source *flow.Value) *flow.Event {
	for source.Kind == flow.Field && len(source.Args) > 0 {
		source = source.Args[0]
	}
	if source.Kind != flow.Column && source.Kind != flow.Row {
		return nil
	}
	return source.Event
}
