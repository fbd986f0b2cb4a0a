package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/module"
)

// MatchesRoute reports whether the entry names a route. A route that takes ANY method matches every pattern's method.
func (e Entry) MatchesRoute(method, path string) bool {
	wanted, pattern, ok := strings.Cut(e.Route, " ")
	if !ok || !strings.EqualFold(wanted, method) && !strings.EqualFold(wanted, anyMethod) && !strings.EqualFold(method, anyMethod) {
		return false
	}
	return matchSegments(routeSegments(pattern), routeSegments(path))
}

// MatchesRPC reports whether the entry names /package.Service/Method.
func (e Entry) MatchesRPC(name string) bool {
	return e.RPC != "" && matchSegments(segments(e.RPC), segments(name))
}

// MatchesFunc reports whether the entry names a function. name is Func or Type.Method.
func (e Entry) MatchesFunc(pkgPath, name string) bool {
	if e.Func == "" {
		return false
	}
	pattern := segments(e.Func)
	matches := func(pkgPath string) bool {
		full := segments(pkgPath + "." + name)
		return matchSegments(pattern, full[max(0, len(full)-len(pattern)):])
	}
	// People call the package github.com/jackc/pgx/v5 pgx.
	unversioned, major, _ := module.SplitPathVersion(pkgPath)
	return matches(pkgPath) || major != "" && matches(unversioned)
}

// MatchesTable reports whether the entry names a table. A schema's name counts only where both give one.
func (e Entry) MatchesTable(name string) bool {
	pattern := e.Table
	if strings.Contains(pattern, ".") != strings.Contains(name, ".") {
		pattern, name = pattern[strings.LastIndex(pattern, ".")+1:], name[strings.LastIndex(name, ".")+1:]
	}
	return e.Table != "" && matchName(strings.ToLower(pattern), strings.ToLower(name))
}

// Expired reports whether an exemption's last day is over, by the calendar of today's time zone.
func (e Entry) Expired(today time.Time) bool {
	return !e.Until.IsZero() && today.Format(time.DateOnly) > e.Until.Format(time.DateOnly)
}

// String gives the entry as the policy does, such as "route: POST /v1/payments".
func (e Entry) String() string {
	key := "table"
	switch {
	case e.Route != "":
		key = "route"
	case e.RPC != "":
		key = "rpc"
	case e.Func != "":
		key = "func"
	}
	return key + ": " + cmp.Or(e.Route, e.RPC, e.Func, e.Table)
}

func segments(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

// routeSegments writes each parameter as {}, whether it is spelt {id}, {id:[0-9]{4}} or :id.
func routeSegments(path string) []string {
	var nameless strings.Builder
	depth := 0
	for _, r := range path {
		switch {
		case r == '{':
			depth++
		case r == '}' && depth > 0:
			if depth--; depth == 0 {
				nameless.WriteString("{}")
			}
		case depth == 0:
			nameless.WriteRune(r)
		}
	}
	parts := segments(nameless.String())
	for i, part := range parts {
		if part[0] == ':' {
			parts[i] = "{}"
		}
	}
	return parts
}

func matchSegments(pattern, path []string) bool { return match(pattern, path, "**", matchName) }

func matchName(pattern, name string) bool {
	return match([]byte(pattern), []byte(name), '*', func(a, b byte) bool { return a == b })
}

// match reports whether list fits pattern, in which wildcard stands for any run of elements.
// It only ever backs up to the latest wildcard, so it cannot take exponential time.
func match[Element comparable](pattern, list []Element, wildcard Element, fits func(pattern, element Element) bool) bool {
	p, afterWildcard, retry := 0, -1, 0
	for i := 0; i < len(list); {
		switch {
		case p < len(pattern) && pattern[p] == wildcard:
			p++
			afterWildcard, retry = p, i
		case p < len(pattern) && fits(pattern[p], list[i]):
			p, i = p+1, i+1
		case afterWildcard >= 0:
			retry++
			p, i = afterWildcard, retry
		default:
			return false
		}
	}
	return !slices.ContainsFunc(pattern[p:], func(element Element) bool { return element != wildcard })
}
