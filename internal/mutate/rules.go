package mutate

import "regexp"

// A rule finds one spelling of a protection and says what stands in its place.
type rule struct {
	kind        string
	within      *regexp.Regexp // where to look; nil means everywhere
	pattern     *regexp.Regexp
	replacement string // may name the pattern's groups
}

const (
	uniqueKey        = "unique key"
	lock             = "lock"
	conditionalWhere = "conditional WHERE"
)

var (
	// stateTest is a comparison by order, or a test of a column that is named like a state.
	stateTest = regexp.MustCompile(`(?i)[\w.]+\s*[<>]=?\s*` + operand +
		`|[\w.]*(?:state|status|version|used|_at)\s*(?:(?:=|!=|<>)\s*` + operand + `|is\s+null|in\s*\([^()]*\))`)
	sqlUpdateWhere = regexp.MustCompile(`(?is)\bupdate\s+\S+\s+set\b[^;]*?\bwhere\b([^;]*)`)
	ormUpdateWhere = regexp.MustCompile(`\.Where\("([^"\n]*)".*\.\s*Update\w*\(`)
)

const operand = `(?:'[^']*'|[\w$?:@.]+)`

// alwaysTrue keeps the test's placeholder, so that the arguments still line up.
const alwaysTrue = "($0 OR 1 = 1)"

// Where two rules match the same text, the earlier one has it.
var (
	sqlRules = []rule{
		{uniqueKey, nil, regexp.MustCompile(`(?i)\b(create\s+)unique\b`), "$1"},
		{uniqueKey, nil, regexp.MustCompile(`(?i)\bunique(?:\s+(?:key|index)\s*[^\s(]*)?\s*\((?:[^()]|\([^()]*\))*\)`), "CHECK (true)"},
		{uniqueKey, regexp.MustCompile(`(?is)\b(?:create|alter)\s+table\b([^;]*)`), regexp.MustCompile(`(?i)(?:\bconstraint\s+\S+\s+)?\bunique\b`), ""},
		{lock, regexp.MustCompile(`(?is)\bselect\b([^;]*)`), regexp.MustCompile(`(?i)\bfor\s+(?:no\s+key\s+update|update|share)(?:\s+of\s+\w+)?(?:\s+nowait|\s+skip\s+locked)?\b`), ""},
		{lock, nil, regexp.MustCompile(`(?i)\bpg_advisory_(?:xact_)?lock\b`), "num_nulls"},
		{conditionalWhere, sqlUpdateWhere, stateTest, alwaysTrue},
	}
	goRules = []rule{
		{uniqueKey, regexp.MustCompile(`\b(?:gorm|bun|xorm|pg):"([^"\n]*)"`), regexp.MustCompile(`(?i)\bunique(?:_?index)?\b(?::\w+)?`), ""},
		{lock, nil, regexp.MustCompile(`\bclause\.Locking\{[^{}]*\}`), "clause.Where{}"},
		{lock, nil, regexp.MustCompile(`\bqm\.For\("UPDATE[^"]*"\)`), `qm.Comment("")`},
		{lock, nil, regexp.MustCompile(`\.\s*(?:For\("UPDATE[^"]*"\)|Suffix\("FOR UPDATE[^"]*"\)|ForUpdate\(\))`), ""},
		{conditionalWhere, ormUpdateWhere, stateTest, alwaysTrue},
	}
)
