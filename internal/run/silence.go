package run

import (
	"fmt"
	"slices"

	"github.com/idemlint/idemlint/internal/cache"
	"github.com/idemlint/idemlint/internal/ignore"
	"github.com/idemlint/idemlint/internal/result"
)

// settle puts findings in order, sets aside those that the policy or a comment silences, and gives each a fingerprint.
func (in *Inputs) settle(report *result.Report, findings []result.Finding, comments *ignore.Comments) {
	sift := func(findings []result.Finding) {
		for _, finding := range findings {
			// Comments see every finding, so that one for a disabled check is not called stale.
			silenced, ok := comments.Silence(finding)
			switch {
			case slices.Contains(in.policy.Disable, finding.Check):
				report.Silenced = append(report.Silenced, result.Silenced{Finding: finding, By: result.ByDisable})
			case ok:
				report.Silenced = append(report.Silenced, silenced)
			default:
				report.Findings = append(report.Findings, finding)
			}
		}
	}
	sift(findings)
	if in.wholeSuite() {
		sift(comments.Stale(in.checks, len(report.Broken) == 0))
	}
	slices.SortStableFunc(report.Findings, compareFindings)
	sortSilenced(report)

	// Those that stand are counted first, so that a silenced copy does not make an accepted finding new.
	copies := fingerprints{}
	for i := range report.Findings {
		copies.assign(&report.Findings[i])
	}
	for i := range report.Silenced {
		copies.assign(&report.Silenced[i].Finding)
	}
}

// fingerprints counts the copies of each fault. A fingerprint holds no position, so it survives a move, and it holds
// the count, so a second copy is new.
type fingerprints map[cache.Key]int

func (copies fingerprints) assign(finding *result.Finding) {
	fault := cache.NewHasher(finding.Check, finding.Function, finding.Subject).Key()
	copies[fault]++
	finding.Fingerprint = fmt.Sprintf("%x:%d", fault[:8], copies[fault])
}

func (in *Inputs) applyBaseline(report *result.Report) {
	report.Findings = slices.DeleteFunc(report.Findings, func(finding result.Finding) bool {
		_, accepted := in.baseline[finding.Fingerprint]
		if accepted {
			report.Silenced = append(report.Silenced, result.Silenced{Finding: finding, By: result.ByBaseline})
		}
		return accepted
	})
	sortSilenced(report)
}

func sortSilenced(report *result.Report) {
	slices.SortStableFunc(report.Silenced, func(a, b result.Silenced) int { return compareFindings(a.Finding, b.Finding) })
}
