package retries

import (
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/memo"
)

// Which tests count how often, or for how long, an item has been tried.

var attemptsColumn = memo.Matcher(`(^|_)(attempts?|tries|retries|retry|failures?|fails?|failed|errors?|deliveries|delivery)(_count|_num|_times|_left|_remaining)?$`)

// countsAttempts reports whether the test looks at how often or how long an item has been tried.
func countsAttempts(a *flow.Atom) bool {
	if isOfAnswer(a) || isSize(a.Left) || isSize(a.Right) {
		return false
	}
	switch a.Relation {
	case flow.Below:
		return true
	case flow.IsTrue:
		return a.Left.Name == "Redelivered" || a.Origin()&flow.FromClock != 0
	case flow.Equals:
		n, known := a.Right.Int()
		return known && n > 1 || isTally(a.Left) || isTally(a.Right)
	}
	return false
}

// isSize reports whether v is an amount of money, or the length of something other than a list of earlier attempts.
func isSize(v *flow.Value) bool {
	switch {
	case v == nil:
		return false
	case v.Kind == flow.Result && v.Name == "len":
		return !history(v.Args[0].Name)
	}
	name := strings.ToLower(v.Name)
	return (v.Kind == flow.Column || v.Kind == flow.Field) && flow.IsAmount(name) && !history(name)
}

// history matches the names of records of earlier attempts; an entry of a map, such as a header, has none of its own.
var history = memo.Matcher(`(?i)attempt|tries|retr|error|fail|death|^\[\]$`)

// isTally reports whether v is a stored count of attempts, or the next one.
func isTally(v *flow.Value) bool {
	if v.Kind == flow.Binary {
		v = v.Args[0]
	}
	return v.Kind == flow.Column && attemptsColumn(v.Name)
}
