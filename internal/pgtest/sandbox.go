package pgtest

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// A sandbox is a temporary folder and the user who runs servers in it.
// PostgreSQL and PgBouncer both refuse to run as root.
type sandbox struct {
	dir     string
	owner   owner
	janitor *exec.Cmd
	alive   io.Closer
}

// newSandbox runs the shell script stop in the folder and then removes it,
// when close is called or this process ends, even by SIGKILL.
func newSandbox(stop string, args ...string) (*sandbox, error) {
	owner, err := serverOwner()
	if err != nil {
		return nil, err
	}
	dir, err := owner.tempDir()
	if err != nil {
		return nil, err
	}
	s := &sandbox{dir: dir, owner: owner}
	s.janitor = s.command("sh", append([]string{"-c", `read -r _; ` + stop + `; rm -rf "$0"`, dir}, args...)...)
	if s.alive, err = s.janitor.StdinPipe(); err != nil {
		return nil, err
	}
	return s, s.janitor.Start()
}

func (s *sandbox) close() {
	_ = s.alive.Close()
	_ = s.janitor.Wait()
}

func (s *sandbox) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	s.owner.apply(cmd)
	return cmd
}

// run puts the server's log into the error, since the folder will not outlive the test.
func (s *sandbox) run(program string, args ...string) error {
	output, err := s.command(program, args...).CombinedOutput()
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return fmt.Errorf("%s: %w\n%s%s", program, err, output, log[max(0, len(log)-2000):])
	}
	return nil
}

func (s *sandbox) write(name, content string) error {
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return err
	}
	return s.owner.give(path)
}

// findProgram also looks where packages put servers, which is often off the PATH.
func findProgram(name, formula string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return filepath.EvalSymlinks(path)
	}
	for _, dir := range programDirs {
		if paths, _ := filepath.Glob(filepath.Join(dir, name)); len(paths) > 0 {
			return slices.Max(paths), nil
		}
	}
	return "", fmt.Errorf("%s is not installed. Install it with\n"+
		"\tsudo apt-get install -y %[2]s    (Debian, Ubuntu)\n"+
		"\tbrew install %[2]s               (macOS)", name, formula)
}

var programDirs = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/sbin",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
}
