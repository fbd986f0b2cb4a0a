package report

import (
	"io"
	"strings"
	"testing"

	"github.com/idemlint/idemlint/internal/result"
)

func at(file string, line, column int) result.Position {
	return result.Position{File: "/repo/shop/" + file, Line: line, Column: column}
}

func racyInsert() result.Finding {
	return result.Finding{
		Check: "racy-insert", Severity: result.Error, Position: at("pay/pay.go", 41, 12), Function: "pay.Pay",
		Message: "both insert", Fix: "add a key;\nthen answer with the row", Fingerprint: "f00d",
		Related: []result.Note{{Position: at("store/store.go", 18, 9), Message: "looked up here"}},
	}
}

func printed(t *testing.T, write func(io.Writer, Format) error, format Format) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func compare(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFindingsAsText(t *testing.T) {
	findings := Findings{Dir: "/repo/shop/pay", Findings: []result.Finding{racyInsert()}}
	compare(t, printed(t, findings.Write, Text), `pay.go:41:12: both insert (racy-insert)
	../store/store.go:18:9: looked up here
	fix: add a key;
	     then answer with the row
`)
	if findings.Findings[0].Related[0].File != "/repo/shop/store/store.go" {
		t.Error("printing changed the findings")
	}
}

func TestFindingsAsJSON(t *testing.T) {
	compact := func(findings Findings) string {
		return strings.Join(strings.Fields(printed(t, findings.Write, JSON)), "")
	}
	compare(t, compact(Findings{}), `{"version":1,"findings":[],"unanalysed":[]}`)
	finding := racyInsert()
	finding.Related, finding.Fix, finding.Message = nil, "a<b", "m"
	compare(t, compact(Findings{Dir: "/repo/shop", Findings: []result.Finding{finding}}),
		`{"version":1,"findings":[{"check":"racy-insert","severity":"error","file":"pay/pay.go","line":41,"column":12,`+
			`"function":"pay.Pay","message":"m","fix":"a<b","fingerprint":"f00d","related":[]}],"unanalysed":[]}`)
}

func TestTextFromTheCodeCannotStartALine(t *testing.T) {
	finding := result.Finding{
		Check: "fresh-key", Severity: result.Warning, Position: at("a,b:c.go", 3, 1),
		Message: "100%0A\r\n::error::forged\x1b[2J", Fix: "one\ntwo",
	}
	findings := Findings{Dir: "/repo/shop", Repository: "/repo", Findings: []result.Finding{finding}}
	compare(t, printed(t, findings.Write, GitHub), "::warning file=shop/a%2Cb%3Ac.go,line=3,col=1,title=idemlint fresh-key"+
		"::100%250A ::error::forged [2J (fresh-key)%0Afix: one%0A     two\n")
	compare(t, printed(t, findings.Write, Text), "a,b:c.go:3:1: 100%0A ::error::forged [2J (fresh-key)\n\tfix: one\n\t     two\n")
}

func TestSentence(t *testing.T) {
	compare(t, Sentence(racyInsert(), "/repo/shop"),
		"both insert (racy-insert); store/store.go:18: looked up here; fix: add a key; then answer with the row")
}

func TestEachReportRefusesTheOthersFormats(t *testing.T) {
	if (Findings{}).Write(io.Discard, HTML) == nil || (Audit{Report: &result.Report{}}).Write(io.Discard, SARIF) == nil {
		t.Error("no error")
	}
}
