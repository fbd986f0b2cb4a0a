package libs

import (
	"go/types"
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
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

// transactionHelperRule covers the libraries that run a callback in a transaction, and give it a handle of their own.
func transactionHelperRule(l *Library, callee *callgraph.Callee) *Rule {
	params := callee.Obj.Signature().Params()
	if !transactionHelpers.Has(callee.Name) || callgraph.IsStandard(callee.Pkg) || !returnsError(callee) {
		return nil
	}
	for param := range params.Variables() {
		if work, ok := param.Type().Underlying().(*types.Signature); ok && work.Params().Len() > 0 && !flow.IsContext(work.Params().At(work.Params().Len()-1).Type()) {
			return supports(l.inTransaction)
		}
	}
	return nil
}

const transactionHelpers Set = "Tx InTx WithTx RunInTx ExecTx ExecuteTx DoInTx Transact Transaction InTransaction WithTransaction RunInTransaction"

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
