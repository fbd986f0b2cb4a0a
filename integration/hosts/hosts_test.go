package hosts_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A host gives its findings, after it has been told which files were saved since the last call.
type host func(t *testing.T, saved ...string) []finding

var hosts = map[string]func(t *testing.T, module folder, tags string) host{
	"vet":           vetHost,
	"golangci-lint": golangciHost,
	"gopls":         goplsHost,
}

func vetHost(_ *testing.T, module folder, tags string) host {
	return func(t *testing.T, _ ...string) []finding {
		out := module.run(t, "go", "vet", "-vettool="+idemlint(t), "-tags", tags, "./...")
		return withStatus(t, out, parseDiagnostics(t, module, out.stderr))
	}
}

// golangci-lint shows a finding in the policy at go.mod, with the real place first in the message.
var viaGoMod = regexp.MustCompile(`(?m)^go\.mod:1:1: (\S+:\d+): `)

func golangciRun(module folder, more ...string) []string {
	return append([]string{
		"run", "--config", module.path(pluginConfig), "--enable-only", "idemlint", "--allow-parallel-runners",
		"--output.text.print-issued-lines=false",
	}, more...)
}

func golangciHost(t *testing.T, module folder, tags string) host {
	if tags != "" {
		config := strings.Replace(module.read(t, pluginConfig), "# settings:", "settings: {tags: ["+tags+"]}", 1)
		module.write(t, pluginConfig, config+"run: {build-tags: ["+tags+"]}\n")
	}
	return func(t *testing.T, _ ...string) []finding {
		out := module.run(t, golangciLint(t), golangciRun(module)...)
		return withStatus(t, out, parseDiagnostics(t, module, viaGoMod.ReplaceAllString(out.stdout, "$1:0: ")))
	}
}

func withStatus(t *testing.T, out output, findings []finding) []finding {
	t.Helper()
	if out.status != min(len(findings), 1) {
		t.Fatalf("exit status %d with %d findings\n%s%s", out.status, len(findings), out.stdout, out.stderr)
	}
	return findings
}

// edits each change one file, and with it the checks that report.
var edits = []struct {
	name, file, old, replacement string
	gone, added                  string
}{
	{name: "migration", file: "migrations/0001_tables.sql", old: "CREATE INDEX", replacement: "CREATE UNIQUE INDEX", gone: "racy-insert"},
	{name: "repository that is not imported", file: "store/users.go", old: "email", replacement: "login", gone: "racy-insert"},
	{
		name: "policy", file: ".idemlint.yml", old: "require:",
		replacement: "exempt:\n  - {route: POST /credits, reason: each is a gift}\nrequire:", gone: "unlisted-operation",
	},
	{name: "finding in the policy", file: ".idemlint.yml", old: "  - route: POST /retired\n", gone: "stale-policy"},
	{name: "disabled check", file: ".idemlint.yml", old: "require:", replacement: "disable: [fresh-key]\nrequire:", gone: "fresh-key"},
	{
		name: "ignore comment", file: "signup/signup.go", old: "\treturn /*",
		replacement: "\t//idemlint:ignore racy-insert one importer calls this\n\treturn /*", gone: "racy-insert",
	},
	{name: "nolint comment", file: "signup/signup.go", old: "s.Users.Add(ctx, name)", replacement: "s.Users.Add(ctx, name) //nolint:idemlint", gone: "racy-insert"},
	{
		name: "stale ignore comment", file: "store/users.go", old: "\tvar id",
		replacement: "\t//idemlint:ignore late-claim nothing here needs this\n\tvar id", added: "stale-policy",
	},
}

func TestHostsFollowTheCommand(t *testing.T) {
	for name, start := range hosts {
		t.Run(name, func(t *testing.T) {
			shop := newShop(t)
			lint := start(t, shop, "")
			agree := func(t *testing.T, wantChecks []string, saved ...string) {
				t.Helper()
				requireSame(t, lint(t, saved...), commandFindings(t, shop), wantChecks)
			}
			agree(t, shopChecks)
			agree(t, shopChecks, "main.go")

			for _, edit := range edits {
				t.Run(edit.name, func(t *testing.T) {
					want := slices.DeleteFunc(slices.Clone(shopChecks), func(check string) bool { return check == edit.gone })
					want = slices.Sorted(slices.Values(append(want, strings.Fields(edit.added)...)))
					original := shop.read(t, edit.file)
					defer shop.write(t, edit.file, original)
					shop.write(t, edit.file, strings.ReplaceAll(original, edit.old, edit.replacement))
					agree(t, want, edit.file)
					shop.write(t, edit.file, original)
					agree(t, shopChecks, edit.file)
				})
			}

			t.Run("baseline", func(t *testing.T) {
				const baseline = ".idemlint-baseline.json"
				shop.expect(t, 0, idemlint(t), "baseline")
				agree(t, nil, baseline)
				check(t, os.Remove(shop.path(baseline)))
				agree(t, shopChecks, baseline)
			})

			t.Run("malformed policy", func(t *testing.T) {
				original := shop.read(t, ".idemlint.yml")
				shop.write(t, ".idemlint.yml", original+"exemtp: []\n")
				for range 2 { // the second run meets whatever the first has cached
					if got := lint(t, ".idemlint.yml"); !slices.Contains(got, notAnalysed) {
						t.Errorf("no failure is shown among %v", got)
					}
				}
				shop.write(t, ".idemlint.yml", original)
				agree(t, shopChecks, ".idemlint.yml")
			})
		})
	}
}

func TestHostsPassOnBuildTags(t *testing.T) {
	for name, start := range hosts {
		t.Run(name, func(t *testing.T) {
			shop := newShop(t)
			want := slices.Sorted(slices.Values(append([]string{"racy-update"}, shopChecks...)))
			requireSame(t, start(t, shop, "wallets")(t), commandFindings(t, shop, "-tags", "wallets"), want)
		})
	}
}

func TestHostsPlaceFindingsInCgoFiles(t *testing.T) {
	for name, start := range hosts {
		t.Run(name, func(t *testing.T) {
			shop := newShop(t)
			shop.write(t, "signup/signup.go", strings.Replace(shop.read(t, "signup/signup.go"), `import "context"`, "import \"C\"\nimport \"context\"", 1))
			requireSame(t, start(t, shop, "")(t), commandFindings(t, shop), shopChecks)
		})
	}
}

func requireSame(t *testing.T, fromHost, fromCommand []finding, wantChecks []string) {
	t.Helper()
	if got := checksOf(fromCommand); !slices.Equal(got, wantChecks) {
		t.Fatalf("the command reports %v, want %v", got, wantChecks)
	}
	// Only golangci-lint cannot tell a column outside Go files.
	samePlace := func(a, b finding) bool {
		if a.Column == 0 && !strings.HasSuffix(a.File, ".go") {
			b.Column = 0
		}
		return a == b
	}
	if !slices.EqualFunc(fromHost, fromCommand, samePlace) {
		t.Fatalf("the host reports\n%v\nand the command\n%v", fromHost, fromCommand)
	}
}
