package schema

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// maxTraceSteps bounds the search for where one expression comes from, with all that its text is made of.
const maxTraceSteps = 20000

// tracer finds the expressions that a value comes from, whatever the order of statements. A list stands for its items.
type tracer struct {
	*bindings
	steps *int // of the question under way; nil between questions
}

// asking returns a tracer whose searches share one budget, or else searches within searches would multiply.
func (t tracer) asking() tracer {
	if t.steps == nil {
		t.steps = new(int)
	}
	return t
}

type search struct {
	tracer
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
	s := search{tracer: t.asking(), visited: map[visit]bool{}}
	s.follow(v, 0)
	return s.found
}

func (s *search) follow(v value, result int) {
	if *s.steps++; *s.steps > maxTraceSteps || v.pkg.Info.Types[v.expr].Value != nil {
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
	if variable == nil || s.of(variable.Origin()) == nil {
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
	for _, b := range s.of(variable) {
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
	case callee != nil && result < callee.Signature().Results().Len() && s.of(callee.Origin().Signature().Results().At(result)) != nil:
		choices, _ := v.choices.choose(callee.Pos(), call.Lparen)
		s.bound(callee.Origin().Signature().Results().At(result), choices)
	default:
		s.found = append(s.found, v)
	}
}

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

// callsIn returns the calls of a chain by the names of their functions, with the arguments of each.
func callsIn(chain []value) map[string][]value {
	calls := map[string][]value{}
	for _, link := range slices.Backward(chain) {
		if _, callee := link.call(); callee != nil {
			calls[callee.Name()] = append(calls[callee.Name()], link.arguments()...)
		}
	}
	return calls
}

// maxLinks bounds a chain whose variable is assigned from itself.
const maxLinks = 16

// directly returns the first argument of the method in the very chain that call ends, of which a variable may hold a
// part. A handle with several sources is shared too widely to follow it further.
func (t tracer) directly(call value, method string) value {
	link := call.receiver()
	for range maxLinks {
		if _, named := link.expr.(*ast.Ident); named {
			if sources := t.trace(link); len(sources) == 1 {
				link = sources[0]
			}
		}
		if link.expr == nil {
			break
		}
		if _, callee := link.call(); callee != nil && callee.Name() == method {
			return first(link.arguments())
		}
		link = link.receiver()
	}
	return value{}
}
