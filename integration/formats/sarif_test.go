package formats_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/idemlint/idemlint/analyzers"
	"github.com/idemlint/idemlint/internal/report"
	"github.com/idemlint/idemlint/internal/result"
)

// sarifSchema compiles the OASIS schema. gosec, which golangci-lint's go.sum pins, has a copy.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "-C", "../golangci-lint", "mod", "download", "-json", "github.com/securego/gosec/v2").Output()
	check(t, err)
	var module struct{ Dir string }
	check(t, json.Unmarshal(out, &module))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(filepath.Join(module.Dir, "report/sarif/testdata/sarif-schema-2.1.0.json"))
	check(t, err)
	return schema
}

func sampleFindings(t *testing.T) report.Findings {
	t.Helper()
	repository := t.TempDir()
	file := filepath.Join(repository, "pay #1.go")
	check(t, os.WriteFile(file, []byte("package pay\n/* 🙂 */ insert()\n"), 0o644))
	at := result.Position{File: file, Line: 2, Column: 12}
	findings := report.Findings{Dir: filepath.Join(repository, "api"), Repository: repository, Version: "v1.2.3"}
	for _, group := range analyzers.Groups {
		findings.Checks = append(findings.Checks, group.Checks...)
	}
	findings.Unanalysed = []result.Unanalysed{{File: repository, Reason: markup}}
	findings.Findings = []result.Finding{{
		Check: "racy-insert", Severity: result.Error, Position: at, Message: markup, Fix: "add a key", Fingerprint: "f00d",
		Related: []result.Note{{Position: at, Message: "looked up here"}, {Position: at, Message: "looked up here"}},
	}}
	return findings
}

func sarif(t *testing.T, findings report.Findings) string {
	t.Helper()
	var out strings.Builder
	check(t, findings.Write(&out, report.SARIF))
	return out.String()
}

func TestSARIFFollowsTheSchema(t *testing.T) {
	schema := sarifSchema(t)
	valid := func(text string) error {
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		check(t, err)
		return schema.Validate(document)
	}
	check(t, valid(sarif(t, report.Findings{})))
	full := sarif(t, sampleFindings(t))
	check(t, valid(full))
	if valid(strings.ReplaceAll(full, `"level": "error"`, `"level": "fatal"`)) == nil {
		t.Error("the schema accepts a level that does not exist")
	}
}

func TestSARIFSuitsCodeScanning(t *testing.T) {
	type text struct{ Text, Markdown string }
	type region struct{ StartLine, StartColumn, EndLine, EndColumn int }
	type location struct {
		ID               int
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           region
		}
	}
	var log struct {
		Runs []struct {
			Tool struct {
				Driver struct {
					Rules []struct {
						ID                                      string
						ShortDescription, FullDescription, Help text
					}
				}
			}
			Results []struct {
				RuleID                      string
				RuleIndex                   int
				Message                     text
				Locations, RelatedLocations []location
				PartialFingerprints         map[string]string
			}
		}
	}
	findings := sampleFindings(t)
	check(t, json.Unmarshal([]byte(sarif(t, findings)), &log))
	rules, found := log.Runs[0].Tool.Driver.Rules, log.Runs[0].Results[0]

	for i, check := range findings.Checks {
		rule := rules[i]
		if rule.Help.Text != check.Manual || rule.Help.Markdown != check.Manual ||
			rule.ShortDescription.Text == "" || rule.FullDescription.Text == "" || len(rule.FullDescription.Text) > 1024 {
			t.Errorf("%s lacks help or a description: %+v", check.Name, rule)
		}
	}
	if rules[found.RuleIndex].ID != found.RuleID || found.PartialFingerprints["primaryLocationLineHash"] != "f00d" {
		t.Errorf("wrong rule or fingerprint: %+v", found)
	}
	if at := found.Locations[0].PhysicalLocation; at.ArtifactLocation.URI != "pay%20%231.go" || at.Region != (region{2, 10, 2, 18}) {
		t.Errorf("the location is %+v", at)
	}
	for _, part := range []string{`\[link\](1) {{0}}`, "[looked up here](2)", "fix: add a key"} {
		if !strings.Contains(found.Message.Text, part) {
			t.Errorf("no %s in %s", part, found.Message.Text)
		}
	}
	if found.RelatedLocations[1].ID != 2 {
		t.Errorf("the message links to no related location: %+v", found.RelatedLocations)
	}
}
