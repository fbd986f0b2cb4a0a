package entry

import (
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
	"github.com/idemlint/idemlint/internal/result"
)

// style is how one framework runs a route.
type style struct {
	// serve runs the layers and then the handler, which calls reached first. Its arguments are the writer and the request.
	serve func(m *flow.Machine, layers []layer, handler *flow.Value, reached func(), args []*flow.Value) *flow.Value
	// copies says that a group or route keeps the middleware that there was when it was made.
	copies bool
}

// router is any framework's router, or a group in one.
type router struct {
	flow.Inert
	style   *style
	machine *flow.Machine
	parent  *router
	prefix  string
	methods []string
	// layers come after the parent's, unless the style copied those in.
	layers []layer
	// everywhere wraps every route, whenever it was added.
	everywhere []layer
	// stripped and inner are set for http.StripPrefix: the prefix that it removes, and the handler behind it.
	stripped string
	inner    *flow.Value
	// scoped is middleware for the paths under a prefix, kept by the outermost router.
	scoped []scopedLayers
}

type scopedLayers struct {
	prefix string
	layers []layer
}

type route struct {
	router  *router
	methods []string
	path    string
	layers  []layer
	handler *flow.Value
	place   flow.Place
	when    cond.Cond
	// nests says that a router behind it sees only the rest of the path.
	nests bool
	// unnamed says that nothing is known of its own part of the path.
	unnamed bool
}

func newRouter(s *style) flow.Meaning {
	return func(c *flow.Call) *flow.Value { return c.Wrap(&router{style: s, machine: c.Machine}, c.ResultType(0)) }
}

// routerOf returns the router that v is. One that the run did not make is taken to be the outermost.
func routerOf(c *flow.Call, v *flow.Value, s *style) *router {
	for _, alt := range c.Alternatives(v) {
		if v = alt.Unboxed(); v.Kind != flow.Nil {
			break
		}
	}
	if r, ok := v.Object.(*router); ok && r.machine == c.Machine {
		return r
	}
	known := flow.State[registry](c.Machine)
	if known.routers == nil {
		known.routers = map[uint64]*router{}
	}
	if known.routers[v.ID] == nil {
		known.routers[v.ID] = &router{style: s, machine: c.Machine}
	}
	return known.routers[v.ID]
}

// Method implements flow.Object.
func (r *router) Method(c *flow.Call) *flow.Value {
	if c.Callee != nil && (c.Name() == "ServeHTTP" || c.Name() == "ProcessTask") {
		return r.dispatch(c.Machine, c.Args)
	}
	return nil
}

// dispatch hands the request to the route that this run serves.
func (r *router) dispatch(m *flow.Machine, args []*flow.Value) *flow.Value {
	if r.inner != nil {
		return call(m, m.Adopt(r.inner), "ServeHTTP", toError, args...)
	}
	if target := flow.State[request](m).targets[r.root()]; target != nil {
		target(m, args)
	}
	return flow.Void
}

func (r *router) root() *router {
	for r.parent != nil {
		r = r.parent
	}
	return r
}

func (r *router) group(prefix string, layers []layer) *router {
	if r.style.copies {
		layers = slices.Concat(r.layers, layers)
	}
	return &router{style: r.style, machine: r.machine, parent: r, prefix: joinPath(r.prefix, prefix), methods: r.methods, layers: layers}
}

func (r *router) use(c *flow.Call, middleware []*flow.Value) {
	r.layers = append(slices.Clip(r.layers), layersOf(c, middleware)...)
}

// handle registers a handler under each path that the value may be.
func (r *router) handle(c *flow.Call, methods []string, path, handler *flow.Value, middleware []*flow.Value) (last *route) {
	spellings, _ := c.Spellings(path, unknownPart)
	for _, spelling := range spellings {
		last = &route{router: r, methods: methods, path: joinPath(r.prefix, spelling.Text), handler: handler, place: c.Here(), when: spelling.Path}
		last.unnamed = spelling.Text == unknownPart
		for _, scoped := range r.root().scoped {
			if strings.HasPrefix(last.path+"/", strings.TrimSuffix(scoped.prefix, "/")+"/") {
				last.layers = append(last.layers, scoped.layers...)
			}
		}
		if r.style.copies {
			last.layers = append(last.layers, r.layers...)
		}
		last.layers = append(last.layers, layersOf(c, middleware)...)
		known := flow.State[registry](c.Machine)
		known.routes = append(known.routes, last)
	}
	return last
}

