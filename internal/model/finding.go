package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/result"
)

// Finding is a fault as a check sees it. Many runs may show the same one.
type Finding struct {
	result.Finding
	// Key tells faults apart: of the findings with one key, the first with the lowest Rank is reported.
	// By default it is the check, the function and the subject.
	Key  string
	Rank int
	// Fault, if set, is the same for findings in several functions that all lead to one piece of faulty code.
	Fault string
	// Effect, if set, is what happens twice. A function gets one finding for that, however many rows it tests, unless
	// those are picked by different Inputs.
	Effect result.Position
	Inputs []string
}

// NewFinding returns a finding of the check at the place.
func (m *Model) NewFinding(check string, at flow.Place, subject string) Finding {
	at = at.Written()
	f := result.Finding{Check: check, Position: m.Position(at), Subject: subject}
	if at.Frame != nil {
		f.Function = at.Frame.Func.Callee.String()
	}
	return Finding{Finding: f}
}

// Report adds a finding. It is for Finish, and for what is passed to Run.Then.
func (m *Model) Report(f Finding) {
	if f.Severity == "" {
		f.Severity = m.severities[f.Check]
	}
	if f.Key == "" {
		f.Key = f.defaultKey()
	}
	f.Related = slices.DeleteFunc(slices.Clone(f.Related), func(n result.Note) bool { return n.File == "" })
	m.findings.add(f)
}

// Report adds a finding of this run.
func (r *Run) Report(f Finding) {
	model := r.Model
	r.Then(func() { model.Report(f) })
}

func (f Finding) defaultKey() string { return f.Check + " " + f.Subject }

type findingKey struct{ file, function, key string }

type findingSet struct {
	all   []Finding
	index map[findingKey]int
}

func (s *findingSet) add(f Finding) {
	if s.index == nil {
		s.index = map[findingKey]int{}
	}
	key := findingKey{f.File, f.Function, f.Key}
	switch at, known := s.index[key]; {
	case !known:
		s.index[key] = len(s.all)
		s.all = append(s.all, f)
	case f.Rank < s.all[at].Rank:
		s.all[at] = f
	}
}

func (s *findingSet) list() []result.Finding {
	var list []result.Finding
	sharing := map[string][]Finding{}
	ranked := slices.SortedStableFunc(slices.Values(s.all), func(a, b Finding) int { return a.Rank - b.Rank })
	for i, f := range ranked {
		if slices.ContainsFunc(ranked[:i], f.repeats) {
			continue
		}
		if f.Fault == "" {
			list = append(list, f.Finding)
		} else {
			sharing[f.Fault] = append(sharing[f.Fault], f)
		}
	}
	for _, findings := range sharing {
		list = append(list, gathered(findings)...)
	}
	return list
}

// repeats reports whether f says no more than an earlier finding: it is about the same effect in the same function,
// or about the same call, be it with another back end behind it or for the making of the same row.
func (f Finding) repeats(earlier Finding) bool {
	if f.Position == earlier.Position && f.Key != f.defaultKey() && (f.Check == earlier.Check || strings.HasPrefix(f.Key, earlier.Key+" ")) {
		return true
	}
	related := len(f.Inputs) == 0 || len(earlier.Inputs) == 0 || slices.ContainsFunc(f.Inputs, func(input string) bool { return slices.Contains(earlier.Inputs, input) })
	return related && f.Effect.File != "" && f.Effect == earlier.Effect && f.File == earlier.File && f.Function == earlier.Function
}

// maxRepeats is in how many functions one fault is reported separately.
const maxRepeats = 2

// gathered makes one finding of the many that show the same fault.
func gathered(findings []Finding) []result.Finding {
	slices.SortFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	list := []result.Finding{findings[0].Finding}
	for _, other := range findings[1:] {
		if len(findings) > maxRepeats {
			list[0].Related = append(list[0].Related, other.AlsoHere())
		} else {
			list = append(list, other.Finding)
		}
	}
	return list
}

// AlsoHere returns the finding as a note on another that shows the same fault.
func (f Finding) AlsoHere() result.Note {
	return result.Note{Position: f.Position, Message: "the same fault is reached from here"}
}
