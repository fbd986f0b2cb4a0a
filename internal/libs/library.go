// Package libs says what calls into known libraries mean, one file a library. Each call becomes events in the words
// of package flow, so that nothing above this package names a library.
package libs

import (
	"go/types"
	"regexp"
	"strings"
	"sync"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/policy"
	"github.com/idemlint/idemlint/internal/schema"
)

// Rule is what is known about a callee.
type Rule struct {
	Reach   callgraph.Reach
	Meaning flow.Meaning
	// Partial says that the callee's body, or the module's implementations of it, still count.
	Partial bool
}

// Extension adds rules from outside this package.
type Extension interface {
	// Rule returns the rule for a callee in the package pkg, which is given without its major version; or nil.
	Rule(pkg string, callee *callgraph.Callee) *Rule
	// Unknown answers the call of a function value that cannot be resolved, or returns nil.
	Unknown(*flow.Call) *flow.Value
	// IsMessage reports whether t is a broker's message.
	IsMessage(t types.Type) bool
}

// Library implements flow.Library and callgraph.Classifier.
type Library struct {
	Extension
	graph        *callgraph.Graph
	schema       *schema.Schema
	mapper       *orm.Mapper
	policy       *policy.Policy
	rules        sync.Map // *callgraph.Callee to *Rule
	violations   sync.Map // *schema.Table to the text of its violations
	facts        func() moduleFacts
	listedFields func() map[types.Object]string
}

// New returns the meanings of library calls for one module.
func New(graph *callgraph.Graph, s *schema.Schema, mapper *orm.Mapper, p *policy.Policy, extension Extension) *Library {
	l := &Library{Extension: extension, graph: graph, schema: s, mapper: mapper, policy: p}
	l.facts, l.listedFields = sync.OnceValue(l.gatherFacts), sync.OnceValue(l.gatherListedFields)
	return l
}

// ruleSet returns the rule for a callee of one library, or nil.
type ruleSet func(*Library, *callgraph.Callee) *Rule

// ruleSets holds the libraries by import path, without major version. A path covers the packages below it.
var ruleSets = map[string]ruleSet{}

func register(rules ruleSet, paths ...string) {
	for _, path := range paths {
		ruleSets[path] = rules
	}
}

var majorVersion = regexp.MustCompile(`[/.]v\d+(/|$)`)

// Unversioned returns an import path without its major version.
func Unversioned(path string) string { return majorVersion.ReplaceAllString(path, "$1") }

func (l *Library) rule(callee *callgraph.Callee) *Rule {
	if known, ok := l.rules.Load(callee); ok {
		return known.(*Rule)
	}
	var rule *Rule
	if !callee.Literal && callee.Obj != nil {
		rule = l.libraryRule(callee)
	}
	rule = l.policyRule(callee, rule)
	l.rules.Store(callee, rule)
	return rule
}

func (l *Library) libraryRule(callee *callgraph.Callee) *Rule {
	pkg := Unversioned(callee.Pkg)
	if rule := l.Rule(pkg, callee); rule != nil {
		return rule
	}
	if rule := firstRule(l, callee, entRule, boilerModelRule, genModelRule, rpcRule, tableNameRule); rule != nil || callee.Own {
		return rule
	}
	for path := pkg; ; path = path[:strings.LastIndexByte(path, '/')] {
		if rules := ruleSets[path]; rules != nil {
			return rules(l, callee)
		}
		if !strings.Contains(path, "/") || callgraph.IsStandard(pkg) {
			return firstRule(l, callee, lookalikeRule, transactionHelperRule, generatorRule, errorsRule, lockLibraryRule, unknownClientRule)
		}
	}
}

func firstRule(l *Library, callee *callgraph.Callee, sets ...ruleSet) *Rule {
	for _, rules := range sets {
		if rule := rules(l, callee); rule != nil {
			return rule
		}
	}
	return nil
}

// Meaning implements flow.Library.
func (l *Library) Meaning(callee *callgraph.Callee) flow.Meaning {
	if rule := l.rule(callee); rule != nil {
		return rule.Meaning
	}
	return nil
}

// Replaces implements flow.Library.
func (l *Library) Replaces(callee *callgraph.Callee) bool {
	_, replaces := l.Classify(callee)
	return replaces
}

// Classify implements callgraph.Classifier.
func (l *Library) Classify(callee *callgraph.Callee) (reach callgraph.Reach, replaces bool) {
	if rule := l.rule(callee); rule != nil {
		if reach = rule.Reach; reach&callgraph.Acts != 0 && !onlyKeeps(callee) {
			reach |= callgraph.Effects
		}
		return reach, !rule.Partial
	}
	return 0, false
}

