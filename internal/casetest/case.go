// Package casetest unpacks the cases under testdata/cases and judges what was reported for them.
// That folder's README describes the format.
package casetest

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/tools/txtar"
)

// Case is a small module with a known right answer.
type Case struct {
	Name     string       // such as checkthenact/two-inserts
	Files    []txtar.File // without their marks
	marks    []mark
	statuses []wantedStatus
}

// mark stands for one finding.
type mark struct {
	needed      bool
	checks      []string // any one of them
	file        string
	first, last int
}

type wantedStatus struct {
	operation string
	statuses  []string // any one of them
}

var (
	markComment = regexp.MustCompile(`\s*(?://|#) (want|may) ([a-z|\- ]+)$`)
	statusLine  = regexp.MustCompile(`(?m)^status: (.+) = ([a-z|]+)$`)
)

// ReadAll reads the cases in a folder and under it, in order.
func ReadAll(dir string) ([]*Case, error) {
	var cases []*Case
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".txtar" {
			return err
		}
		archive, err := txtar.ParseFile(path)
		if err != nil {
			return err
		}
		name := filepath.Base(filepath.Dir(path)) + "/" + strings.TrimSuffix(filepath.Base(path), ".txtar")
		cases = append(cases, New(name, archive))
		return nil
	})
	if err == nil && len(cases) == 0 {
		err = fmt.Errorf("there are no cases in %s", dir)
	}
	return cases, err
}

// New reads a case from its archive.
func New(name string, archive *txtar.Archive) *Case {
	c := &Case{Name: name}
	for _, status := range statusLine.FindAllStringSubmatch(withLF(archive.Comment), -1) {
		c.statuses = append(c.statuses, wantedStatus{status[1], strings.Split(status[2], "|")})
	}
	for _, file := range archive.Files {
		marked := strings.Split(withLF(file.Data), "\n")
		lines := make([]string, len(marked))
		for i, line := range marked {
			lines[i] = markComment.ReplaceAllString(line, "")
		}
		for i, line := range marked {
			if parts := markComment.FindStringSubmatch(line); parts != nil {
				first, last := extent(lines, i)
				for checks := range strings.FieldsSeq(parts[2]) {
					c.marks = append(c.marks, mark{parts[1] == "want", strings.Split(checks, "|"), file.Name, first, last})
				}
			}
		}
		c.Files = append(c.Files, txtar.File{Name: file.Name, Data: []byte(strings.Join(lines, "\n"))})
	}
	return c
}

func withLF(text []byte) string { return strings.ReplaceAll(string(text), "\r\n", "\n") }

// extent returns the first and last line number of the top-level function around an index. Outside one, it returns
// the two lines on each side.
func extent(lines []string, at int) (first, last int) {
	start := at
	for start >= 0 && !strings.HasPrefix(lines[start], "func ") {
		start--
	}
	if start >= 0 {
		end := start
		for !strings.HasSuffix(lines[start], "}") && end < len(lines)-1 && lines[end] != "}" {
			end++
		}
		if end >= at {
			return start + 1, end + 1
		}
	}
	return at - 1, at + 3
}
