package hosts_test

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/idemlint/idemlint/analyzers"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/result"
)

func findingsOf(t *testing.T, shop folder, group *model.Group) []finding {
	t.Helper()
	findings := slices.DeleteFunc(commandFindings(t, shop), func(found finding) bool {
		return !slices.ContainsFunc(group.Checks, func(check result.Check) bool { return check.Name == found.Check })
	})
	if len(findings) == 0 {
		t.Fatalf("the shop has no finding of %s", group.Name)
	}
	return findings
}

func TestSinglechecker(t *testing.T) {
	for _, group := range analyzers.Groups {
		t.Run(group.Name, func(t *testing.T) {
			shop := newShop(t)
			shop.env = append(shop.env, "ANALYZER="+group.Name)
			want := findingsOf(t, shop, group)
			requireSame(t, parseDiagnostics(t, shop, shop.run(t, singlechecker(t), "./...").stderr), want, checksOf(want))
		})
	}
}

func TestCoverageAloneKnowsThatAnIgnoreIsNeeded(t *testing.T) {
	shop := newShop(t)
	shop.write(t, "signup/signup.go", strings.Replace(shop.read(t, "signup/signup.go"),
		"\treturn /*", "\t//idemlint:ignore racy-insert one importer calls this\n\treturn /*", 1))
	shop.expect(t, 0, coverageOnly(t), "./signup")
	shop.write(t, "store/users.go", strings.ReplaceAll(shop.read(t, "store/users.go"), "email", "login"))
	shop.expect(t, 3, coverageOnly(t), "./signup")
}

func TestAnalysistest(t *testing.T) {
	t.Setenv("IDEMLINT_CACHE", t.TempDir())
	for i, analyzer := range analyzers.All {
		t.Run(analyzer.Name, func(t *testing.T) {
			shop := newShop(t)
			// A finding in the policy has no line that could carry a want comment.
			shop.write(t, ".idemlint.yml", strings.ReplaceAll(shop.read(t, ".idemlint.yml"), "  - route: POST /retired\n", ""))
			for _, found := range findingsOf(t, shop, analyzers.Groups[i]) {
				lines := strings.Split(shop.read(t, found.File), "\n")
				lines[found.Line-1] += ` // want "` + found.Check + `"`
				shop.write(t, found.File, strings.Join(lines, "\n"))
			}
			analysistest.Run(t, shop.dir, analyzer, "./...")
		})
	}
}
