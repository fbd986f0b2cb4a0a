package draft

import (
	"fmt"
	"slices"
	"testing"

	"github.com/idemlint/idemlint/internal/policy"
	"github.com/idemlint/idemlint/internal/result"
)

func readBack(t *testing.T, operations ...result.Operation) *policy.Policy {
	t.Helper()
	text := New(operations).YAML()
	read, err := policy.Parse(policy.FileName, text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return read
}

func TestDraftLoadsAndMatchesWhatItNames(t *testing.T) {
	reaching := func(kind result.OperationKind, name string, effects ...result.Effect) result.Operation {
		return result.Operation{Kind: kind, Name: name, PolicyName: "a.com/shop/api.Server.Handle", Effects: effects}
	}
	ledger := result.Effect{Table: "ledger_entries"}
	read := readBack(t,
		reaching(result.Route, "POST /v1/orders/{id}:pay", ledger, result.Effect{Table: "page_views", Columns: []string{"credit_id", "status"}}),
		reaching(result.Route, "ANY /tips/#/{rest...}", result.Effect{Table: "users", Columns: []string{"balance_cents"}}),
		reaching(result.Route, "PUT /users", result.Effect{Table: "users", Columns: []string{"name"}}),
		reaching(result.Route, "POST /mail", result.Effect{Func: "a.com/shop/mail.Send"}),
		reaching(result.Route, "POST (a path made at run time)", ledger),
		reaching(result.RPC, "/shop.v1.Shop/Buy", result.Effect{Func: "a.com/shop/psp.Client.Charge", Payment: true, Description: "calls\nStripe"}),
	)
	want := "[func: a.com/shop/psp.Client.Charge table: ledger_entries table: users] " +
		"[func: a.com/shop/api.Server.Handle route: ANY /tips/#/{rest...} route: POST /v1/orders/{id}:pay route: PUT /users rpc: /shop.v1.Shop/Buy]"
	if got := fmt.Sprint(read.Effects, read.Require); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
	matches := []bool{
		read.Effects[0].MatchesFunc("a.com/shop/psp", "Client.Charge"),
		read.Effects[1].MatchesTable("ledger_entries"),
		read.Require[0].MatchesFunc("a.com/shop/api", "Server.Handle"),
		read.Require[1].MatchesRoute("ANY", "/tips/#/{rest...}"),
		read.Require[2].MatchesRoute("POST", "/v1/orders/{id}:pay"),
		read.Require[4].MatchesRPC("/shop.v1.Shop/Buy"),
	}
	if slices.Contains(matches, false) {
		t.Errorf("matches: %v", matches)
	}
}

func TestDraftOfNothingLoads(t *testing.T) {
	if read := readBack(t); len(read.Effects)+len(read.Require)+len(read.Exempt) > 0 {
		t.Errorf("got %+v", read)
	}
}
