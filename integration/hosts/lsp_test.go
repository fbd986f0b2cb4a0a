package hosts_test

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"
)

// The parts of the Language Server Protocol that the tests read.
type (
	lspPosition struct {
		Line      int `json:"line"`
		Character int `json:"character"`
	}
	lspRange struct {
		Start lspPosition `json:"start"`
		End   lspPosition `json:"end"`
	}
	lspDiagnostic struct {
		Range    lspRange `json:"range"`
		Severity int      `json:"severity"`
		Code     string   `json:"code"`
		Source   string   `json:"source"`
		Message  string   `json:"message"`
		Related  []struct {
			Location struct{ URI string }
		} `json:"relatedInformation,omitempty"`
	}
	lspAction struct {
		Title string
		Edit  struct {
			DocumentChanges []struct {
				Edits []struct {
					Range   lspRange
					NewText string
				}
			}
		}
	}
)

// object is a JSON object to send.
type object = map[string]any

// editor is a client of the real gopls.
type editor struct {
	module   folder
	conn     *jsonrpc2.Conn
	versions map[string]int // of the open files
	rounds   chan struct{}  // receives when gopls has finished diagnosing a change

	mu          sync.Mutex
	diagnostics map[string][]lspDiagnostic // idemlint's, by file
	watched     string                     // the registrations of file watchers, as JSON
	working     map[string]bool            // the progress tokens of diagnoses
}

func startEditor(t testing.TB, module folder, tags string) *editor {
	t.Helper()
	cmd := module.command(t, gopls(t))
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test's context has killed it

	e := &editor{
		module: module, versions: map[string]int{}, rounds: make(chan struct{}, 16),
		diagnostics: map[string][]lspDiagnostic{}, working: map[string]bool{},
	}
	pipes := struct {
		io.Reader
		io.WriteCloser
	}{stdout, stdin}
	e.conn = jsonrpc2.NewConn(t.Context(), jsonrpc2.NewBufferedStream(pipes, jsonrpc2.VSCodeObjectCodec{}), jsonrpc2.HandlerWithError(e.receive))
	check(t, e.conn.Call(t.Context(), "initialize", object{
		"rootUri": e.uri("."),
		"capabilities": object{
			"window":    object{"workDoneProgress": true},
			"workspace": object{"didChangeWatchedFiles": object{"dynamicRegistration": true}},
		},
		"initializationOptions": object{"verboseWorkDoneProgress": true, "buildFlags": []string{"-tags=" + tags}},
	}, nil))
	e.notify(t, "initialized", object{})
	return e
}

func (e *editor) receive(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var params struct {
		URI, Token  string
		Diagnostics []lspDiagnostic
		Value       struct{ Kind, Title string }
	}
	if request.Params == nil {
		return nil, nil
	}
	if err := json.Unmarshal(*request.Params, &params); err != nil {
		return nil, err
	}
	switch request.Method {
	case "client/registerCapability":
		e.watched += string(*request.Params)
	case "textDocument/publishDiagnostics":
		file := relative(e.module, strings.TrimPrefix(params.URI, "file://"))
		delete(e.diagnostics, file)
		for _, diagnostic := range params.Diagnostics {
			if diagnostic.Source == "idemlint" {
				e.diagnostics[file] = append(e.diagnostics[file], diagnostic)
			}
		}
	case "$/progress":
		if strings.HasPrefix(params.Value.Title, "diagnosing") {
			e.working[params.Token] = true
		} else if params.Value.Kind == "end" && e.working[params.Token] {
			e.rounds <- struct{}{}
		}
	}
	return nil, nil
}

// notify tells gopls of a change, and waits until it has published what follows from it.
func (e *editor) notify(t testing.TB, method string, params object) {
	t.Helper()
	check(t, e.conn.Notify(t.Context(), method, params))
	select {
	case <-e.rounds:
	case <-e.conn.DisconnectNotify():
		t.Fatalf("gopls exited after %s", method)
	case <-time.After(5 * time.Minute):
		t.Fatalf("gopls did not finish diagnosing after %s", method)
	}
}

func (e *editor) uri(file string) string { return "file://" + e.module.path(file) }

func (e *editor) open(t testing.TB, file string) {
	t.Helper()
	e.versions[file] = 1
	e.notify(t, "textDocument/didOpen", object{
		"textDocument": object{"uri": e.uri(file), "languageId": "go", "version": 1, "text": e.module.read(t, file)},
	})
}

// change replaces an open file's buffer, and leaves the file as it is.
func (e *editor) change(t testing.TB, file, text string) {
	t.Helper()
	e.versions[file]++
	e.notify(t, "textDocument/didChange", object{
		"textDocument":   object{"uri": e.uri(file), "version": e.versions[file]},
		"contentChanges": []object{{"text": text}},
	})
}

// save writes a buffer to its file.
func (e *editor) save(t testing.TB, file, text string) {
	t.Helper()
	e.module.write(t, file, text)
	e.notify(t, "textDocument/didSave", object{"textDocument": object{"uri": e.uri(file)}})
}

func (e *editor) published() map[string][]lspDiagnostic {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.diagnostics)
}
