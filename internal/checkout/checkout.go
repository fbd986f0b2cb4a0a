// Package checkout asks git about the working tree that a folder is in.
package checkout

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
)

// Root returns the top folder of the working tree, or nothing outside one.
func Root(ctx context.Context, dir string) string {
	// The way up keeps dir's own spelling, where the top's full name would have its symbolic links resolved.
	up, err := git(ctx, dir, "rev-parse", "--show-cdup")
	if err != nil {
		return ""
	}
	return filepath.Join(dir, up)
}

// State returns the commit that is checked out, and whether the tree is as committed. Outside one there is no commit.
func State(ctx context.Context, dir string) (commit string, clean bool) {
	commit, err := git(ctx, dir, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return "", false
	}
	changes, err := git(ctx, dir, "status", "--porcelain", "--untracked-files=normal")
	return commit, err == nil && changes == ""
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}
