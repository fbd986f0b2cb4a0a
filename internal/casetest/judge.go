package casetest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

// Score is how well a report fits one case, or the sum over several.
type Score struct {
	Wanted, Found, False    int
	Statuses, RightStatuses int
	Faults                  []string // one line for each difference; none means that the answer is right
}

// Add takes in another score.
func (s *Score) Add(other Score) {
	s.Wanted += other.Wanted
	s.Found += other.Found
	s.False += other.False
	s.Statuses += other.Statuses
	s.RightStatuses += other.RightStatuses
	s.Faults = append(s.Faults, other.Faults...)
}

func (s Score) String() string {
	return fmt.Sprintf("found %d/%d; %d false; statuses %d/%d", s.Found, s.Wanted, s.False, s.RightStatuses, s.Statuses)
}

// JudgeFindings compares findings with the marks of the case unpacked at root. It needs only their check, absolute
// file and line.
func (c *Case) JudgeFindings(root string, findings []result.Finding) Score {
	var score Score
	left := slices.Clone(findings)
	for _, needed := range []bool{true, false} { // a "may" must not take the finding that a "want" needs
		for _, m := range c.marks {
			if m.needed != needed {
				continue
			}
			hit := slices.IndexFunc(left, func(finding result.Finding) bool { return m.fits(root, finding) })
			if hit >= 0 {
				left = slices.Delete(left, hit, hit+1)
			}
			switch {
			case needed && hit >= 0:
				score.Add(Score{Wanted: 1, Found: 1})
			case needed:
				missed := fmt.Sprintf("missed %s in %s:%d-%d", strings.Join(m.checks, "|"), m.file, m.first, m.last)
				score.Add(Score{Wanted: 1, Faults: []string{missed}})
			}
		}
	}
	for _, finding := range left {
		file := filepath.ToSlash(strings.TrimPrefix(finding.File, root+string(filepath.Separator)))
		score.Add(Score{False: 1, Faults: []string{fmt.Sprintf("false %s at %s:%d: %s", finding.Check, file, finding.Line, finding.Message)}})
	}
	return score
}

func (m mark) fits(root string, finding result.Finding) bool {
	return slices.Contains(m.checks, finding.Check) && finding.File == filepath.Join(root, m.file) &&
		m.first <= finding.Line && finding.Line <= m.last
}

// JudgeStatuses compares the audit with the header of the case. Operations that share a name must all be right.
func (c *Case) JudgeStatuses(operations []result.Operation) Score {
	score := Score{Statuses: len(c.statuses)}
	for _, want := range c.statuses {
		named := slices.DeleteFunc(slices.Clone(operations), func(o result.Operation) bool { return o.Name != want.operation })
		wrong := slices.IndexFunc(named, func(o result.Operation) bool { return !slices.Contains(want.statuses, string(o.Status)) })
		got := "not listed"
		if wrong >= 0 {
			got = fmt.Sprintf("%s (%s)", named[wrong].Status, named[wrong].Reason)
		} else if len(named) > 0 {
			score.RightStatuses++
			continue
		}
		score.Faults = append(score.Faults, fmt.Sprintf("%s is %s, want %s", want.operation, got, strings.Join(want.statuses, "|")))
	}
	return score
}
