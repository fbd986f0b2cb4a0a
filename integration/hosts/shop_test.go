package hosts_test

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// pluginConfig is where a test module has the configuration from plugin/.
const pluginConfig = "idemlint.golangci.yml"

// shopChecks is what the command finds in the shop as it is unpacked.
var shopChecks = []string{"fresh-key", "missing-guard", "racy-insert", "stale-policy", "unlisted-operation"}

// newModule is a folder for a module, with caches of its own for everything but the go command.
func newModule(t testing.TB) folder {
	t.Helper()
	module := folder{dir: t.TempDir()}
	for _, cache := range []string{"IDEMLINT_CACHE", "GOLANGCI_LINT_CACHE", "GOPLSCACHE"} {
		module.env = append(module.env, cache+"="+t.TempDir())
	}
	module.write(t, pluginConfig, folder{dir: checkout}.read(t, "plugin/.golangci.yml"))
	return module
}

func newShop(t *testing.T) folder {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/shop.txtar")
	check(t, err)
	shop := newModule(t)
	for _, file := range archive.Files {
		shop.write(t, file.Name, string(file.Data))
	}
	return shop
}

// finding is what every host must agree on.
type finding struct {
	File         string
	Line, Column int
	Check        string
}

func sorted(findings []finding) []finding {
	return slices.SortedFunc(slices.Values(findings), func(a, b finding) int {
		return cmp.Or(strings.Compare(a.Check, b.Check), strings.Compare(a.File, b.File), a.Line-b.Line)
	})
}

func checksOf(findings []finding) []string {
	var checks []string
	for _, found := range sorted(findings) {
		checks = append(checks, found.Check)
	}
	return checks
}

func commandFindings(t *testing.T, module folder, flags ...string) []finding {
	t.Helper()
	// A cache of its own leaves the host's warm, and cannot hand the command a host's stale answer.
	module.env = append(slices.Clone(module.env), "IDEMLINT_CACHE="+filepath.Join(module.dir, ".command-cache"))
	out := module.run(t, idemlint(t), append(flags, "-format", "json")...)
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(out.stdout), &report); err != nil {
		t.Fatalf("%v\n%s", err, out.stderr)
	}
	return sorted(report.Findings)
}

var (
	diagnosticLine = regexp.MustCompile(`(?m)^(\S+?):(\d+):(\d+): (.*)$`)
	checkName      = regexp.MustCompile(` \(([a-z]+-[a-z-]+)\)(;|$| \()`)
)

// notAnalysed stands for the diagnostic of a failure, which every package repeats.
var notAnalysed = finding{Check: "not-analysed"}

// parseDiagnostics reads lines of the form file:line:column: message.
func parseDiagnostics(t *testing.T, module folder, text string) []finding {
	t.Helper()
	var findings []finding
	for _, match := range diagnosticLine.FindAllStringSubmatch(text, -1) {
		line, _ := strconv.Atoi(match[2])
		column, _ := strconv.Atoi(match[3])
		findings = appendDiagnostic(t, findings, finding{File: relative(module, match[1]), Line: line, Column: column}, match[4])
	}
	return sorted(findings)
}

// appendDiagnostic also holds the message to standing alone: it must name its check and give a fix.
func appendDiagnostic(t *testing.T, findings []finding, at finding, message string) []finding {
	t.Helper()
	if strings.HasPrefix(message, "idemlint could not") {
		if slices.Contains(findings, notAnalysed) {
			return findings
		}
		return append(findings, notAnalysed)
	}
	name := checkName.FindStringSubmatch(message)
	if name == nil || !strings.Contains(message, "; fix: ") {
		t.Fatalf("the message lacks its check or its fix: %s", message)
	}
	at.Check = name[1]
	return append(findings, at)
}

func relative(module folder, file string) string {
	return filepath.ToSlash(filepath.Clean(strings.TrimPrefix(file, module.dir+string(filepath.Separator))))
}
