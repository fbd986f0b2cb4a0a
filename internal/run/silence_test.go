package run

import (
	"testing"

	"github.com/idemlint/idemlint/internal/baseline"
	"github.com/idemlint/idemlint/internal/ignore"
	"github.com/idemlint/idemlint/internal/policy"
	"github.com/idemlint/idemlint/internal/result"
)

func TestBaselineSurvivesMovesButNotCopies(t *testing.T) {
	in := &Inputs{policy: &policy.Policy{Disable: []string{"fresh-key"}}}
	settle := func(findings ...result.Finding) *result.Report {
		report := new(result.Report)
		in.settle(report, findings, new(ignore.Comments))
		in.applyBaseline(report)
		return report
	}
	at := func(check, subject, file string, line int) result.Finding {
		return result.Finding{Check: check, Function: "pay.Pay", Subject: subject, Position: result.Position{File: file, Line: line}}
	}
	in.baseline = baseline.Of(settle(at("racy-insert", "payments(id)", "a.go", 10)).Findings)

	report := settle(
		at("racy-insert", "payments(id)", "moved.go", 90),
		at("racy-insert", "refunds(id)", "moved.go", 5),
		at("racy-insert", "payments(id)", "moved.go", 50),
		at("fresh-key", "", "moved.go", 70),
	)
	if got := report.Findings; len(got) != 2 || got[0].Line != 5 || got[1].Line != 90 {
		t.Errorf("standing: %+v", got)
	}
	if got := report.Silenced; len(got) != 2 || got[0].By != result.ByBaseline || got[1].By != result.ByDisable {
		t.Errorf("silenced: %+v", got)
	}
}

// Baselines that users have committed hold fingerprints, so the way to make one may not drift.
func TestFingerprintIsStable(t *testing.T) {
	finding := result.Finding{Check: "racy-insert", Function: "pay.Pay", Subject: "payments(id)"}
	fingerprints{}.assign(&finding)
	if want := "cc6328c73cc740c5:1"; finding.Fingerprint != want {
		t.Errorf("got %s, want %s", finding.Fingerprint, want)
	}
}