// unknownPart stands for a part of a path that is not known. A whole prefix that is not known is most often empty.
const unknownPart = "\x00"

func pathText(c *flow.Call, v *flow.Value) string {
	spellings, _ := c.Spellings(v, unknownPart)
	if len(spellings) == 0 {
		return ""
	}
	return spellings[0].Text
}

func joinPath(prefix, path string) string {
	path = strings.ReplaceAll(strings.TrimPrefix(path, unknownPart), unknownPart, "{?}")
	if path == "" {
		return prefix
	}
	return strings.TrimSuffix(prefix, "/") + "/" + strings.TrimPrefix(path, "/")
}

var (
	bracedParameter = regexp.MustCompile(`\{(\w+)(\.\.\.|:(?:[^{}]|\{[^{}]*\})*)\}`)
	markedParameter = regexp.MustCompile(`(^|[/.-])[:*](\w+(?:-\w+)*)(<[^>]*>)?\??`)
)

// routePath spells a path alike for every framework.
func routePath(path string) string {
	path = bracedParameter.ReplaceAllString(strings.ReplaceAll(path, "{$}", ""), "{$1}")
	path = strings.TrimRight(markedParameter.ReplaceAllString(path, "$1{$2}"), "/")
	if path == "" {
		return "/"
	}
	return path
}

const (
	anyMethod            = "ANY"
	httpMethods libs.Set = "GET POST PUT PATCH DELETE HEAD OPTIONS CONNECT TRACE"
)

// methodNamed returns the HTTP method that a router's own method of this name registers, or "".
func methodNamed(name string) string {
	switch name = strings.ToUpper(name); {
	case httpMethods.Has(name):
		return name
	case name == "ANY" || name == "ALL":
		return anyMethod
	}
	return ""
}

func methodsIn(c *flow.Call, values ...*flow.Value) []string {
	var methods []string
	for _, v := range values {
		if name, ok := c.Narrow(v).Text(); ok {
			methods = append(methods, strings.ToUpper(name))
		} else if v.Kind == flow.List {
			for _, e := range c.Elements(v) {
				methods = append(methods, methodsIn(c, e.Value)...)
			}
		}
	}
	return methods
}

// hop is a step on a request's way from the server to a route.
type hop struct {
	route  *route
	layers []layer
}

type mounting struct {
	route    *route
	stripped string
}

// resolveRoutes gives each route its full path, through the routers that it is mounted in.
func (r *registry) resolveRoutes(t *flow.Trace) []*Point {
	mounts := map[*router][]mounting{}
	var leaves []*route
	for _, rt := range r.routes {
		inner, stripped := routerWithin(t, rt.when, rt.handler)
		if inner != nil && inner != rt.router.root() {
			mounts[inner] = append(mounts[inner], mounting{rt, stripped})
		} else if !servesRPC(t, rt.handler) {
			leaves = append(leaves, rt)
		}
	}
	servers := map[*router]*flow.Value{}
	for _, server := range slices.Concat([]*flow.Value{t.Result}, r.servers) {
		if inner, _ := routerWithin(t, t.Returned, server); inner != nil && t.Under(t.Returned, server).Unboxed().Kind == flow.Func {
			servers[inner] = t.Under(t.Returned, server)
		}
	}
	var points []*Point
	var climb func(path string, hops []hop)
	climb = func(path string, hops []hop) {
		const maxNesting = 8
		outer := hops[0].route.router.root()
		if len(mounts[outer]) == 0 || len(hops) > maxNesting {
			points = append(points, routePoints(path, hops, servers[outer])...)
			return
		}
		for _, mount := range mounts[outer] {
			prefix := mount.stripped
			if mount.route.nests {
				prefix = mount.route.path
			}
			climb(joinPath(prefix, path), append([]hop{hopOf(t, mount.route)}, hops...))
		}
	}
	for _, leaf := range leaves {
		if leaf.unnamed {
			leaf.path = joinPath(leaf.path, "{?}")
		}
		climb(leaf.path, []hop{hopOf(t, leaf)})
	}
	return points
}

