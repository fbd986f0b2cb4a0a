package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
)

// Describe says what the event does, as a clause: "inserts into payments".
func (e *Event) Describe() string {
	switch e.Verb {
	case Read:
		return "reads " + e.Subject()
	case Insert, Update:
		if columns := e.Accumulated(); len(columns) > 0 && e.Store == Database {
			return "changes " + e.Table + "." + columns[0] + " by an amount"
		}
		if e.Verb == Insert && e.Store == Database {
			return "inserts into " + e.Table
		}
		return "writes " + e.Subject()
	case Delete:
		return "deletes from " + e.Subject()
	case Send, Ask:
		return map[Channel]string{Request: "calls ", Payment: "calls ", Message: "publishes with ", Mail: "sends mail with "}[e.Channel] + e.Name
	case Next:
		return "runs the next handler"
	}
	return e.Name
}

// Subject names the table, key or map that the event goes to.
func (e *Event) Subject() string {
	switch e.Store {
	case Redis:
		return "the Redis key " + e.Table
	case Memory:
		return "the map " + e.Table
	}
	return e.Table
}

// Describe says where the values come from, in the words of the code.
func Describe(values ...*Value) string {
	var names []string
	describe := func(v *Value) bool {
		name := v.named()
		if name == "" && v.Kind != Field && v.Kind != Link && v.Name != decodedName && len(v.Args) > 0 {
			return v.Kind != Func
		}
		if name = cmp.Or(name, v.label()); name != "" && !v.IsConstant() && !slices.Contains(names, name) {
			names = append(names, name)
		}
		return false
	}
	for _, v := range values {
		v.Walk(describe)
	}
	if len(names) == 0 {
		return "the request"
	}
	return strings.Join(names, ", ")
}

func (v *Value) label() string {
	switch v.Kind {
	case Symbol:
		return v.Name
	case Column:
		return v.Event.Table + "." + v.Name
	case Fresh:
		if v.Has(FromClock) {
			return "the clock"
		}
		return "a random value"
	case Field:
		if v.Has(FromContext) {
			return "the caller"
		}
		if whole := v.Args[0].label(); whole != "" {
			return whole + "." + v.Name
		}
		return v.Name
	case Result:
		if v.Name == decodedName {
			return "body"
		}
		return v.named()
	}
	return ""
}

// named describes a part of the request that is read by its name, as a header or a parameter is; or is "".
func (v *Value) named() string {
	computed := v.Callee != nil && v.Callee.Recv == "" && callgraph.IsStandard(v.Callee.Pkg)
	if v.Kind != Result || computed || len(v.Args) != 2 || !v.Args[0].Has(FromRequest) {
		return ""
	}
	name, ok := v.Args[1].Text()
	switch {
	case !ok:
		return ""
	case strings.HasSuffix(v.Name, "Header") || v.Args[0].Name == "Header":
		return "the header " + name
	}
	return v.Name + `("` + name + `")`
}
