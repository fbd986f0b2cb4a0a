package schema

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/bounded"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// maxFileSize bounds one migration or dump.
const maxFileSize = 128 << 20

// step is a change with its place.
type step struct {
	sqltext.Change
	at       result.Position
	elements []step
	model    bool // it is a CreateTable that also adds to a table that exists
}

// migration is the steps of one file.
type migration struct {
	file     string
	steps    []step
	spelling sqltext.Spelling
	portable bool // it is written for several dialects, with a template or a model
}

var (
	// directive matches a comment with which goose, sql-migrate, dbmate or tern starts a half of a migration.
	directive = regexp.MustCompile(`(?i)^--+\s*(?:(?:\+goose\s+|\+migrate\s+|migrate:)(up|down)\b|create above / drop (below))`)
	sqlcQuery = regexp.MustCompile(`^(--|/\*)\s*name:\s*\w+\s+:\w+`)
)

func (m *migration) isFizz() bool { return strings.EqualFold(filepath.Ext(m.file), ".fizz") }

func parseMigration(file, text string) migration {
	m := migration{file: file}
	var script sqltext.Script
	if m.isFizz() {
		script = sqltext.ReadFizz(text)
	} else {
		text = upHalf(text)
		script = sqltext.ReadScript(text)
	}
	m.add(script, text, result.Position{File: file, Line: 1, Column: 1})
	return m
}

func unreadMigration(file string, cause error) migration {
	change := sqltext.Change{Err: errors.Join(sqltext.ErrScriptCut, cause)}
	return migration{file: file, steps: []step{{Change: change, at: result.Position{File: file, Line: 1, Column: 1}}}}
}

func readText(file string) (string, error) {
	if err := refusal(file); err != nil {
		return "", err
	}
	content, err := os.ReadFile(file)
	return plainBlanks.Replace(strings.TrimPrefix(string(content), "\ufeff")), err
}

// plainBlanks replaces lone carriage returns and no-break spaces, and keeps every byte in its place.
var plainBlanks = strings.NewReplacer("\r\n", "\r\n", "\r", "\n", "\u00a0", "  ")

// refusal says why a file is not to be opened, if there is a reason.
func refusal(file string) error {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a plain file")
	}
	return bounded.Check(info.Size(), maxFileSize)
}

// upHalf empties the lines that undo the migration, and all those of a file of sqlc queries.
func upHalf(text string) string {
	var up strings.Builder
	up.Grow(len(text))
	down := false
	for line := range strings.Lines(text) {
		if comment := strings.TrimLeft(line, " \t"); strings.HasPrefix(comment, "--") || strings.HasPrefix(comment, "/*") {
			if sqlcQuery.MatchString(comment) {
				break
			}
			if match := directive.FindStringSubmatch(comment); match != nil {
				down = !strings.EqualFold(match[1], "up")
			} else if strings.Contains(comment, " StatementEnd") { // it ends a statement that has no semicolon
				line = ";\n"
			}
		}
		if down {
			line = "\n"
		}
		up.WriteString(line)
	}
	return up.String()
}

// add appends the changes of a script whose text starts at start.
func (m *migration) add(script sqltext.Script, text string, start result.Position) {
	m.spelling = m.spelling.Plus(script.Spelling)
	at, offset := start, 0
	place := func(change sqltext.Change) step {
		next := min(change.Offset, len(text))
		if next < offset {
			at, offset = start, 0
		}
		passed := text[offset:next]
		if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
			at.Line, at.Column = at.Line+strings.Count(passed, "\n"), len(passed)-last
		} else {
			at.Column += len(passed)
		}
		offset = next
		return step{Change: change, at: at}
	}
	for _, change := range script.Changes {
		s := place(change)
		for _, element := range change.Elements {
			s.elements = append(s.elements, place(element))
		}
		m.steps = append(m.steps, s)
	}
}

// dropTeardown leaves out each DROP TABLE that no later step of the file makes up for. Outside a numbered
// migration that is a script for resetting a database, and not a step in its history.
func (m *migration) dropTeardown() {
	remade := map[string]bool{}
	var kept []step
	for _, s := range slices.Backward(m.steps) {
		switch s.Action {
		case sqltext.CreateTable:
			remade[s.Table] = true
		case sqltext.RenameTable:
			remade[s.NewName] = true
		}
		if s.Action != sqltext.DropTable || remade[s.Table] {
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	m.steps = kept
}
