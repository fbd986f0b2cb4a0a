package libs

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// What an HTTP call does, as far as its method, address and body tell.

var (
	// The addresses that take a POST and change nothing.
	tokenAddress = regexp.MustCompile(`(?i)(auth2?|connect|oidc|login)\b.*/(access_?)?token/?(\?|$)|/(tenant|app)_access_token|/installations/.*/access_tokens|/auth\w*/login$|siteverify|/introspect`)
	queryAddress = regexp.MustCompile(`(?i)/(_?m?search|lookup|inquiry|fetch|retrieve|list|(list|get|find|query)[-_]by[-_]\w+)/?(\?|$)`)
	paysByPost   = regexp.MustCompile(`(?i)pay(ment|out|invoice)?s?\b|payment_?intent|transfer|refund|charge|capture|withdraw|disburse|wires?\b`)
)

const anyMethod = "an HTTP request"

// HasUnknownMethod reports whether e is an HTTP call that counts as an effect only because its method is not known.
func HasUnknownMethod(e *flow.Event) bool {
	return strings.HasPrefix(e.Name, anyMethod) && e.Key == nil
}

// request emits an HTTP call. PUT and DELETE leave the same state however often they run.
func (l *Library) request(c *flow.Call, method, url *flow.Value, carried ...*flow.Value) *flow.Value {
	address := flow.Template(c.Narrow(url), "*")
	e := &flow.Event{Verb: flow.Ask, Payload: c.Content(c.NewList(carried...))}
	for _, alt := range c.Alternatives(method) {
		name, known := alt.Text()
		switch name = strings.ToUpper(name); {
		case name == "POST" || name == "PATCH":
			e.Verb, e.Name = flow.Send, "HTTP "+name
		case e.Verb == flow.Send:
		case known:
			e.Name = "HTTP " + name
		default:
			e.Verb, e.Name = flow.Send, anyMethod
		}
	}
	token := tokenAddress.MatchString(address) || e.Verb == flow.Send && asksForToken(e.Payload)
	if token || e.Verb == flow.Send && (namesQuery(address) || carriesQuery(e.Payload)) {
		e.Verb = flow.Ask
	}
	if paysByPost.MatchString(address) && !token && e.Name != "HTTP DELETE" {
		e.Channel = flow.Payment
	}
	if e.Verb == flow.Send {
		e.Key = findKey(c.Machine, carried...)
	}
	if address != "*" {
		e.Name += " " + address
	}
	return l.answerCall(c, e)
}

var oauthGrant = regexp.MustCompile(`(^|[&?])grant_type(=|$)`)

// asksForToken reports whether the request carries an OAuth grant.
func asksForToken(payload *flow.Value) bool {
	found := false
	payload.Walk(func(v *flow.Value) bool {
		found = found || v.Kind == flow.Const && oauthGrant.MatchString(v.Name)
		// An answer, such as an earlier token, is no part of what this request asks.
		return !found && v.Kind != flow.Field
	})
	return found
}

var (
	lastSegment = regexp.MustCompile(`/([\w-]+)/?(\?|$)`)
	wordBreak   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

const (
	askingWords Set = "verify validate check query quote estimate status search preview simulate calculate lookup inquiry get find fetch"
	// With one of these later in it, a name says that more is done: get_or_create, check-in.
	actingWords Set = "and or then in out new create update change set"
)

// namesQuery reports whether the last segment of an address is named for asking.
func namesQuery(address string) bool {
	if queryAddress.MatchString(address) {
		return true
	}
	match := lastSegment.FindStringSubmatch(address)
	if match == nil {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(wordBreak.ReplaceAllString(match[1], "${1}_$2")), func(r rune) bool { return r == '_' || r == '-' })
	if len(words) > 1 && Set("batch bulk").Has(words[0]) {
		words = words[1:]
	}
	return len(words) > 0 && askingWords.Has(words[0]) && !slices.ContainsFunc(words[1:], actingWords.Has)
}

var (
	jsonMember    = regexp.MustCompile(`"(jsonrpc|method|query)"\s*:\s*"?([^"]*)`)
	graphQLQuery  = regexp.MustCompile(`^(\s|\\n)*(query\b[^{]*)?\{`)
	readingMethod = regexp.MustCompile(`(?i)^([a-z0-9]+[_.])?(get|list|query|search|find|estimate|simulate|(call|blocknumber|chainid|gasprice|feehistory|maxpriorityfeepergas|version|syncing)$)`)
	// gatewayQuery matches the reading methods of a gateway that has one address for all.
	gatewayQuery = regexp.MustCompile(`^\w+(\.\w+)+\.(query|get|list)$`)
	makingMethod = regexp.MustCompile(`(?i)new|create`)
)

// carriesQuery reports whether a request's body is a GraphQL query, or calls by method that only read.
func carriesQuery(payload *flow.Value) bool {
	members := bodyMembers(payload)
	if queries := members["query"]; len(queries) > 0 && every(queries, graphQLQuery.MatchString) {
		return true
	}
	reads := func(method string) bool {
		return readingMethod.MatchString(method) && !makingMethod.MatchString(method)
	}
	methods := members["method"]
	return methods != nil && (members["jsonrpc"] != nil && every(methods, reads) || every(methods, gatewayQuery.MatchString))
}

// bodyMembers returns the texts that a body's maps, structs and JSON may hold under each name, in lower case.
func bodyMembers(payload *flow.Value) map[string][]string {
	members := map[string][]string{}
	add := func(name string, v *flow.Value) {
		v.Walk(func(v *flow.Value) bool {
			several := v.Unboxed().Kind == flow.Choice || v.Kind == flow.Result && v.Name == "elements"
			if !several {
				members[strings.ToLower(name)] = append(members[strings.ToLower(name)], flow.Template(v, "*"))
			}
			return several
		})
	}
	payload.Walk(func(v *flow.Value) bool {
		switch fields := callgraph.StructOf(v.Type); {
		case v.Kind == flow.Const || v.Kind == flow.Concat:
			for _, match := range jsonMember.FindAllStringSubmatch(flow.Template(v, "*"), -1) {
				add(match[1], flow.String(match[2]))
			}
			return false
		case v.Kind == flow.Tuple && len(v.Args) == 2:
			add(textOf(v.Args[0]), v.Args[1])
		case v.Kind == flow.Struct && fields != nil:
			for i, value := range v.Args[1:min(len(v.Args), fields.NumFields()+1)] {
				name, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
				add(cmp.Or(name, fields.Field(i).Name()), value)
			}
		}
		// An earlier answer is no part of what this request asks.
		return v.Kind != flow.Field
	})
	return members
}
