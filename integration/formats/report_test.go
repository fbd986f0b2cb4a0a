// Package formats_test puts the reports before their real readers: a browser, a Markdown renderer and SARIF's schema.
package formats_test

import (
	"strings"
	"testing"

	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
)

// markup is text that a user can put in a route, a path or a reason, and that means something in some format.
const markup = `</script><img src=x onerror="document.title='ran'"> | [link](1) {0} **bold** ` + "`code`" + ` \ &amp; @team #12 https://example.com`

func sampleReport() *result.Report {
	at := result.Position{File: "/shop/api/pay.go", Line: 7, Column: 2}
	odd := result.Position{File: "/shop/" + markup, Line: 1}
	note := []result.Note{{Position: odd, Message: markup}}
	sample := &result.Report{
		Silenced:   []result.Silenced{{Finding: result.Finding{Check: "racy-insert", Position: odd, Message: markup}, By: result.ByIgnore, Reason: markup}},
		Provenance: result.Provenance{Module: markup, Commit: "abc123", Version: "v1.2.3", PolicyFile: "/shop/.idemlint.yml", Tags: []string{markup}},
	}
	sample.Unanalysed = []result.Unanalysed{{File: odd.File, Reason: markup + "\n# heading"}}
	sample.Operations = []result.Operation{
		{Name: "GET /health", Position: at, Status: result.Harmless},
		{
			Name: "POST /payments", Position: at, Required: true, Status: result.Guarded,
			Guards:  []result.Guard{{Position: at, Description: "claims payments(external_id)", Replays: true}},
			Effects: []result.Effect{{Position: at, Description: "inserts into ledger_entries", Guarded: true}},
		},
		{
			Name: markup, Function: markup, Position: odd, Required: true, Status: result.Trusted, Reason: markup, Remarks: note,
			Guards:  []result.Guard{{Position: odd, Description: markup, Key: markup, Lifetime: markup}},
			Effects: []result.Effect{{Position: odd, Description: markup, Path: note}},
		},
		{
			Name: "POST /refunds", Position: at, Required: true, Status: result.Unguarded,
			Effects: []result.Effect{{Position: at, Description: "inserts into ledger_entries"}},
		},
	}
	return sample
}

func audit(t *testing.T, format report.Format) string {
	t.Helper()
	var out strings.Builder
	check(t, report.Audit{Dir: "/shop", Report: sampleReport()}.Write(&out, format))
	return out.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
