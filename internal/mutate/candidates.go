// Package mutate measures whether idemlint notices when a protection is taken out of a module.
// It finds protections by their text alone, so that it shares no blind spot with the analysis.
package mutate

import (
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Candidate looks like a protection. Whether it protects a look-up and its write is for a reader to judge.
type Candidate struct {
	File string // slash-separated, from the module's root
	Line int
	Kind string

	span
	replacement string
}

type span struct{ start, end int }

func (c Candidate) String() string { return fmt.Sprintf("%s:%d: %s", c.File, c.Line, c.Kind) }

// removeFrom returns the file's text without the protection.
func (c Candidate) removeFrom(text string) string {
	return text[:c.start] + c.replacement + text[c.end:]
}

// Candidates lists the candidates of a module, in the order of files and lines.
func Candidates(module fs.FS) ([]Candidate, error) {
	var all []Candidate
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{".git", "vendor", "testdata", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || !isSource(name) {
			return nil
		}
		text, err := fs.ReadFile(module, name)
		all = append(all, inFile(name, string(text))...)
		return err
	})
	return all, err
}

func isSource(name string) bool {
	if strings.HasSuffix(name, "_test.go") || strings.HasSuffix(name, ".down.sql") {
		return false
	}
	return path.Ext(name) == ".go" || path.Ext(name) == ".sql"
}

var (
	downSection = regexp.MustCompile(`(?is)--\s*(?:\+goose |\+migrate |migrate:)down.*`)
	sqlComment  = regexp.MustCompile(`--.*`)
	sqlcQuery   = regexp.MustCompile(`(?m)^-- name: \w+ :`)
)

func inFile(name, text string) []Candidate {
	var found []Candidate
	search := func(rules []rule, part string, offset int) {
		for _, r := range rules {
			for _, c := range r.find(part, offset) {
				if slices.ContainsFunc(found, func(o Candidate) bool { return o.start < c.end && c.start < o.end }) {
					continue
				}
				c.File, c.Line = name, 1+strings.Count(text[:c.start], "\n")
				found = append(found, c)
			}
		}
	}
	switch {
	case path.Ext(name) == ".go":
		search(goRules, text, 0)
		for _, s := range stringLiterals(text) {
			search(sqlRules, blank(sqlComment, text[s.start:s.end]), s.start)
		}
	case !sqlcQuery.MatchString(text): // what runs of an sqlc query is its generated Go
		search(sqlRules, blank(sqlComment, blank(downSection, text)), 0)
	}
	slices.SortFunc(found, func(a, b Candidate) int { return a.start - b.start })
	return found
}

// find matches the rule in a text that begins at offset in its file.
func (r rule) find(text string, offset int) []Candidate {
	regions := [][]int{{0, len(text), 0, len(text)}}
	if r.within != nil {
		regions = r.within.FindAllStringSubmatchIndex(text, -1)
	}
	var found []Candidate
	for _, region := range regions {
		part, base := text[region[2]:region[3]], offset+region[2]
		for _, m := range r.pattern.FindAllStringSubmatchIndex(part, -1) {
			replacement := string(r.pattern.ExpandString(nil, r.replacement, part, m))
			found = append(found, Candidate{Kind: r.kind, span: span{base + m[0], base + m[1]}, replacement: replacement})
		}
	}
	return found
}

// blank hides the matches and keeps every offset.
func blank(pattern *regexp.Regexp, text string) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string { return strings.Repeat(" ", len(match)) })
}

func stringLiterals(source string) []span {
	file := token.NewFileSet().AddFile("", -1, len(source))
	var tokens scanner.Scanner
	tokens.Init(file, []byte(source), nil, 0)
	var literals []span
	for pos, kind, literal := tokens.Scan(); kind != token.EOF; pos, kind, literal = tokens.Scan() {
		if kind == token.STRING {
			literals = append(literals, span{file.Offset(pos), file.Offset(pos) + len(literal)})
		}
	}
	return literals
}
