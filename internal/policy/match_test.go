package policy

import (
	"strings"
	"testing"
	"time"
)

func TestMatching(t *testing.T) {
	for _, test := range []struct {
		entry   string
		yes, no []string // a route's method and path, a function's package and name, or a name
	}{
		{"route: POST /v1/pay", []string{"POST /v1/pay", "ANY /v1/pay"}, []string{"GET /v1/pay", "POST /v1/pay/x", "POST /v1/Pay"}},
		{"route: ANY /v1/pay/", []string{"DELETE /v1/pay"}, []string{"DELETE /v1"}},
		{"route: POST /", []string{"POST /"}, []string{"POST /a"}},
		{"route: POST /v1/*/pay", []string{"POST /v1/{id}/pay", "POST /v1/me/pay"}, []string{"POST /v1/pay", "POST /v1/a/b/pay"}},
		{"route: POST /v1/**", []string{"POST /v1", "POST /v1/a/{b}"}, []string{"POST /v10"}},
		{"route: POST /**/pay/**/x", []string{"POST /pay/x", "POST /a/pay/x/pay/b/x"}, []string{"POST /pay/x/y"}},
		{"route: POST /o/{a}/i/:b", []string{"POST /o/{order}/i/{item}"}, []string{"POST /o/mine/i/{item}"}},
		{"route: POST /o/{a:[0-9]{4}}:pay", []string{"POST /o/{id}:pay"}, []string{"POST /o/{id}"}},
		{"route: POST /o/mine", nil, []string{"POST /o/{id}"}},
		{"rpc: /billing.v1.Billing/*", []string{"/billing.v1.Billing/Pay"}, []string{"/billing.v1.BillingAdmin/Pay"}},
		{"rpc: /*.Billing/Create*", []string{"/billing.v2.Billing/CreateInvoice"}, []string{"/billing.v2.Billing/Get"}},
		{"func: pay.Service.Pay", []string{"a.com/x/pay Service.Pay", "pay Service.Pay", "a.com/pay/v2 Service.Pay"}, []string{"a.com/repay Service.Pay", "a.com/pay Pay"}},
		{"func: x/pay.Do", []string{"a.com/x/pay Do"}, []string{"a.com/y/pay Do", "pay Do"}},
		{"func: a.com/nats.go.Conn.Publish", []string{"a.com/nats.go Conn.Publish"}, []string{"b.com/nats.go Conn.Publish"}},
		{"func: worker.*", []string{"a/worker Run", "a/worker Payouts.Handle"}, []string{"a/worker/sub Run"}},
		{"func: worker.*.Handle*", []string{"a/worker Payouts.HandleOne"}, []string{"a/worker Handle"}},
		{"table: ledger_*", []string{"ledger_entries", "public.Ledger_Lines"}, []string{"ledger"}},
		{"table: billing.fees", []string{"fees", "billing.fees"}, []string{"other.fees"}},
	} {
		key, pattern, _ := strings.Cut(test.entry, ": ")
		e := map[string]Entry{"route": {Route: pattern}, "rpc": {RPC: pattern}, "func": {Func: pattern}, "table": {Table: pattern}}[key]
		if e.String() != test.entry || !e.Valid() {
			t.Errorf("%s is written %s, and valid is %t", test.entry, e, e.Valid())
		}
		for want, names := range map[bool][]string{true: test.yes, false: test.no} {
			for _, name := range names {
				first, second, _ := strings.Cut(name, " ")
				if got := e.MatchesRoute(first, second) || e.MatchesRPC(name) || e.MatchesFunc(first, second) || e.MatchesTable(name); got != want {
					t.Errorf("%s on %s: got %t", e, name, got)
				}
			}
		}
	}
}

func TestExemptionLastsThroughItsLastDay(t *testing.T) {
	e := Entry{Until: time.Date(2030, 6, 30, 0, 0, 0, 0, time.UTC)}
	evening := time.Date(2030, 6, 30, 23, 59, 0, 0, time.FixedZone("west", -8*60*60))
	if e.Expired(evening) || !e.Expired(evening.Add(time.Minute)) || (Entry{}).Expired(evening) {
		t.Error("an exemption ends at the local midnight after its date, and only if it has one")
	}
}
