package libs

import (
	"regexp"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/sqltext"
)

var (
	runsProcedure = regexp.MustCompile(`(?is)^\s*(--[^\n]*\n\s*)*(call|exec|execute|do)\b`)
	// builtIn matches the functions that programs select with no table, and that store nothing.
	builtIn = regexp.MustCompile(`^(pg_|sqlite_|current_|txid_|to_|json|last_?(val|insert))|_lock$|uuid|^(now|version|database|set_config|nextval|setval|currval|coalesce|count|sum|exists|unix_timestamp|clock_timestamp|row_count|found_rows|changes|extract|cast)$`)
)

// routine gives up on a statement that runs the database's own code, and reports whether s is one.
func (b binding) routine(text string, s *sqltext.Statement) bool {
	name := ""
	if s.Verb == sqltext.Other && runsProcedure.MatchString(text) {
		name = "a stored procedure"
	}
	if s.Verb == sqltext.Select && s.Table == "" {
		for _, o := range s.Outputs {
			if o.Expr != nil && o.Expr.Kind == sqltext.Func && !builtIn.MatchString(o.Expr.Name) {
				name = "the database's function " + o.Expr.Name
			}
		}
	}
	if name != "" {
		b.giveUp("what "+name+" does is not known", false)
	}
	return name != ""
}

// tablelessValue returns what a statement with no table yields.
func (b binding) tablelessValue(s *sqltext.Statement) *flow.Value {
	if len(s.Outputs) == 1 && s.Outputs[0].Expr != nil && s.Outputs[0].Expr.Name == "nextval" {
		return b.Unknown(nil, flow.FromSerial)
	}
	return b.Unknown(nil, flow.FromState)
}
