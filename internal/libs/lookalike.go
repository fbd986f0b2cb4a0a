package libs

import (
	"go/types"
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
