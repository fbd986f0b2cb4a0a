package report

import (
	"strings"
	"testing"

	"github.com/idemlint/idemlint/internal/result"
)

func sampleAudit() Audit {
	sample := &result.Report{
		Silenced:   []result.Silenced{{Finding: racyInsert(), By: result.ByBaseline}},
		Disabled:   []string{"unbounded-queue"},
		Provenance: result.Provenance{Module: "example.com/shop", Commit: "abc", Version: "v1.0.0", PolicyFile: "/repo/.idemlint.yml", PolicyDigest: "d1"},
	}
	sample.Unanalysed = []result.Unanalysed{{File: "/repo/shop/find.go", Line: 70, Reason: "SQL built at run time"}}
	sample.Operations = []result.Operation{
		{Name: "GET /health", Position: at("api.go", 1, 1), Status: result.Harmless},
		{
			Name: "POST /payments", Function: "api.pay", Position: at("api.go", 2, 1), Required: true, Status: result.Guarded,
			Guards:  []result.Guard{{Position: at("api.go", 3, 1), Description: "idem.Do", Key: "the body", Lifetime: "for ever", Replays: true}},
			Effects: []result.Effect{{Position: at("api.go", 4, 1), Description: "inserts into ledger", Guarded: true}},
		},
		{Name: "POST /refunds", Function: "api.refund", Position: at("api.go", 5, 1), Unlisted: true, Status: result.Unguarded, Reason: "no guard"},
	}
	return Audit{Dir: "/repo/shop", Report: sample}
}

func TestAuditAsText(t *testing.T) {
	compare(t, printed(t, sampleAudit().Write, Text), `Needs attention
  unguarded   POST /refunds
              api.go:5: api.refund, missing from the policy
              no guard

Meets the policy
  guarded     POST /payments
              api.go:2: api.pay, required by the policy
              api.go:3: guard: idem.Do
              key from: the body; remembered: for ever; a duplicate gets: the stored answer
              api.go:4: guarded effect: inserts into ledger

Not required, and harmless
  harmless    GET /health

Silenced findings
  pay/pay.go:41: racy-insert, by baseline

Not analysed
  find.go:70: SQL built at run time

Audited
  module: example.com/shop
  commit: abc, with uncommitted changes
  policy: ../.idemlint.yml, digest d1
  disabled checks: unbounded-queue
  build tags: none
  tool: idemlint v1.0.0

1 operation must be idempotent: 1 guarded. The policy leaves out 1 operation that can move money.
`)
}

func TestAuditAsJSON(t *testing.T) {
	for _, audit := range []Audit{sampleAudit(), {Report: &result.Report{}}} {
		if text := printed(t, audit.Write, JSON); strings.Contains(text, "null") || strings.Contains(text, "/repo") {
			t.Errorf("a null or an absolute path in:\n%s", text)
		}
	}
	if got := sampleAudit().document().Summary; got != (summary{Required: 1, Guarded: 1, Unlisted: 1}) {
		t.Errorf("the summary is %+v", got)
	}
}

func TestAuditPassesOnlyOnEvidence(t *testing.T) {
	guarded := result.Operation{Required: true, Status: result.Guarded}
	for name, c := range map[string]struct {
		operations []result.Operation
		broken     []result.Unanalysed
		want       string
	}{
		"guarded":          {operations: []result.Operation{guarded, {Status: result.Unguarded}}, want: "pass"},
		"unverified":       {operations: []result.Operation{guarded, {Required: true, Status: result.Unverified}}, want: "fail"},
		"unlisted":         {operations: []result.Operation{{Unlisted: true, Status: result.Guarded}}, want: "fail"},
		"nothing required": {operations: []result.Operation{{Status: result.Unguarded}}, want: "empty"},
		"broken package":   {operations: []result.Operation{guarded}, broken: []result.Unanalysed{{}}, want: "incomplete"},
	} {
		audit := Audit{Report: &result.Report{Result: result.Result{Operations: c.operations}, Broken: c.broken}}
		if got := audit.document().Outcome(); got != c.want {
			t.Errorf("%s: the outcome is %s, want %s", name, got, c.want)
		}
	}
}
