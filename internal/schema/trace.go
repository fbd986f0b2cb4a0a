package schema

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/idemlint/idemlint/internal/load"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// maxTraceSteps bounds the search for where one expression comes from.
const maxTraceSteps = 20000

// value is an expression, with the choices that were made on the way to it.
type value struct {
	pkg     *load.Package
	expr    ast.Expr
	choices *choice
}

// choice says which call of a function, which literal of a struct or which entry of a map a value came through.
// Values traced under the same choices belong together, as a collection's name and its indexes do.
type choice struct {
	among, taken token.Pos
	earlier      *choice
}

// choose adds a choice, unless an earlier one contradicts it.
func (c *choice) choose(among, taken token.Pos) (*choice, bool) {
	for earlier := c; earlier != nil; earlier = earlier.earlier {
		if earlier.among == among {
			return c, earlier.taken == taken
		}
	}
	return &choice{among, taken, c}, true
}

func (v value) with(e ast.Expr) value { return value{v.pkg, e, v.choices} }

// under returns v as seen under the choices that led to other.
func (v value) under(other value) value { return value{v.pkg, v.expr, other.choices} }

func (v value) typ() types.Type { return v.pkg.Info.TypeOf(v.expr) }

// call returns the call that v is, and the function that it calls.
func (v value) call() (*ast.CallExpr, *types.Func) {
	call, ok := ast.Unparen(v.expr).(*ast.CallExpr)
	if !ok {
		return nil, nil
	}
	callee, ok := typeutil.Callee(v.pkg.Info, call).(*types.Func)
	if !ok || callee.Pkg() == nil {
		return nil, nil
	}
	return call, callee
}

// field returns what a struct literal gives the field. Its expr is nil when that is nothing.
func (v value) field(name string) value {
	for field, given := range literalFields(v.pkg, v.expr) {
		if field.Name() == name {
			return v.with(given)
		}
	}
	return v.with(nil)
}

// tracer finds the expressions that a value comes from, whatever the order of statements. A list stands for its items.
type tracer struct {
	bindings func() bindings
}

func newTracer(packages []*load.Package) tracer {
	return tracer{sync.OnceValue(func() bindings { return bind(packages) })}
}

type search struct {
	bindings
	steps   int
	visited map[visit]bool
	found   []value
}

type visit struct {
	object  types.Object
	choices *choice
}

func (t tracer) trace(v value) []value {
	if v.expr == nil {
		return nil
	}
	if v.pkg.Info.Types[v.expr].Value != nil {
		return []value{v}
	}
	s := search{bindings: t.bindings(), visited: map[visit]bool{}}
	s.follow(v, 0)
	return s.found
}

func (s *search) follow(v value, result int) {
	if s.steps++; s.steps > maxTraceSteps || v.pkg.Info.Types[v.expr].Value != nil {
		s.found = append(s.found, v)
		return
	}
	switch e := v.expr.(type) {
	case *ast.ParenExpr:
		s.follow(v.with(e.X), result)
	case *ast.StarExpr:
		s.follow(v.with(e.X), 0)
	case *ast.UnaryExpr:
		s.follow(v.with(e.X), 0)
	case *ast.SliceExpr:
		s.follow(v.with(e.X), 0)
	case *ast.TypeAssertExpr:
		s.follow(v.with(e.X), 0)
	case *ast.KeyValueExpr:
		s.follow(v.with(e.Value), 0)
	case *ast.IndexExpr:
		s.items(v.with(e.X), false)
	case *ast.Ident:
		s.variable(v, v.pkg.Info.ObjectOf(e))
	case *ast.SelectorExpr:
		s.variable(v, v.pkg.Info.ObjectOf(e.Sel))
	case *ast.CallExpr:
		s.call(v, e, result)
	case *ast.CompositeLit:
		if !isList(v.typ()) {
			s.found = append(s.found, v)
			return
		}
		for _, item := range e.Elts {
			s.follow(v.with(item), 0)
		}
	default:
		s.found = append(s.found, v)
	}
}

func isList(t types.Type) bool {
	if t == nil {
		return false
	}
	switch t.Underlying().(type) {
	case *types.Slice, *types.Array:
		return true
	}
	return false
}

func (s *search) variable(v value, object types.Object) {
	if _, isNil := object.(*types.Nil); isNil {
		return
	}
	variable, _ := object.(*types.Var)
	if variable == nil || s.bindings[variable.Origin()] == nil {
		s.found = append(s.found, v)
		return
	}
	s.bound(variable.Origin(), v.choices)
}

func (s *search) bound(variable *types.Var, choices *choice) {
	if s.visited[visit{variable, choices}] {
		return
	}
	s.visited[visit{variable, choices}] = true
	for _, b := range s.bindings[variable] {
		from, possible := value{b.pkg, b.expr, choices}, true
		if b.among.IsValid() {
			from.choices, possible = choices.choose(b.among, b.taken)
		}
		switch {
		case !possible:
		case b.part == whole:
			s.follow(from, b.result)
		default:
			s.items(from, b.part == keys)
		}
	}
}

