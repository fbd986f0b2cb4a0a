package hosts_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

const signupFile = "signup/signup.go"

func goplsHost(t *testing.T, module folder, tags string) host {
	e := startEditor(t, module, tags)
	e.open(t, signupFile)
	return func(t *testing.T, saved ...string) []finding {
		for _, file := range saved {
			if file == signupFile {
				text := module.read(t, file)
				e.change(t, file, text)
				e.save(t, file, text)
			} else if e.watches(file) {
				e.notify(t, "workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri(file), "type": 2}}})
			}
		}
		var findings []finding
		for file, diagnostics := range e.published() {
			lines := strings.Split(module.read(t, file), "\n")
			for _, diagnostic := range diagnostics {
				start := diagnostic.Range.Start
				before := string(utf16.Decode(utf16.Encode([]rune(lines[start.Line]))[:start.Character]))
				findings = appendDiagnostic(t, findings, finding{File: file, Line: start.Line + 1, Column: len(before) + 1}, diagnostic.Message)
			}
		}
		return sorted(findings)
	}
}

var watchedEndings = regexp.MustCompile(`\*\*/\*\.\{(.*?)\}`)

// watches says whether gopls has asked to hear of the file. A real editor would tell it of no other.
func (e *editor) watches(file string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, match := range watchedEndings.FindAllStringSubmatch(e.watched, -1) {
		for ending := range strings.SplitSeq(match[1], ",") {
			if strings.HasSuffix(file, "."+ending) {
				return true
			}
		}
	}
	return false
}

func openSignup(t *testing.T) (*editor, lspDiagnostic) {
	t.Helper()
	e := startEditor(t, newShop(t), "")
	e.open(t, signupFile)
	diagnostics := e.published()[signupFile]
	if len(diagnostics) != 1 || diagnostics[0].Code != "racy-insert" {
		t.Fatalf("got %+v, want one racy-insert", diagnostics)
	}
	return e, diagnostics[0]
}

func TestGoplsShowsSeverityAndBothEnds(t *testing.T) {
	e, diagnostic := openSignup(t)
	const isError, isWarning = 1, 2
	if stale := e.published()[".idemlint.yml"]; diagnostic.Severity != isError || len(stale) != 1 || stale[0].Severity != isWarning {
		t.Errorf("want an error and a warning, got %+v and %+v", diagnostic, stale)
	}
	var related []string
	for _, end := range diagnostic.Related {
		related = append(related, end.Location.URI)
	}
	for _, file := range []string{"store/users.go", "migrations/0001_tables.sql"} {
		if !slices.Contains(related, e.uri(file)) {
			t.Errorf("%s is not among the related locations %v", file, related)
		}
	}
}

func TestGoplsQuickFixSilencesTheFinding(t *testing.T) {
	e, diagnostic := openSignup(t)
	var actions []lspAction
	check(t, e.conn.Call(t.Context(), "textDocument/codeAction", object{
		"textDocument": object{"uri": e.uri(signupFile)},
		"range":        diagnostic.Range,
		"context":      object{"diagnostics": []lspDiagnostic{diagnostic}, "only": []string{"quickfix"}},
	}, &actions))
	if len(actions) != 1 {
		t.Fatalf("got %+v, want one quick fix", actions)
	}
	edit := actions[0].Edit.DocumentChanges[0].Edits[0]
	lines := strings.SplitAfter(e.module.read(t, signupFile), "\n")
	text := strings.Join(slices.Insert(lines, edit.Range.Start.Line, edit.NewText), "")
	e.change(t, signupFile, text)
	e.save(t, signupFile, text)
	if left := e.published()[signupFile]; len(left) != 0 {
		t.Errorf("after inserting %q: %+v", edit.NewText, left)
	}
}

func TestGoplsFollowsUnsavedEdits(t *testing.T) {
	e, diagnostic := openSignup(t)
	saved := e.module.read(t, signupFile)
	e.change(t, signupFile, "// Two\n// lines.\n"+saved)
	if moved := e.published()[signupFile]; len(moved) != 1 || moved[0].Range.Start.Line != diagnostic.Range.Start.Line+2 {
		t.Errorf("the finding of line %d should be two lines lower: %+v", diagnostic.Range.Start.Line, moved)
	}
	e.change(t, signupFile, strings.Replace(saved, "s.Users.Add(ctx, name)", "nil", 1))
	if left := e.published()[signupFile]; len(left) != 0 {
		t.Errorf("a finding stays on a line that was rewritten: %+v", left)
	}
}
