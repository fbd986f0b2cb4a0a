package libs

import (
	"go/types"
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
)

// lookalikeRule covers the libraries that wrap database/sql or pgx, for replicas or tracing, and keep their methods.
func lookalikeRule(l *Library, callee *callgraph.Callee) *Rule {
	recv := callee.Obj.Signature().Recv()
	if recv == nil {
		return nil
	}
	exec, _, _ := types.LookupFieldOrMethod(recv.Type(), true, nil, "ExecContext")
	if exec == nil {
		exec, _, _ = types.LookupFieldOrMethod(recv.Type(), true, nil, "Exec")
	}
	method, ok := exec.(*types.Func)
	if !ok || method.Signature().Results().Len() != 2 {
		return nil
	}
	if pkg, _ := callgraph.TypeName(method.Signature().Results().At(0).Type()); pkg != "database/sql" && !strings.HasSuffix(pkg, "/pgconn") {
		return nil
	}
	return sqlRule(l, callee)
}

var generatorName = regexp.MustCompile(`^(Must)?(Generate|Gen|New|Next)\w*(UUID|Uuid|ULID|ID|Id|Token|Nonce)(V\d|v\d)?$|^(Generate|Gen|New)?Rand(om)?[A-Z]`)

// generatorRule covers the libraries that make an ID or a token out of nothing but a length.
func generatorRule(_ *Library, callee *callgraph.Callee) *Rule {
	sig := callee.Obj.Signature()
	if sig.Recv() != nil || sig.Results().Len() == 0 || callgraph.IsStandard(callee.Pkg) || !generatorName.MatchString(callee.Name) {
		return nil
	}
	for param := range sig.Params().Variables() {
		if basic, ok := param.Type().(*types.Basic); !ok || basic.Kind() != types.Int {
			return nil
		}
	}
	return computes(random)
}
