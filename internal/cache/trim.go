package cache

import (
	"os"
	"path/filepath"
	"regexp"
	"time"
)

const (
	maxIdle      = 5 * 24 * time.Hour
	trimInterval = 24 * time.Hour
	useInterval  = time.Hour // how often an entry's last use is recorded
)

// ownName keeps Trim from other files, should the cache share its folder.
var ownName = regexp.MustCompile(`^[0-9a-f]{64}(\.lock|\.\d+\.tmp)?$`)

// Trim removes the entries that have not been used for five days. It looks at most once a day.
func (c Cache) Trim() {
	if c.dir == "" {
		return
	}
	stamp := filepath.Join(c.dir, "idemlint-trimmed")
	if modifiedWithin(stamp, trimInterval) || os.WriteFile(stamp, []byte(time.Now().Format(time.RFC3339)), 0o666) != nil {
		return
	}
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if path := filepath.Join(c.dir, entry.Name()); ownName.MatchString(entry.Name()) && !modifiedWithin(path, maxIdle) {
			_ = os.Remove(path)
		}
	}
}

func markUsed(path string) {
	if !modifiedWithin(path, useInterval) {
		_ = os.Chtimes(path, time.Time{}, time.Now())
	}
}

func modifiedWithin(path string, span time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) < span
}
