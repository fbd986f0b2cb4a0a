// Package baseline reads and writes .idemlint-baseline.json: the findings that a team has accepted for now.
package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/idemlint/idemlint/internal/atomicfile"
	"github.com/idemlint/idemlint/internal/bounded"
	"github.com/idemlint/idemlint/internal/result"
)

// FileName is what the baseline is called. It lies at the module's root.
const FileName = ".idemlint-baseline.json"

const (
	formatVersion = 1
	maxBytes      = 64 << 20 // some 300,000 findings
)

// Baseline is a set of accepted findings, by fingerprint.
type Baseline map[string]Entry

// Entry is an accepted finding. Only its fingerprint is matched: the rest is for whoever reviews the file.
type Entry struct {
	Check       string `json:"check"`
	Function    string `json:"function"`
	Subject     string `json:"subject"`
	Fingerprint string `json:"fingerprint"`
}

type document struct {
	Version  int     `json:"version"`
	Findings []Entry `json:"findings"`
}

// Of returns the baseline that accepts the findings.
func Of(findings []result.Finding) Baseline {
	b := Baseline{}
	for _, finding := range findings {
		b[finding.Fingerprint] = Entry{finding.Check, finding.Function, finding.Subject, finding.Fingerprint}
	}
	return b
}

// Read returns the baseline of the module at root, or nil where it has none. An error is a *result.FileError.
func Read(root string) (Baseline, error) {
	name := filepath.Join(root, FileName)
	text, err := bounded.ReadFile(name, maxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	fault := func(line int, cause string) error {
		return &result.FileError{Position: result.Position{File: name, Line: line}, Cause: "cannot read the baseline: " + cause}
	}
	if err != nil {
		return nil, fault(0, err.Error())
	}
	const remedy = "; restore it, or delete it and run idemlint baseline"
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	var saved document
	err = json.Unmarshal(text, &saved)
	if malformed, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fault(1+bytes.Count(text[:malformed.Offset], []byte("\n")), err.Error()+remedy)
	}
	switch {
	case saved.Version == 0:
		return nil, fault(0, `it has no "version" that is a whole number`+remedy)
	case saved.Version != formatVersion:
		return nil, fault(0, fmt.Sprintf("its version is %d, and this idemlint reads version %d", saved.Version, formatVersion))
	case err != nil:
		return nil, fault(0, err.Error()+remedy)
	}
	b := Baseline{}
	for _, entry := range saved.Findings {
		b[entry.Fingerprint] = entry
	}
	return b, nil
}

// Write replaces the baseline of the module at root. A failure leaves the old one as it was.
func (b Baseline) Write(root string) error {
	saved := document{Version: formatVersion, Findings: []Entry{}}
	for _, entry := range b {
		saved.Findings = append(saved.Findings, entry)
	}
	slices.SortFunc(saved.Findings, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.Check, b.Check), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	text, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(root, FileName), append(text, '\n'))
}
