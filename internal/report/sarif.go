package report

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/textpos"
)

// The part of SARIF 2.1.0 that code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind  string            `json:"columnKind"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID            string    `json:"id"`
		Name          string    `json:"name"`
		Short         sarifText `json:"shortDescription"`
		Full          sarifText `json:"fullDescription"`
		Help          sarifText `json:"help"`
		Configuration struct {
			Level result.Severity `json:"level"`
		} `json:"defaultConfiguration"`
		Properties struct {
			Tags     []string        `json:"tags"`
			Severity result.Severity `json:"problem.severity"`
		} `json:"properties"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
	}
	sarifResult struct {
		RuleID       string            `json:"ruleId"`
		RuleIndex    int               `json:"ruleIndex"`
		Level        result.Severity   `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Related      []sarifLocation   `json:"relatedLocations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		ID       int `json:"id,omitzero"`
		Physical struct {
			Artifact struct {
				URI  string `json:"uri"`
				Base string `json:"uriBaseId"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region,omitzero"`
		} `json:"physicalLocation"`
		Message sarifText `json:"message,omitzero"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitzero"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn,omitzero"`
	}
	sarifText struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitzero"`
	}
)

// In a SARIF message, brackets make links and braces make placeholders.
var sarifEscapes = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func (r Findings) writeSARIF(w io.Writer) error {
	run := sarifRun{
		ColumnKind: "utf16CodeUnits",
		Invocations: []sarifInvocation{{
			Successful:    !r.Incomplete,
			Notifications: mapped(r.Unanalysed, r.sarifNotification),
		}},
		Results: mapped(r.Findings, r.sarifResult),
	}
	run.Tool.Driver = sarifDriver{Name: "idemlint", Version: r.Version, Rules: mapped(r.Checks, newSARIFRule)}
	return writeJSON(w, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

func newSARIFRule(check result.Check) sarifRule {
	rule := sarifRule{
		ID:    check.Name,
		Name:  check.Name,
		Short: sarifText{Text: check.Summary},
		Full:  sarifText{Text: check.Summary},
		Help:  sarifText{Text: check.Manual, Markdown: check.Manual},
	}
	rule.Configuration.Level = check.Severity
	rule.Properties.Severity = check.Severity
	rule.Properties.Tags = []string{"correctness", "idempotency"}
	return rule
}

func (r Findings) sarifResult(finding result.Finding) sarifResult {
	message := sarifEscapes.Replace(headline(finding))
	related := make([]sarifLocation, len(finding.Related))
	for i, note := range finding.Related {
		related[i] = r.sarifLocation(note.Position)
		related[i].ID = i + 1
		related[i].Message.Text = sarifEscapes.Replace(note.Message)
		// GitHub shows a related location only where the message links to it.
		message += fmt.Sprintf("\n[%s](%d)", related[i].Message.Text, related[i].ID)
	}
	if finding.Fix != "" {
		message += "\nfix: " + sarifEscapes.Replace(finding.Fix)
	}
	return sarifResult{
		RuleID:    finding.Check,
		RuleIndex: slices.IndexFunc(r.Checks, func(check result.Check) bool { return check.Name == finding.Check }),
		Level:     finding.Severity,
		Message:   sarifText{Text: message},
		Locations: []sarifLocation{r.sarifLocation(finding.Position)},
		Related:   related,
		// GitHub tracks an alert by this name and no other.
		Fingerprints: map[string]string{"primaryLocationLineHash": finding.Fingerprint},
	}
}

func (r Findings) sarifNotification(gap result.Unanalysed) sarifNotification {
	return sarifNotification{
		Level:     "note",
		Message:   sarifText{Text: "not analysed: " + sarifEscapes.Replace(gap.Reason)},
		Locations: []sarifLocation{r.sarifLocation(gap.Position())},
	}
}

func (r Findings) sarifLocation(at result.Position) sarifLocation {
	var location sarifLocation
	location.Physical.Artifact.URI = (&url.URL{Path: r.repository().file(at.File)}).String()
	location.Physical.Artifact.Base = "%SRCROOT%"
	location.Physical.Region = sarifRegion{StartLine: at.Line, EndLine: at.Line}
	if content, err := os.ReadFile(at.File); err == nil && at.Line > 0 {
		start, end := textpos.Split(content).Span(at.Line, at.Column)
		location.Physical.Region.StartColumn, location.Physical.Region.EndColumn = start+1, end+1
	}
	return location
}