func hopOf(t *flow.Trace, rt *route) hop {
	layers := rt.layers
	for r := rt.router; r != nil; r = r.parent {
		if !r.style.copies {
			layers = slices.Concat(r.layers, layers)
		}
		layers = slices.Concat(r.everywhere, layers)
	}
	settled := *rt
	settled.handler = t.Under(rt.when, rt.handler)
	return hop{&settled, settle(t, rt.when, layers)}
}

func routePoints(path string, hops []hop, server *flow.Value) []*Point {
	serve := func(m *flow.Machine) *flow.Value {
		state := flow.State[request](m)
		state.targets = map[*router]func(*flow.Machine, []*flow.Value){}
		result := flow.Void
		for i, h := range hops {
			state.targets[h.route.router.root()] = func(m *flow.Machine, args []*flow.Value) {
				reached := func() {}
				if i == len(hops)-1 {
					reached = func() { enterHandler(m) }
				}
				result = h.route.router.style.serve(m, h.layers, m.Adopt(h.route.handler), reached, args)
			}
		}
		args := []*flow.Value{incoming(m, "w"), incoming(m, "r")}
		if server != nil {
			call(m, m.Adopt(server), "ServeHTTP", toError, args...)
		}
		// Middleware that hides the router from view is left out, and not the route.
		for i := 0; !state.handled && i < len(hops); i++ {
			m.Path = cond.True
			hops[i].route.router.dispatch(m, args)
		}
		return result
	}
	leaf := hops[len(hops)-1].route
	bare := func(m *flow.Machine) *flow.Value {
		args := []*flow.Value{incoming(m, "w"), incoming(m, "r")}
		return leaf.router.style.serve(m, nil, m.Adopt(leaf.handler), func() { enterHandler(m) }, args)
	}
	rewritten := slices.ContainsFunc(hops[:len(hops)-1], func(h hop) bool { return !h.route.nests })
	methods := leaf.methods
	if len(methods) == 0 {
		methods = []string{anyMethod}
	}
	chain := server
	for _, h := range hops {
		chain = flow.Term(flow.Tuple, "", chain, chainOf(h.route.handler, h.layers))
	}
	points := make([]*Point, len(methods))
	for i, method := range methods {
		points[i] = &Point{
			Kind: result.Route, Name: method + " " + routePath(path), Place: leaf.place, Chain: chain.ID,
			serve: serve, bare: bare, rewritten: rewritten,
		}
	}
	return points
}

// routerWithin returns the router that a handler is or wraps, and the prefix that is stripped on the way to it.
func routerWithin(t *flow.Trace, path cond.Cond, handler *flow.Value) (found *router, stripped string) {
	const maxWrapping = 24
	seen := map[uint64]bool{}
	var search func(v *flow.Value, depth int)
	search = func(v *flow.Value, depth int) {
		if v == nil || found != nil || depth > maxWrapping || seen[v.ID] && v.Kind != flow.Boxed {
			return
		}
		seen[v.ID] = true
		switch r, _ := v.Object.(*router); {
		case r != nil && r.inner != nil:
			stripped += r.stripped
			search(r.inner, depth+1)
		case r != nil:
			found = r.root()
		case v.Kind == flow.Func && v.Fn != nil:
			for i, binding := range v.Args {
				if free := v.Fn.FreeVars[i].Type(); isRouterType(flow.Elem(free)) || isRouterType(free) {
					search(t.Load(binding), depth+1)
				}
			}
		case v.Kind == flow.Choice || v.Kind == flow.Boxed || v.Kind == flow.Tuple:
			for _, arg := range v.Args {
				search(arg, depth)
			}
		}
	}
	if path != cond.False {
		t.Path = path
		search(handler, 0)
		t.Path = cond.True
	}
	return found, stripped
}
