package ignore

import (
	"regexp"
	"slices"
	"strings"
)

const (
	prefix     = "//idemlint:"
	ignoreVerb = "ignore"
	markerVerb = "idempotent"
	// No verb after the prefix can look like these.
	nolintVerb     = "//nolint"
	nearMarkerVerb = "//idempotent"
)

// directive is what a comment says about one check, or about all of them.
type directive struct{ verb, check, reason string }

var (
	ownDirective = regexp.MustCompile(`^` + prefix + `([^\s/]*)\s*([\w-]+(?:,\s*[\w-]+)*)?[\s:]*(.*)`)
	// nearMarker is taken up because nothing else would show that the function is not held to account.
	nearMarker = regexp.MustCompile(`(?i)^//\s*idemlint\s*:\s*idempotent\s*$`)
	nolintList = regexp.MustCompile(`^//\s*nolint:\s*([\w-]+(?:\s*,\s*[\w-]+)*)[\s/]*(.*)`)
)

// Comment returns the comment that silences a check.
func Comment(check, reason string) string { return prefix + ignoreVerb + " " + check + " " + reason }

func parseDirectives(text string) []directive {
	if strings.HasPrefix(text, prefix) {
		parts := ownDirective.FindStringSubmatch(text)
		reason := strings.TrimSpace(strings.TrimLeft(parts[3], "/-"))
		var directives []directive
		for _, check := range splitList(parts[2]) {
			directives = append(directives, directive{parts[1], check, reason})
		}
		return directives
	}
	if nearMarker.MatchString(text) {
		return []directive{{verb: nearMarkerVerb}}
	}
	if !strings.Contains(text, "nolint") {
		return nil
	}
	if parts := nolintList.FindStringSubmatch(text); parts != nil && slices.Contains(splitList(strings.ToLower(parts[1])), "idemlint") {
		return []directive{{verb: nolintVerb, reason: strings.TrimSpace(parts[2])}}
	}
	return nil
}

func splitList(list string) []string {
	return strings.Split(strings.Join(strings.Fields(list), ""), ",")
}
