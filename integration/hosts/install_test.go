package hosts_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const (
	modulePath = "github.com/idemlint/idemlint"
	releaseTag = "v0.1.0"
)

// publish commits the working tree to a new repository, and tags it.
func publish(t *testing.T) folder {
	t.Helper()
	source, repository := folder{dir: checkout}, folder{dir: t.TempDir()}
	for name := range strings.SplitSeq(source.expect(t, 0, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00") {
		if info, err := os.Stat(source.path(name)); err == nil && info.Mode().IsRegular() {
			repository.write(t, name, source.read(t, name))
			check(t, os.Chmod(repository.path(name), info.Mode()&fs.ModePerm))
		}
	}
	commitAll(t, repository)
	repository.expect(t, 0, "git", "tag", releaseTag)
	return repository
}

func commitAll(t *testing.T, repository folder) {
	t.Helper()
	repository.expect(t, 0, "git", "init", "--quiet", "--initial-branch=main")
	repository.expect(t, 0, "git", "add", "--all")
	repository.expect(t, 0, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false",
		"commit", "--quiet", "--message=test")
}

func goEnv(t *testing.T, name string) string {
	t.Helper()
	return strings.TrimSpace(folder{}.expect(t, 0, "go", "env", name))
}

// newcomer is an empty folder and an empty module cache, where git finds idemlint's address in the given repository.
// This machine's module cache stands in for the proxy, and -trimpath lets the build cache serve copies in any folder.
func newcomer(t *testing.T, repository folder) folder {
	t.Helper()
	folder{dir: checkout}.expect(t, 0, "go", "mod", "download")
	return folder{dir: t.TempDir(), env: []string{
		"GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0",
		"GOPROXY=file://" + goEnv(t, "GOMODCACHE") + "/cache/download," + goEnv(t, "GOPROXY"), "GOSUMDB=off",
		"GOPRIVATE=github.com/idemlint", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository.dir + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + modulePath,
	}}
}

// requireLints runs an installed binary with every cache empty.
func requireLints(t *testing.T, binary string) {
	t.Helper()
	shop := newShop(t)
	shop.env = append(shop.env, "GOCACHE="+t.TempDir(), "GOMODCACHE="+t.TempDir())
	if version := shop.expect(t, 0, binary, "-version"); !strings.Contains(version, releaseTag) {
		t.Errorf("the version is %q, want %s", version, releaseTag)
	}
	requireChecks(t, shop.expect(t, 3, binary), "(%s)")
}

func requireChecks(t *testing.T, printed, format string) {
	t.Helper()
	for _, name := range shopChecks {
		if !strings.Contains(printed, fmt.Sprintf(format, name)) {
			t.Errorf("no %s in:\n%s", name, printed)
		}
	}
}

func TestInstallFromReleaseArchive(t *testing.T) {
	repository, downloads := publish(t), folder{dir: t.TempDir()}
	repository.expect(t, 0, "scripts/release", downloads.dir, runtime.GOOS+"/"+runtime.GOARCH)
	name := "idemlint_" + releaseTag + "_" + runtime.GOOS + "_" + runtime.GOARCH
	downloads.expect(t, 0, "shasum", "-c", "checksums.txt")
	downloads.expect(t, 0, "tar", "-xzf", name+".tar.gz")
	requireLints(t, downloads.path(name+"/idemlint"))
}

// go install of a version also refuses a go.mod that has a replace directive.
func TestInstallFromGitURL(t *testing.T) {
	user := newcomer(t, publish(t))
	user.env = append(user.env, "GOBIN="+user.dir)
	user.expect(t, 0, "go", "install", modulePath+"/cmd/idemlint@main")
	requireLints(t, user.path("idemlint"))
}

func TestImportTheRuntime(t *testing.T) {
	repository := publish(t)
	ways := map[string][]string{
		"from a git URL":  {"get", modulePath + "@main"},
		"from a checkout": {"mod", "edit", "-replace", modulePath + "=" + repository.dir},
	}
	for name, step := range ways {
		t.Run(name, func(t *testing.T) {
			user := newcomer(t, repository)
			user.write(t, "main.go", `package main

import (
	"fmt"

	"github.com/idemlint/idemlint/runtime/idem"
	"github.com/idemlint/idemlint/runtime/idemhttp"
)

func main() { fmt.Println(idemhttp.KeyHeader, idem.MaxKeyBytes) }
`)
			user.expect(t, 0, "go", "mod", "init", "example.com/service")
			user.expect(t, 0, "go", step...)
			user.expect(t, 0, "go", "mod", "tidy")
			if got := user.expect(t, 0, "go", "run", "."); got != "Idempotency-Key 255\n" {
				t.Errorf("printed %q", got)
			}
			if goMod := user.read(t, "go.mod"); strings.Contains(goMod, "golang.org/x/tools") {
				t.Errorf("the runtime brings in the analysers' dependencies:\n%s", goMod)
			}
		})
	}
}

func TestPreCommitHook(t *testing.T) {
	if _, err := exec.LookPath("pre-commit"); err != nil {
		t.Fatal("pre-commit is missing: apt-get install pre-commit, or brew install pre-commit")
	}
	shop := newShop(t)
	shop.env = append(shop.env, "PRE_COMMIT_HOME="+t.TempDir(), "GOMODCACHE="+goEnv(t, "GOMODCACHE"), "GOFLAGS=-trimpath", "CGO_ENABLED=0")
	shop.write(t, ".pre-commit-config.yaml", "repos: [{repo: "+publish(t).dir+", rev: "+releaseTag+", hooks: [{id: idemlint}]}]\n")
	commitAll(t, shop)
	requireChecks(t, shop.expect(t, 1, "pre-commit", "run"), "(%s)")
	shop.expect(t, 0, idemlint(t), "baseline")
	shop.expect(t, 0, "pre-commit", "run")
}

// The action is one shell step, which is run here as GitHub's runner would, on a module in a subfolder of a repository.
func TestGitHubAction(t *testing.T) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Env map[string]string
				Run string
			}
		}
	}
	check(t, yaml.Unmarshal([]byte(folder{dir: checkout}.read(t, "action.yml")), &action))
	given := map[string]string{"working-directory": "my shop", "sarif-file": "idemlint.sarif", "audit": "true"}

	shop := newShop(t)
	workspace := folder{dir: t.TempDir(), env: shop.env}
	check(t, os.CopyFS(workspace.path("my shop"), os.DirFS(shop.dir)))
	commitAll(t, workspace)
	workspace.env = append(workspace.env, "GITHUB_ACTION_PATH="+checkout, "RUNNER_TEMP="+t.TempDir(),
		"GITHUB_STEP_SUMMARY="+filepath.Join(workspace.dir, "summary.md"))
	step := action.Runs.Steps[0]
	for variable, expression := range step.Env {
		input := strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")
		value, ok := given[input]
		if !ok {
			value = action.Inputs[input].Default
		}
		workspace.env = append(workspace.env, variable+"="+value)
	}
	annotations := workspace.expect(t, 3, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)

	requireChecks(t, annotations, "title=idemlint %s::")
	sarif := workspace.read(t, "idemlint.sarif")
	requireChecks(t, sarif, `"ruleId": "%s"`)
	if !strings.Contains(annotations, "::error file=my shop/signup/signup.go,") || !strings.Contains(sarif, `"my%20shop/signup/signup.go"`) {
		t.Errorf("paths are not relative to the repository:\n%s", annotations)
	}
	if summary := workspace.read(t, "summary.md"); !strings.Contains(summary, "| **unguarded** | POST /transfers") {
		t.Errorf("the job's summary is:\n%s", summary)
	}
}
