package libs

import (
	"regexp"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// A statement that is translated for a dialect, or tidied for a log, still does what it said.

var startsStatement = regexp.MustCompile(`(?is)^[\s(]*(--[^\n]*\n\s*)*(select\s.*\bfrom\s|insert\s.*\binto\s|insert\s+into\s|update\s.*\bset\s|delete\s+from\s|with\s.*\bas\s*\()`)

// isStatement reports whether v is the text of a query or a write.
func isStatement(v *flow.Value) bool {
	return startsStatement.MatchString(flow.Template(v, sqltext.Hole))
}

// keepsStatement is the meaning of a replacement in argument 0 whose patterns are not followed.
func keepsStatement(c *flow.Call) *flow.Value {
	if subject := c.Arg(0); isStatement(subject) {
		return subject
	}
	return nil
}

// untranslated returns the one statement that a function which was not followed made text of, or nil.
func untranslated(text *flow.Value) *flow.Value {
	if text.Kind != flow.Result {
		return nil
	}
	var found *flow.Value
	for _, arg := range text.Args {
		if arg == nil || !isStatement(arg) {
			continue
		}
		if found != nil {
			return nil
		}
		found = arg.Unboxed()
	}
	return found
}
