package entry

import (
	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
)

func init() {
	for _, pkg := range []string{"", "/context", "/core/router", "/core/memstore"} {
		frameworks["github.com/kataras/iris"+pkg] = irisRule
	}
}

// Iris runs a chain as fiber does: it goes on only at Next.
var irisStyle = &style{copies: true, serve: serveOnNext}

func irisRule(callee *callgraph.Callee) *libs.Rule {
	switch name := callee.Name; {
	case libs.Set("New Default").Has(callee.Local()):
		return computes(newRouter(irisStyle))
	case callee.Recv == "Context":
		return irisContextRule(name)
	case callee.Local() == "Store.Set":
		return &libs.Rule{Reach: callgraph.Supports, Meaning: setLocal}
	case libs.Set("Store.Get Store.GetString").Has(callee.Local()):
		return computes(getLocal)
	case libs.Set("Party APIBuilder").Has(callee.Recv) && isRouteMethod(name, "Use UseGlobal UseRouter Party PartyFunc Handle"):
		return registers(irisRegister)
	}
	return nil
}

func irisRegister(c *flow.Call) *flow.Value {
	switch r := routerOf(c, c.Recv, irisStyle); c.Name() {
	case "Use":
		r.use(c, c.Spread())
	case "UseGlobal", "UseRouter":
		r.everywhere = append(r.everywhere, layersOf(c, c.Spread())...)
	case "Party":
		return c.Wrap(r.group(pathText(c, c.Arg(0)), layersOf(c, c.Spread()[1:])), c.ResultType(0))
	case "PartyFunc":
		return inGroup(c, r.group(pathText(c, c.Arg(0)), nil))
	default:
		routeByName(c, r, false)
	}
	return c.Return(nil)
}

func irisContextRule(name string) *libs.Rule {
	switch {
	case name == "Next":
		return &libs.Rule{Reach: callgraph.Acts, Meaning: callNext}
	case libs.Set("StatusCode StopWithStatus StopWithText StopWithError StopWithPlainError StopWithJSON StopWithProblem").Has(name):
		return responds(firstArgument)
	}
	return nil
}
