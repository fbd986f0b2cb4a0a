package libs

import (
	"go/types"
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// What libraries give to one attempt of a request, and not to its retry.

var attemptID = regexp.MustCompile(`(?i)^(get|x-)?(req|request|trace|span)[-_]?id(key)?$`)

// attemptFields are the fields of a request, a delivery or a job that change when it comes again.
var attemptFields = map[string]Set{
	"net/http":                              "RemoteAddr",
	"github.com/rabbitmq/amqp091-go":        "DeliveryTag Redelivered",
	"github.com/streadway/amqp":             "DeliveryTag Redelivered",
	"github.com/riverqueue/river/rivertype": "Attempt AttemptedAt",
}

// IsPerAttempt reports whether v, apart from what it is made of, may be another when the same request comes again.
func IsPerAttempt(v *flow.Value) bool {
	switch {
	case v.Kind == flow.Field && v.Has(flow.FromContext) && len(v.Args) == 1:
		// What the module itself puts in a context is followed, so this id is a library's.
		name, _ := v.Args[0].Text()
		return attemptID.MatchString(name)
	case v.Kind == flow.Field && len(v.Args) == 1 && v.Args[0].Type != nil:
		pkg, _ := callgraph.TypeName(v.Args[0].Type)
		return attemptFields[pkg].Has(v.Name)
	case v.Kind != flow.Result || v.Callee == nil:
		return false
	case len(v.Args) == 0 && !callgraph.IsStandard(v.Callee.Pkg) && !v.Has(flow.FromState) && isScalar(v.Type):
		// A function that was not followed made it out of nothing. Out of a context, it is most often the caller's identity.
		return v.Callee.Obj == nil || v.Callee.Obj.Signature().Params().Len() == 0 || !v.Callee.Own && givesAttemptID(v.Callee)
	case v.Callee.Own:
		return false
	}
	return givesAttemptID(v.Callee)
}

func givesAttemptID(callee *callgraph.Callee) bool {
	switch callee.Name {
	case "Header":
		return callee.Recv == "ResponseWriter" || callee.Recv == "Response"
	case "Incr":
		return strings.Contains(callee.Pkg, "redis")
	}
	return Set("GetReqID TraceID SpanID GetRespHeader GetRetryCount").Has(callee.Name) || strings.HasSuffix(callee.Pkg, "/requestid")
}

func isScalar(t types.Type) bool {
	if t == nil {
		return false
	}
	switch t.Underlying().(type) {
	case *types.Basic, *types.Array:
		return true
	}
	return false
}
