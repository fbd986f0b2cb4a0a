package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
)

// Audit is the report of `idemlint audit`.
type Audit struct {
	Dir    string // the working directory, which paths are relative to
	Report *result.Report
}

// Write prints the audit in one of AuditFormats.
func (a Audit) Write(w io.Writer, format Format) error {
	document := a.document()
	switch format {
	case Text:
		return document.writeText(w)
	case JSON:
		return writeJSON(w, document)
	case Markdown:
		return markdownPage.Execute(w, document)
	case HTML:
		return document.writeHTML(w)
	default:
		return unknownFormat(format)
	}
}

// auditDocument is the audit as every format sees it. Its fields are the JSON format, and the templates call its methods.
type auditDocument struct {
	Version    int                 `json:"version"`
	Operations []result.Operation  `json:"operations"`
	Summary    summary             `json:"summary"`
	Silenced   []result.Silenced   `json:"silenced"`
	Disabled   []string            `json:"disabled"`
	Unanalysed []result.Unanalysed `json:"unanalysed"`
	Complete   bool                `json:"complete"` // every package loaded
	Provenance result.Provenance   `json:"provenance"`
}

// summary counts the required operations by status, and the unlisted ones, which are never required.
type summary struct {
	Required   int `json:"required"`
	Guarded    int `json:"guarded"`
	Trusted    int `json:"trusted"`
	Exempt     int `json:"exempt"`
	Harmless   int `json:"harmless"`
	Unguarded  int `json:"unguarded"`
	Unverified int `json:"unverified"`
	Unlisted   int `json:"unlisted"`
}

func (a Audit) document() auditDocument {
	dir := base(a.Dir)
	provenance := a.Report.Provenance
	provenance.Tags = append([]string{}, provenance.Tags...)
	if provenance.PolicyFile != "" {
		provenance.PolicyFile = dir.file(provenance.PolicyFile)
	}
	return auditDocument{
		Version:    jsonVersion,
		Operations: mapped(a.Report.Operations, dir.operation),
		Summary:    summarise(a.Report.Operations),
		Silenced: mapped(a.Report.Silenced, func(silenced result.Silenced) result.Silenced {
			silenced.Finding = dir.finding(silenced.Finding)
			return silenced
		}),
		Disabled:   append([]string{}, a.Report.Disabled...),
		Unanalysed: mapped(a.Report.Unanalysed, dir.unanalysed),
		Complete:   len(a.Report.Broken) == 0,
		Provenance: provenance,
	}
}

func summarise(operations []result.Operation) summary {
	var sum summary
	required := map[result.Status]int{}
	for _, operation := range operations {
		if operation.Required {
			sum.Required++
			required[operation.Status]++
		}
		if operation.Unlisted {
			sum.Unlisted++
		}
	}
	sum.Guarded, sum.Trusted = required[result.Guarded], required[result.Trusted]
	sum.Exempt, sum.Harmless = required[result.Exempt], required[result.Harmless]
	sum.Unguarded, sum.Unverified = required[result.Unguarded], required[result.Unverified]
	return sum
}

// tally is how many required operations have one status.
type tally struct {
	Status  result.Status
	Meaning string
	Count   int
}

// Tallies lists the statuses, the most urgent first.
func (s summary) Tallies() []tally {
	return []tally{
		{result.Unguarded, "A repeated request can take effect twice.", s.Unguarded},
		{result.Unverified, "Part of the code could not be followed, so nothing is promised.", s.Unverified},
		{result.Trusted, "The policy vouches for a guard that the code does not show.", s.Trusted},
		{result.Guarded, "The code shows that no effect can happen twice.", s.Guarded},
		{result.Exempt, "The policy excuses it, and gives a reason.", s.Exempt},
		{result.Harmless, "It does nothing that would matter if repeated.", s.Harmless},
	}
}

// Outcome is pass, fail, incomplete, or empty when nothing is required and so nothing is shown.
func (d auditDocument) Outcome() string {
	switch {
	case !d.Complete:
		return "incomplete"
	case slices.ContainsFunc(d.Operations, result.Operation.NeedsAttention):
		return "fail"
	case d.Summary.Required == 0:
		return "empty"
	}
	return "pass"
}

