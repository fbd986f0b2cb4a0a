package checkthenact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/schema"
)

// The unique key that a table lacks.

// nearestIndex points at the index that a reader might take for the missing key.
func nearestIndex(table *schema.Table, columns []string) result.Note {
	for _, index := range table.Indexes {
		if !slices.ContainsFunc(index.Parts, func(part schema.Part) bool { return slices.Contains(columns, part.Column) }) {
			continue
		}
		name := index.Name
		if name == "" {
			name = "this index"
		}
		if index.Unique || index.Primary {
			return result.Note{Position: index.Position, Message: name + " is unique, but the two rows do not collide under it"}
		}
		return result.Note{Position: index.Position, Message: name + " is not unique"}
	}
	return result.Note{Position: table.Position, Message: table.Name + " has no unique key on these columns"}
}

var providerColumn = regexp.MustCompile(`(^|_)(provider|gateway|source|platform)$`)

// lookUp returns the read, with the tests by which the code searches its rows as if they were its own.
func (p pair) lookUp() *flow.Event {
	if !p.read.Many || p.OnlyIfMissed(p.path, p.read) {
		return p.read
	}
	searched := *p.read
	searched.Tests = slices.Clip(searched.Tests)
	for _, set := range p.Demand(p.read, p.path).Stoppers(p.write) {
		if !set.Value.IsConstant() {
			searched.Tests = append(searched.Tests, flow.Test{Column: set.Column, Op: "=", Value: set.Value})
		}
	}
	return &searched
}

// wholeKey returns the tests by which the look-up tells one row from another.
func (p pair) wholeKey() []flow.Test {
	lookUp := p.lookUp()
	keys := slices.DeleteFunc(slices.Concat(race.Keys(lookUp), race.LookedUp(lookUp, p.write)), func(test flow.Test) bool {
		return race.IsOfJoinedRow(test) || race.ListsStates(test)
	})
	if len(keys) == 0 {
		keys = p.read.Tests
	}
	// A column that is tested inside an expression still tells the rows apart, and so does one that says what a row is.
	for _, test := range p.read.Tests {
		if set := p.write.Assigned(test.Column); set != nil && (test.Op == "?" && !set.Value.IsConstant() || test.Op == "=" && !test.Maybe && providerColumn.MatchString(test.Column)) {
			keys = append(slices.Clip(keys), test)
		}
	}
	return keys
}

func (p pair) missingKeyFix() string {
	isRange := func(test flow.Test) bool {
		return !test.Maybe && strings.ContainsAny(test.Op, "<>") && test.Op != "<>" && !test.Value.IsConstant()
	}
	if at := slices.IndexFunc(p.read.Tests, isRange); at >= 0 {
		return fmt.Sprintf("a unique key cannot stand for the range of %s: first lock the row that these belong to FOR UPDATE, in the same\n"+
			"transaction; or use an exclusion constraint, or a unique key on a column that holds the period", p.read.Tests[at].Column)
	}
	fix := p.uniqueKeyDDL()
	isLeftOut := func(test flow.Test) bool {
		return race.IsOfJoinedRow(test) || (test.Maybe || test.Op == "?") && !slices.Contains(race.Columns(p.wholeKey()), test.Column)
	}
	if p.read.Partial || slices.ContainsFunc(p.read.Tests, isLeftOut) || len(p.furtherInserts()) > 0 {
		fix += "\nthe look-up has further conditions, which the key needs too;"
	}
	return fix + "\nthen give the loser of a unique violation what the look-up would have"
}

// maxIndexName is the most bytes that PostgreSQL keeps of a name. MySQL refuses one that is any longer than 64.
const maxIndexName = 63

// uniqueKeyDDL returns the statement that makes the store refuse what the look-up means to prevent.
func (p pair) uniqueKeyDDL() string {
	table, keys := p.write.Table, p.wholeKey()
	var names, parts []string
	for _, key := range keys {
		if !slices.Contains(names, key.Column) {
			names, parts = append(names, key.Column), append(parts, map[bool]string{true: "lower(" + key.Column + ")", false: key.Column}[key.Folded])
		}
	}
	name := table[strings.LastIndexByte(table, '.')+1:] + "_" + strings.Join(names, "_")
	name = strings.ToValidUTF8(name[:min(len(name), maxIndexName-len("_key"))], "") + "_key"
	switch p.Dialect(p.write) {
	case schema.MongoDB:
		return fmt.Sprintf("db.%s.createIndex({%s: 1}, {unique: true})", table, strings.Join(names, ": 1, "))
	case schema.PostgreSQL:
		return fmt.Sprintf("CREATE UNIQUE INDEX CONCURRENTLY %s ON %s (%s)%s;", name, table, strings.Join(parts, ", "), p.statePredicate(keys))
	case schema.SQLite:
		return fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)%s;", name, table, strings.Join(parts, ", "), p.statePredicate(keys))
	}
	// Soft deletion alone is no reason to do without the plain key.
	if only := p.statePredicate(keys); strings.Contains(only, "=") || strings.Contains(only, " IN ") || strings.Contains(only, "<>") {
		return fmt.Sprintf("add a unique key on %s (%s) that holds only%s; in MySQL, by a generated column that is NULL otherwise;", table, strings.Join(names, ", "), only)
	}
	return fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s);", name, table, strings.Join(names, ", "))
}

// statePredicate keeps a key to the rows that the look-up sees.
func (p pair) statePredicate(keys []flow.Test) string {
	var conditions []string
	for _, test := range p.read.Tests {
		switch {
		case test.Maybe || slices.Contains(race.Columns(keys), test.Column):
		case race.ListsStates(test):
			var states []string
			for _, state := range test.Value.Args {
				states = append(states, sqlLiteral(state))
			}
			conditions = append(conditions, test.Column+" IN ("+strings.Join(states, ", ")+")")
		case test.Op == "null":
			conditions = append(conditions, test.Column+" IS NULL")
		case (test.Op == "=" || test.Op == "<>") && test.Value.IsConstant():
			conditions = append(conditions, test.Column+" "+test.Op+" "+sqlLiteral(test.Value))
		}
	}
	if !p.OnlyIfMissed(p.path, p.read) {
		for _, set := range p.Demand(p.read, p.path).Stoppers(p.write) {
			if set.Value.IsConstant() {
				conditions = append(conditions, set.Column+" = "+sqlLiteral(set.Value))
			}
		}
	}
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

func sqlLiteral(v *flow.Value) string {
	if text, ok := v.Text(); ok {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	if v = v.Unboxed(); v.Kind == flow.Bool {
		return strconv.FormatBool(!v.IsZero())
	}
	return cmp.Or(v.Name, "NULL")
}