// onlyKeeps reports whether the callee sets or deletes a key, as a cache does.
func onlyKeeps(callee *callgraph.Callee) bool {
	command, known := redisCommandNamed(strings.TrimSuffix(callee.Name, "Ctx"))
	keeps := (command.verb == flow.Delete || command.conflict == flow.Overwrite) && !command.missErr
	return isCache(callee) || strings.Contains(callee.Pkg, "redis") && (known && keeps || callee.Name == "Delete")
}

// providers are the types that a module's own narrow interfaces commonly stand for.
var providers = map[string][]string{
	"database/sql":                   {"DB"},
	"github.com/jmoiron/sqlx":        {"DB"},
	"github.com/jackc/pgx":           {"Conn", "Tx"},
	"github.com/jackc/pgx/pgxpool":   {"Pool"},
	"github.com/redis/go-redis":      {"Client"},
	"github.com/go-redis/redis":      {"Client"},
	"net/http":                       {"Client", "ServeMux"},
	"github.com/labstack/echo":       {"Echo"},
	"github.com/segmentio/kafka-go":  {"Writer", "Reader"},
	"github.com/rabbitmq/amqp091-go": {"Channel"},
}

// Providers implements callgraph.Classifier.
func (l *Library) Providers() []types.Type {
	var found []types.Type
	seen := map[*types.Package]bool{}
	for _, own := range l.graph.Program.Packages {
		for _, pkg := range own.Types.Imports() {
			if seen[pkg] {
				continue
			}
			seen[pkg] = true
			for _, name := range providers[Unversioned(pkg.Path())] {
				switch obj := pkg.Scope().Lookup(name); {
				case obj == nil:
				case types.IsInterface(obj.Type()):
					found = append(found, obj.Type())
				default:
					found = append(found, types.NewPointer(obj.Type()))
				}
			}
		}
	}
	return found
}

func reads(meaning flow.Meaning) *Rule    { return &Rule{Reach: callgraph.Reads, Meaning: meaning} }
func acts(meaning flow.Meaning) *Rule     { return &Rule{Reach: callgraph.Acts, Meaning: meaning} }
func supports(meaning flow.Meaning) *Rule { return &Rule{Reach: callgraph.Supports, Meaning: meaning} }
func computes(meaning flow.Meaning) *Rule { return &Rule{Meaning: meaning} }

func readsOrActs(meaning flow.Meaning) *Rule {
	return &Rule{Reach: callgraph.Reads | callgraph.Acts, Meaning: meaning}
}

// Set is a set of names, written with spaces between them.
type Set string

// Has reports whether name is in the set.
func (s Set) Has(name string) bool {
	for member := range strings.FieldsSeq(string(s)) {
		if member == name {
			return true
		}
	}
	return false
}

// ReturnsReceiver reports whether the callee's one result has the type of its receiver, as a builder's step does.
func ReturnsReceiver(callee *callgraph.Callee) bool {
	results := callee.Obj.Signature().Results()
	if results.Len() != 1 {
		return false
	}
	pkg, name := callgraph.TypeName(results.At(0).Type())
	return pkg == callee.Pkg && name == callee.Recv && name != ""
}

func returnsError(callee *callgraph.Callee) bool { return endsInError(callee.Obj.Signature()) }

func endsInError(sig *types.Signature) bool {
	results := sig.Results()
	return results.Len() > 0 && flow.IsError(results.At(results.Len()-1).Type())
}

// Callback returns the call's first argument that is a function, with its signature; or nil.
func Callback(c *flow.Call) (*flow.Value, *types.Signature) {
	for i := range min(len(c.Args), c.Sig.Params().Len()) {
		if sig, ok := c.ArgType(i).Underlying().(*types.Signature); ok {
			return c.Args[i], sig
		}
	}
	return nil, nil
}

func link(c *flow.Call) *flow.Value { return c.Return(flow.NilValue, c.Link()) }

func first(values []*flow.Value) *flow.Value { return nth(values, 0) }

func nth(values []*flow.Value, i int) *flow.Value {
	if i < 0 || i >= len(values) {
		return flow.NilValue
	}
	return values[i]
}

func textOf(v *flow.Value) string {
	text, ok := v.Text()
	if !ok {
		return ""
	}
	return text
}

// typeNameOf returns the name of the dynamic type of v, an interface's value.
func typeNameOf(v *flow.Value) string {
	if v.Kind != flow.Boxed {
		return ""
	}
	_, name := callgraph.TypeName(v.Type)
	return name
}
