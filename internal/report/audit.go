package report

import (
	"cmp"
	"io"
	"slices"
	"text/template"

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

// templateFuncs are what the Markdown and the HTML templates both call.
var templateFuncs = template.FuncMap{"line": line, "gapLine": gapLine, "standing": standing, "guardFacts": guardFacts}