// items follows the items of a list or a map, or the keys of a map.
func (s *search) items(v value, keys bool) {
	if isList(v.typ()) {
		s.follow(v, 0)
		return
	}
	from := len(s.found)
	visited := s.visited
	s.visited = map[visit]bool{} // the same map may give its keys and its items
	s.follow(v, 0)
	s.visited = visited
	containers := slices.Clone(s.found[from:])
	s.found = s.found[:from]
	for _, container := range containers {
		literal, ok := container.expr.(*ast.CompositeLit)
		if !ok {
			s.found = append(s.found, container)
			continue
		}
		for _, item := range literal.Elts {
			entry, isEntry := item.(*ast.KeyValueExpr)
			choices, possible := container.choices.choose(literal.Lbrace, item.Pos())
			if isEntry && keys {
				item = entry.Key
			}
			if possible {
				s.follow(value{container.pkg, item, choices}, 0)
			}
		}
	}
}

func (s *search) call(v value, call *ast.CallExpr, result int) {
	builtin, _ := typeutil.Callee(v.pkg.Info, call).(*types.Builtin)
	_, callee := v.call()
	switch {
	case builtin != nil && builtin.Name() == "make":
	case builtin != nil && builtin.Name() == "append", callee != nil && callee.Pkg().Path() == "slices",
		v.pkg.Info.Types[call.Fun].IsType() && !v.pkg.Info.Types[call.Args[0]].IsNil():
		for _, arg := range call.Args {
			s.follow(v.with(arg), 0)
		}
	case callee != nil && result < callee.Signature().Results().Len() && s.bindings[callee.Origin().Signature().Results().At(result)] != nil:
		choices, _ := v.choices.choose(callee.Pos(), call.Lparen)
		s.bound(callee.Origin().Signature().Results().At(result), choices)
	default:
		s.found = append(s.found, v)
	}
}

// text is a string that a value may be, with holes for what is known only at run time.
type text struct {
	value
	content string
}

// texts returns the strings that v may be.
func (t tracer) texts(v value) []text { return t.textsWithin(v, maxTextDepth) }

// maxTextDepth bounds a string that is made of strings that are made of strings.
const maxTextDepth = 4

func (t tracer) textsWithin(v value, depth int) []text {
	var all []text
	for _, origin := range t.trace(v) {
		all = append(all, text{origin, t.spell(origin, depth)})
	}
	return all
}

// text returns the one string that v is, or a hole.
func (t tracer) text(v value) string { return t.textWithin(v, maxTextDepth) }

func (t tracer) textWithin(v value, depth int) string {
	all := t.textsWithin(v, depth)
	if len(all) == 0 || slices.ContainsFunc(all, func(other text) bool { return other.content != all[0].content }) {
		return sqltext.Hole
	}
	return all[0].content
}

var formatVerb = regexp.MustCompile(`%[-+# 0-9.]*(\[\d+\])?[a-zA-Z%]`)

// spell joins the parts of a constant, a sum or a formatted string.
func (t tracer) spell(v value, depth int) string {
	if known := v.pkg.Info.Types[v.expr].Value; known != nil {
		if known.Kind() == constant.String {
			return constant.StringVal(known)
		}
		return known.String()
	}
	if depth == 0 {
		return sqltext.Hole
	}
	if sum, ok := v.expr.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
		left := v.with(sum.X)
		if _, chained := sum.X.(*ast.BinaryExpr); chained {
			return t.spell(left, depth) + t.textWithin(v.with(sum.Y), depth-1)
		}
		return t.textWithin(left, depth-1) + t.textWithin(v.with(sum.Y), depth-1)
	}
	call, callee := v.call()
	if callee == nil {
		return sqltext.Hole
	}
	switch callee.FullName() {
	case "strings.ToLower", "strings.TrimSpace", "github.com/lib/pq.QuoteIdentifier":
		return t.textWithin(v.with(call.Args[0]), depth-1)
	case "fmt.Sprintf":
		args := call.Args[1:]
		return formatVerb.ReplaceAllStringFunc(t.textWithin(v.with(call.Args[0]), depth-1), func(verb string) string {
			if verb == "%%" {
				return "%"
			}
			if len(args) == 0 || strings.Contains(verb, "[") {
				return sqltext.Hole
			}
			arg := args[0]
			args = args[1:]
			return t.textWithin(v.with(arg), depth-1)
		})
	}
	return sqltext.Hole
}

// isTrue reports whether v is the constant true, or a pointer to it.
func (t tracer) isTrue(v value) bool { return v.expr != nil && t.text(v) == "true" }

// chain returns the calls of library methods that v is the result of, from the last to the first.
func (t tracer) chain(v value) []value {
	var calls []value
	pending := t.trace(v)
	for len(pending) > 0 {
		link := pending[0]
		pending = pending[1:]
		if slices.ContainsFunc(calls, func(seen value) bool { return seen.expr == link.expr }) {
			continue
		}
		calls = append(calls, link)
		pending = append(pending, t.trace(link.receiver())...)
	}
	return calls
}

// receiver returns the value on which v calls a method. Its expr is nil when v is no such call.
func (v value) receiver() value {
	if call, callee := v.call(); callee != nil && callee.Signature().Recv() != nil {
		if method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
			return v.with(method.X)
		}
	}
	return v.with(nil)
}

// callsIn returns the calls of a chain by the names of their functions, with the arguments of each.
func callsIn(chain []value) map[string][]value {
	calls := map[string][]value{}
	for _, link := range slices.Backward(chain) {
		if call, callee := link.call(); callee != nil {
			args := calls[callee.Name()]
			for _, arg := range call.Args {
				args = append(args, link.with(arg))
			}
			calls[callee.Name()] = append([]value{}, args...)
		}
	}
	return calls
}
