package entry

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/result"
)

// Middleware often picks requests by their method or path, which the route settles.

// Given returns what the route's method and path say of the tests in its trace.
func (p *Point) Given(t *flow.Trace) cond.Cond {
	given := cond.True
	if p.Kind != result.Route {
		return given
	}
	method, path, _ := strings.Cut(p.Name, " ")
	atoms := t.Atoms()
	for i := range atoms {
		var holds, known bool
		switch test, ok := lineTestOf(&atoms[i]); {
		case !ok:
		case test.ofMethod:
			holds, known = test.text == method, method != anyMethod
		case !p.rewritten:
			holds, known = test.onPath(path)
		}
		if known && holds {
			given = t.And(given, atoms[i].Cond)
		} else if known {
			given = t.And(given, atoms[i].Cond.Not())
		}
	}
	return given
}

// lineTest compares the request's method or path with a constant.
type lineTest struct {
	text            string
	ofMethod, whole bool
}

func lineTestOf(a *flow.Atom) (test lineTest, ok bool) {
	subject, constant := a.Left, a.Right
	if a.Relation == flow.IsTrue && subject.Name == "contains" && len(subject.Args) == 2 {
		subject, constant = subject.Args[0], subject.Args[1]
	} else if test.whole = a.Relation == flow.Equals; !test.whole {
		return test, false
	}
	if test.text, ok = constant.Text(); !ok || !subject.Has(flow.FromRequest) || len(subject.Args) == 0 {
		return test, false
	}
	switch subject.Name {
	case "Method":
		test.ofMethod = true
		return test, test.whole && httpMethods.Has(test.text) && isRequest(subject.Args[0])
	case "Path", "FullPath":
		return test, strings.HasPrefix(test.text, "/") && isRequest(subject.Args[0])
	}
	return test, false
}

func (t lineTest) onPath(route string) (holds, known bool) {
	text := routePath(t.text)
	fixed := route
	if at := strings.IndexAny(route, "{*"); at >= 0 {
		fixed = route[:at]
	}
	switch {
	case t.whole && text == route, !t.whole && strings.HasPrefix(fixed, t.text):
		return true, true
	case strings.HasPrefix(text, fixed), strings.Contains(route, text) && !t.whole:
		// A parameter or a subtree may hold it.
		return false, false
	}
	return false, !strings.Contains(route, "{?}")
}

// isRequest reports whether v is the request, its context or its URL, and not something in its body.
func isRequest(v *flow.Value) bool {
	seen := map[*flow.Value]bool{}
	var isOther func(*flow.Value) bool
	isOther = func(v *flow.Value) bool {
		if seen[v] {
			return false
		}
		switch seen[v] = true; v.Kind {
		case flow.Symbol:
			return !v.Has(flow.FromRequest)
		case flow.Link:
			return isOther(v.Args[0])
		case flow.Field:
			return v.Name != "Request" && v.Name != "URL" || isOther(v.Args[0])
		case flow.Choice:
			return slices.ContainsFunc(v.Args, isOther)
		}
		return true
	}
	return !isOther(v)
}
