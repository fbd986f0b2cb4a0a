package run_test

import (
	"testing"

	"github.com/idemlint/idemlint/analyzers"
	"github.com/idemlint/idemlint/internal/casetest"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/run"
)

const partlyLoadable = `
-- go.mod --
module shop
go 1.22
-- migrations/1_orders.sql --
CREATE TABLE orders (id serial PRIMARY KEY, ref text);
-- main.go --
package main

import (
	"database/sql"
	"net/http"

	"example.org/go-gone"
)

var db *sql.DB

func main() {
	http.HandleFunc("POST /orders", order)
	http.HandleFunc("POST /missing", func(http.ResponseWriter, *http.Request) { gone.Charge() })
	http.HandleFunc("POST /mistyped", func(http.ResponseWriter, *http.Request) { mistyped() })
}

func mistyped() { break }

func order(w http.ResponseWriter, r *http.Request) {
	notice, err := gone.Verify(r)
	if err != nil {
		return
	}
	switch notice.Kind.(type) {
	case *gone.Refund:
		return
	}
	var id int
	if db.QueryRow("SELECT id FROM orders WHERE ref = $1", notice.Ref).Scan(&id) == sql.ErrNoRows {
		db.Exec("INSERT INTO orders (ref) VALUES ($1)", notice.Ref)
	}
}
`

func TestOnlyWhatDoesNotLoadIsLost(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	inputs, err := run.Prepare(t.Context(), run.Config{Dir: casetest.Write(t, t.TempDir(), partlyLoadable), Groups: analyzers.Groups})
	if err != nil {
		t.Fatal(err)
	}
	report, err := inputs.Report(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if len(report.Broken) != 2 {
		t.Errorf("want the import and one function named, got %v", report.Broken)
	}
	if len(report.Findings) != 1 || report.Findings[0].Check != "racy-insert" {
		t.Errorf("want one racy-insert, got %v", report.Findings)
	}
	statuses := map[string]result.Status{}
	for _, op := range report.Operations {
		statuses[op.Name] = op.Status
	}
	for _, name := range []string{"POST /missing", "POST /mistyped"} {
		if statuses[name] != result.Unverified {
			t.Errorf("%s is %q, want unverified", name, statuses[name])
		}
	}
}