// Verdict tells the outcome in a sentence or two.
func (d auditDocument) Verdict() string {
	var sentences []string
	if !d.Complete {
		sentences = append(sentences, "Some packages could not be loaded, so this audit is incomplete.")
	}
	if d.Summary.Required == 0 {
		sentences = append(sentences, "No operation is required to be idempotent.")
	} else {
		var counts []string
		for _, tally := range d.Summary.Tallies() {
			if tally.Count > 0 {
				counts = append(counts, fmt.Sprintf("%d %s", tally.Count, tally.Status))
			}
		}
		sentences = append(sentences, operationCount(d.Summary.Required)+" must be idempotent: "+strings.Join(counts, ", ")+".")
	}
	if d.Summary.Unlisted > 0 {
		sentences = append(sentences, "The policy leaves out "+operationCount(d.Summary.Unlisted)+" that can move money.")
	}
	return strings.Join(sentences, " ")
}

func operationCount(n int) string {
	if n == 1 {
		return "1 operation"
	}
	return fmt.Sprintf("%d operations", n)
}

// section is a heading of the audit with its operations.
type section struct {
	Title      string
	Aside      bool // the policy asks nothing of these
	Brief      bool // one line for each operation is enough
	Operations []result.Operation
}

// Sections deals the operations out, the most urgent first. No section is empty.
func (d auditDocument) Sections() []section {
	attention, required := section{Title: "Needs attention"}, section{Title: "Meets the policy"}
	exempt, rest := section{Title: "Exempt"}, section{Title: "Not required", Aside: true}
	harmless := section{Title: "Not required, and harmless", Aside: true, Brief: true}
	tallies := d.Summary.Tallies()
	urgency := func(operation result.Operation) int {
		return slices.IndexFunc(tallies, func(t tally) bool { return t.Status == operation.Status })
	}
	byUrgency := func(a, b result.Operation) int { return cmp.Compare(urgency(a), urgency(b)) }
	for _, operation := range slices.SortedStableFunc(slices.Values(d.Operations), byUrgency) {
		home := &rest
		switch {
		case operation.NeedsAttention():
			home = &attention
		case operation.Status == result.Exempt:
			home = &exempt
		case operation.Required:
			home = &required
		case operation.Status == result.Harmless:
			home = &harmless
		}
		home.Operations = append(home.Operations, operation)
	}
	return slices.DeleteFunc([]section{attention, required, exempt, rest, harmless}, func(s section) bool { return len(s.Operations) == 0 })
}

// fact is one labelled line about the audit itself.
type fact struct{ Label, Value string }

// Facts tells what was audited, and with what.
func (d auditDocument) Facts() []fact {
	p := d.Provenance
	commit, policy := "not in a git checkout", "none"
	switch {
	case p.Commit != "" && p.Clean:
		commit = p.Commit + ", clean tree"
	case p.Commit != "":
		commit = p.Commit + ", with uncommitted changes"
	}
	if p.PolicyFile != "" {
		policy = p.PolicyFile + ", digest " + p.PolicyDigest
	}
	return []fact{
		{"Module", p.Module},
		{"Commit", commit},
		{"Policy", policy},
		{"Disabled checks", cmp.Or(strings.Join(d.Disabled, ", "), "none")},
		{"Build tags", cmp.Or(strings.Join(p.Tags, ", "), "none")},
		{"Tool", "idemlint " + p.Version},
	}
}

// standing says why the audit holds an operation to account, or that it does not.
func standing(operation result.Operation) string {
	switch {
	case operation.Unlisted:
		return "missing from the policy"
	case operation.Declared:
		return "required, declared in the code"
	case operation.Required:
		return "required by the policy"
	}
	return "not required"
}

// guardFacts answers what a reviewer asks of a guard.
func guardFacts(guard result.Guard) []fact {
	if guard.Trusted {
		return []fact{{"Evidence", "the policy's word; not shown by the code"}}
	}
	duplicate := "a refusal, not the stored answer"
	if guard.Replays {
		duplicate = "the stored answer"
	}
	return []fact{
		{"Key from", cmp.Or(guard.Key, "not known")},
		{"Remembered", cmp.Or(guard.Lifetime, "not known")},
		{"A duplicate gets", duplicate},
	}
}
