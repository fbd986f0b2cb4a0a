package policy

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/idemlint/idemlint/internal/casetest"
	"github.com/idemlint/idemlint/internal/result"
)

//go:embed testdata/full.yml
var fullText string

var (
	full     = strings.ReplaceAll(fullText, "\r\n", "\n")
	fileName = filepath.FromSlash("/repo/" + FileName)
)

func TestParse(t *testing.T) {
	at := func(line int) result.Position { return result.Position{File: fileName, Line: line, Column: 5} }
	want := &Policy{
		File: fileName,
		Schema: []SchemaSource{
			{Position: at(4), Path: filepath.FromSlash("/repo/db/migrations")},
			{Position: at(5), Path: filepath.FromSlash("/repo/admin/migrations"), Packages: []string{"/repo/admin/..."}},
		},
		Effects:  []Entry{{Position: at(8), Table: "ledger_entries"}, {Position: at(9), Func: "gateway.Client.Charge"}},
		Harmless: []Entry{{Position: at(12), Table: "page_views"}},
		Require: []Entry{
			{Position: at(15), Route: "POST /v1/payments/**"},
			{Position: at(16), RPC: "/billing.v1.Billing/*"},
			{Position: at(17), Func: "worker.Payouts.Handle", Replay: true, RuntimeOnly: true},
		},
		Exempt: []Entry{{
			Position: at(22), Route: "POST /v1/payments/quote", Reason: "only prices the payment",
			Until: time.Date(2030, 6, 30, 0, 0, 0, 0, time.UTC),
		}},
		Guards:     []Entry{{Position: at(27), Func: "middleware.Dedupe", Reason: "the edge proxy holds the keys"}},
		Locks:      []Entry{{Position: at(31), Func: "lock.Locker.Acquire"}},
		Disable:    []string{"unbounded-queue"},
		disabledAt: []result.Position{at(34)},
	}
	for name, text := range map[string]string{
		"plain":              full,
		"CRLF":               strings.ReplaceAll(full, "\n", "\r\n"),
		"BOM":                "\uFEFF" + full,
		"UTF-16":             "\xff\xfe" + strings.Join(strings.Split(full, ""), "\x00") + "\x00",
		"lower-case methods": strings.ReplaceAll(full, "POST ", "post  "),
		"trailing separator": full + "---\n",
		"other spellings": strings.NewReplacer("db/migrations", `db\migrations\`, "ledger_", "Ledger_", "/billing", "billing",
			".Payouts.", ".(*Payouts).", "true", "yes", "2030-06-30", `"2030-6-30"`).Replace(full),
	} {
		got, err := Parse(fileName, []byte(text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if want.Digest = got.Digest; !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

var sparse = []string{
	"", "# nothing yet\n", "require:\n", "version: '1'\n", "require: [{route: /pay}, {route: '* /x', reason: why}]",
	"exempt:\n- {func: a.B, reason: &same why}\n- {func: a.C, reason: *same}\n",
}

func TestSparsePolicies(t *testing.T) {
	for _, text := range sparse {
		if _, err := Parse(fileName, []byte(text)); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// misshapen is what the JSON Schema refuses too.
var misshapen = map[string]string{
	"version: 1\nrequires: []":                         `2: unknown key "requires"; the nearest is "require"`,
	"require:\n  - route: POST /a\n    replya: true":   `3: unknown key "replya"; the nearest is "replay"`,
	"effects:\n  - route: POST /a":                     `2: unknown key "route"`,
	"version: 2":                                       "1: version 2 is not known",
	"- route: POST /a":                                 "1: a policy is a set of sections",
	"require:\n  route: POST /a":                       "2: require must be a list",
	"require:\n  - POST /a":                            "2: an item of require needs exactly one of these keys: route, rpc, func",
	"require:\n  -":                                    "2: an item of require needs exactly one",
	"require:\n  - {route: POST /a, func: a.B}":        "2: an item of require needs exactly one",
	"require:\n  - route:":                             "2: route has no value",
	"require:\n  - route: [POST /a]":                   "2: route must be a single value",
	"require:\n  - route: POST v1/a":                   `2: route "POST v1/a": write one method and a path`,
	"require:\n  - rpc: Billing":                       `2: rpc "Billing": write /package.Service/Method`,
	"require:\n  - func: Handle":                       `2: func "Handle": write package.Func`,
	"require:\n  - {func: a.B, replay: maybe}":         "2: replay must be true or false",
	"require:\n  - {func: a.B, guard: any}":            `2: guard can only be "runtime"`,
	"effects:\n  - table: a, b":                        `2: table "a, b": give each table an item`,
	"exempt:\n  - func: a.B":                           "2: an item of exempt needs a reason",
	"guards:\n  - {func: a.B, reason: ' '}":            "2: reason has no value",
	"exempt:\n- {func: a.B, reason: r, until: 1/2/30}": `2: until "1/2/30" is not a date`,
	"schema:\n  - packages: [./a]":                     "2: this item of schema has no path",
}

var unreadable = map[string]string{
	"require:\n\t- route: POST /a":                         "2: this is not valid YAML: found character that cannot start any token, such as a tab",
	"require: []\nrequire: []":                             `2: the key "require" is given twice`,
	"version: 1\n---\nrequire: []":                         "2: a second YAML document",
	"require:\n  - route: PSOT /a":                         `2: route "PSOT /a": unknown method "PSOT"; the nearest is "post"`,
	"exempt:\n- {func: a.B, reason: r, until: 2030-02-30}": `2: until "2030-02-30" is not a date`,
	"schema: &self [*self]":                                "1: an item of schema is a path",
}

func TestRefusals(t *testing.T) {
	repeated := "schema:\n- &a {path: p, packages: [" + strings.Repeat("p,", 1000) + "]}\n" + strings.Repeat("- *a\n", 1000)
	excessive := map[string]string{
		strings.Repeat("[", 100_000): "0: this is not valid YAML: exceeded max depth",
		repeated:                     "2: the policy holds more than 100000 values",
	}
	for _, table := range []map[string]string{misshapen, unreadable, excessive} {
		for text, want := range table {
			_, err := Parse(fileName, []byte(text))
			fault, ok := errors.AsType[*result.FileError](err)
			if !ok || fault.File != fileName || !strings.HasPrefix(fmt.Sprintf("%d: %s", fault.Line, fault.Cause), want) {
				t.Errorf("%.60q: got %v, want %s", text, err, want)
			}
		}
	}
}

func TestFind(t *testing.T) {
	dir := casetest.Write(t, t.TempDir(), `
-- .idemlint.yml --
-- near/.idemlint.yaml --
-- both/.idemlint.yml --
-- both/.idemlint.yaml --
`)
	for from, want := range map[string]string{"a/b": FileName, "near/a": "near/.idemlint.yaml"} {
		if got, err := Find(filepath.Join(dir, from)); err != nil || got != filepath.Join(dir, want) {
			t.Errorf("from %s: got %s, %v", from, got, err)
		}
	}
	if got, err := Find(filepath.Join(dir, "both")); err == nil {
		t.Errorf("of two policies it chose %s", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(full))
	for _, table := range []map[string]string{misshapen, unreadable} {
		for text := range table {
			f.Add([]byte(text))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := Parse(fileName, text)
		if err != nil {
			if fault, ok := errors.AsType[*result.FileError](err); !ok || fault.Cause == "" {
				t.Fatalf("a refusal with no file or cause: %v", err)
			}
			return
		}
		for _, e := range slices.Concat(p.Effects, p.Harmless, p.Require, p.Exempt, p.Guards, p.Locks) {
			method, path, _ := strings.Cut(e.Route, " ")
			matchesItself := e.MatchesRoute(method, path) || e.MatchesRPC(e.RPC) || e.MatchesTable(e.Table)
			if e.Position.Line == 0 || e.Func == "" && !matchesItself {
				t.Fatalf("%+v has no line, or does not match itself", e)
			}
		}
	})
}
