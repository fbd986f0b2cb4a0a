// Package ignore reads the comments that silence findings: //idemlint:ignore, and //nolint lists that name idemlint.
package ignore

import (
	"fmt"
	"slices"

	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/spelling"
)

// StaleCheck is the check that reports comments which do nothing.
const StaleCheck = "stale-policy"

// Comments is the silencing comments of a program.
type Comments struct {
	byFile map[string][]*comment
	all    []*comment
}

type comment struct {
	at          result.Position
	function    string
	documents   bool // it is in that function's doc comment
	first, last int  // the lines that it covers
	directive
	used bool
}

// Silence returns the comment's reason, if one covers the finding, and remembers that the comment is of use.
func (c *Comments) Silence(finding result.Finding) (silenced result.Silenced, ok bool) {
	for _, comment := range c.byFile[finding.File] {
		if finding.Line < comment.first || finding.Line > comment.last {
			continue
		}
		switch {
		case comment.verb == nolintVerb && !ok:
			silenced, ok = result.Silenced{Finding: finding, By: result.ByNolint, Reason: comment.reason}, true
		case comment.verb == ignoreVerb && comment.check == finding.Check && comment.check != StaleCheck && comment.reason != "":
			silenced, ok = result.Silenced{Finding: finding, By: result.ByIgnore, Reason: comment.reason}, true
			comment.used = true
		}
	}
	return silenced, ok
}

// Stale reports the comments that do nothing, once every finding has been through Silence. checks names every check.
// Where the analysis was not complete, a comment may be waiting for a finding, and only its form is judged.
func (c *Comments) Stale(checks []string, complete bool) []result.Finding {
	var findings []result.Finding
	for _, comment := range c.all {
		if message, fix := comment.fault(checks, complete); message != "" {
			findings = append(findings, result.Finding{
				Check: StaleCheck, Severity: result.Warning, Position: comment.at, Function: comment.function,
				Message: message, Fix: fix, Subject: prefix + comment.verb + " " + comment.check,
			})
		}
	}
	return findings
}

func (c *comment) fault(checks []string, complete bool) (message, fix string) {
	form := "write " + Comment("CHECK", "REASON")
	switch {
	case c.verb == nearMarkerVerb:
		return "this marker does nothing: it must be in lower case, with no space", "write " + prefix + markerVerb
	case c.verb == markerVerb && !c.documents:
		return "this marker does nothing: it is not in a function's doc comment", "put it right above a func declaration"
	case c.verb == nolintVerb || c.verb == markerVerb:
	case c.verb != ignoreVerb:
		return "this comment does nothing: " + spelling.Unknown("directive", c.verb, []string{ignoreVerb, markerVerb}), "correct its spelling"
	case c.check == "":
		return "this ignore comment names no check, so it silences nothing", form
	case !slices.Contains(checks, c.check):
		return "this ignore comment silences nothing: " + spelling.Unknown("check", c.check, checks), form
	case c.reason == "":
		return "this ignore comment gives no reason, so it silences nothing", fmt.Sprintf("say after %s why the code is safe", c.check)
	case !c.used && complete:
		return fmt.Sprintf("this ignore comment silences nothing: no %s is reported here", c.check), "remove the comment"
	}
	return "", ""
}
