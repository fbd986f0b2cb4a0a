package libs

import (
	"go/types"
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// The SDKs of payment providers.

func init() {
	register(paymentRule, "github.com/stripe/stripe-go", "github.com/plutov/paypal", "github.com/adyen/adyen-go-api-library", "github.com/razorpay/razorpay-go",
		"github.com/braintree-go/braintree-go", "github.com/square/square-go-sdk", "github.com/VictorAvelar/mollie-api-go", "github.com/PaddleHQ/paddle-go-sdk",
		"github.com/chargebee/chargebee-go", "github.com/smartwalle/alipay", "github.com/wechatpay-apiv3/wechatpay-go", "github.com/go-pay/gopay",
		"github.com/midtrans/midtrans-go", "github.com/xendit/xendit-go", "github.com/gocardless/gocardless-pro-go", "github.com/lightninglabs/lndclient")
}

var staysLocal = regexp.MustCompile(`^(New.|Parse|Marshal|Unmarshal|Construct|Load|Sign)`)

func paymentRule(l *Library, callee *callgraph.Callee) *Rule {
	sig := callee.Obj.Signature()
	switch name := callee.Name; {
	case name == "SetIdempotencyKey" && sig.Params().Len() == 1 && sig.Results().Len() == 0:
		return computes(func(c *flow.Call) *flow.Value {
			c.SetMember(c.Recv, sig.Recv().Type(), "IdempotencyKey", c.New(nil, c.Arg(0)))
			return flow.Void
		})
	case !returnsError(callee) || sig.Results().Len() < 2 || strings.HasSuffix(callee.Pkg, "webhook"):
		return nil
	case strings.Contains(callee.Pkg, "stripe") && !takesParams(sig):
		return nil
	case staysLocal.MatchString(name) || name == "New" && callee.Recv == "" && !takesParams(sig):
		return nil
	}
	return l.outboundRule(callee, flow.Payment)
}

func takesParams(sig *types.Signature) bool {
	for param := range sig.Params().Variables() {
		if _, name := callgraph.TypeName(param.Type()); strings.HasSuffix(name, "Params") {
			return true
		}
	}
	return false
}
