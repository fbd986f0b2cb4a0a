package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/idemlint/idemlint/examples/payments/api"
	"github.com/idemlint/idemlint/examples/payments/bank"
	"github.com/idemlint/idemlint/internal/pgtest"
	"github.com/idemlint/idemlint/runtime/idemtest"
)

// bodies holds a request for each operation. Each one that moves money posts one entry to the wallet "main".
var bodies = map[string]string{
	"GET /v1/wallets/{wallet}":        ``,
	"POST /v1/payments":               `{"wallet": "main", "amount": 500, "external_id": "order-1"}`,
	"POST /v1/transfers":              `{"wallet": "main", "amount": 500, "to": "savings"}`,
	"POST /v1/vouchers/{code}/redeem": `{"wallet": "main"}`,
	"POST /v1/payouts":                `{"wallet": "main", "amount": 500, "reference": "payout-1", "iban": "XX00"}`,
	"POST /webhooks/deposits":         `{"wallet": "main", "amount": 500, "event_id": "event-1"}`,
	"POST /support/credits":           `{"wallet": "main", "amount": 500}`,
}

// A slow ledger holds each race open for long enough that it shows on every run.
const setUp = `
INSERT INTO vouchers (code, amount) VALUES ('WELCOME', 500);
CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.25); RETURN NEW; END';
CREATE TRIGGER linger BEFORE INSERT ON ledger_entries FOR EACH ROW EXECUTE FUNCTION linger();`

func TestPlantedFaultsAreFound(t *testing.T) {
	var checks []string
	for _, finding := range idemlint(t).Findings {
		checks = append(checks, finding.Check)
	}
	slices.Sort(checks)
	if !slices.Equal(checks, wantFindings) {
		t.Errorf("found %v, want %v", checks, wantFindings)
	}
}

func TestAuditAgreesWithDatabase(t *testing.T) {
	operations := idemlint(t, "audit").Operations
	if len(operations) != len(bodies) {
		t.Fatalf("the audit lists %v, want %d operations", operations, len(bodies))
	}
	var guarded []string
	for _, operation := range operations {
		if operation.Status == "guarded" {
			guarded = append(guarded, operation.Name)
		}
		t.Run(operation.Name, func(t *testing.T) {
			seen := duplicate(t, operation.Name)
			agrees := map[string]bool{
				"guarded":   seen.entries == 1 && seen.transfers <= 1 && len(seen.complaints) == 0,
				"unguarded": seen.entries > 1 && len(seen.complaints) > 0,
				"harmless":  seen.entries == 0 && seen.transfers == 0,
			}
			t.Logf("audited %s; ledger entries: %d, bank transfers: %d", operation.Status, seen.entries, seen.transfers)
			if !agrees[operation.Status] {
				t.Errorf("the database disagrees with the audit; idemtest says %q", seen.complaints)
			}
		})
	}
	slices.Sort(guarded)
	if !slices.Equal(guarded, wantGuarded) {
		t.Errorf("guarded: %q, want %q", guarded, wantGuarded)
	}
}

// outcome is what the duplicates of one request did. As a testing.TB, it collects idemtest's complaints.
type outcome struct {
	testing.TB
	entries, transfers int
	complaints         []string
}

func (o *outcome) Errorf(format string, args ...any) {
	o.complaints = append(o.complaints, fmt.Sprintf(format, args...))
}

func duplicate(t *testing.T, operation string) *outcome {
	t.Helper()
	migration, err := os.ReadFile("migrations/0001_tables.sql")
	if err != nil {
		t.Fatal(err)
	}
	pool := pgtest.Pool(t, string(migration), setUp)
	var paidKeys sync.Map
	fakeBank := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		paidKeys.Store(r.Header.Get("Idempotency-Key"), true)
	}))
	defer fakeBank.Close()
	service, err := api.New(t.Context(), pool, &bank.Client{URL: fakeBank.URL})
	if err != nil {
		t.Fatal(err)
	}

	method, path, _ := strings.Cut(strings.NewReplacer("{wallet}", "main", "{code}", "WELCOME").Replace(operation), " ")
	entries := func() int { return pgtest.Count(t, pool, `SELECT count(*) FROM ledger_entries WHERE wallet = 'main'`) }
	seen := &outcome{TB: t}
	idemtest.Once(seen, idemtest.Case[idemtest.Response]{
		Copies: 8,
		Send: idemtest.HTTP(service, func() *http.Request {
			r := httptest.NewRequestWithContext(t.Context(), method, path, strings.NewReader(bodies[operation]))
			r.Header.Set("X-Caller", "shop")
			r.Header.Set("Idempotency-Key", "key-1")
			return r
		}),
		Effects: func(context.Context) (int, error) { return entries(), nil },
	})
	seen.entries = entries()
	for range paidKeys.Range {
		seen.transfers++
	}
	return seen
}

type printed struct {
	Findings   []struct{ Check string }
	Operations []struct{ Name, Status string }
}

// idemlint runs the command of this checkout on the form of the service that is under test.
func idemlint(t *testing.T, subcommand ...string) printed {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", slices.Concat([]string{"run", "./cmd/idemlint"}, subcommand,
		[]string{"-C", "examples/payments", "-format", "json", "-tags", buildTags})...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = "../..", &stderr
	out, err := cmd.Output()
	// go run exits with 1 whatever the program's status, and prints that status.
	if err != nil && !strings.HasSuffix(stderr.String(), "exit status 3\n") {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var report printed
	if err := json.Unmarshal(out, &report); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return report
}
