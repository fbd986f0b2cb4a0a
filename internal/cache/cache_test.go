package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

var one, two = NewHasher("one").Key(), NewHasher("two").Key()

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeyTellsPartsApart(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "empty")
	must(t, os.WriteFile(empty, nil, 0o666))
	if NewHasher("ab", "c").Key() == NewHasher("a", "bc").Key() {
		t.Error("the boundary between parts does not count")
	}
	if NewHasher().File(empty).Key() == NewHasher().File(empty+".absent").Key() {
		t.Error("an empty file is taken for an absent one")
	}
}

func TestDamagedEntryIsAMiss(t *testing.T) {
	c := At(t.TempDir())
	c.Put(one, []byte("content"))
	whole, err := os.ReadFile(c.path(one))
	must(t, err)
	for name, damaged := range map[string][]byte{
		"emptied":   nil,
		"cut short": whole[:len(whole)-1],
		"changed":   append(whole[:len(whole)-1:len(whole)-1], '!'),
	} {
		must(t, os.WriteFile(c.path(one), damaged, 0o666))
		if data, ok := c.Get(one); ok {
			t.Errorf("%s: got %q", name, data)
		}
	}
	must(t, os.WriteFile(c.path(two), whole, 0o666))
	if _, ok := c.Get(two); ok {
		t.Error("an entry was served under another's key")
	}
	c.Put(one, []byte("anew"))
	if data, _ := c.Get(one); string(data) != "anew" {
		t.Errorf("after a new Put: %q", data)
	}
}

func TestUnwritableCacheHoldsNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	vanished := At(dir)
	must(t, os.Remove(dir))
	must(t, os.WriteFile(dir, nil, 0o666))
	t.Setenv("IDEMLINT_CACHE", "off")
	for name, c := range map[string]Cache{"vanished": vanished, "under a file": At(filepath.Join(dir, "sub")), "off": Open()} {
		unlock, err := c.Lock(t.Context(), one)
		must(t, err)
		c.Put(one, []byte("content"))
		c.Trim()
		unlock()
		if _, ok := c.Get(one); ok {
			t.Errorf("%s: a hit", name)
		}
	}
}

func TestLockExcludes(t *testing.T) {
	c := At(t.TempDir())
	unlock, err := c.Lock(t.Context(), one)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*lockPoll)
	defer cancel()
	if _, err := c.Lock(ctx, one); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("while it was held: %v", err)
	}
	unlock()
	unlock, err = c.Lock(t.Context(), one)
	must(t, err)
	unlock()
}

func TestTrimRemovesOnlyItsOwnIdleEntries(t *testing.T) {
	c := At(t.TempDir())
	c.Put(one, nil)
	c.Put(two, nil)
	notes, abandoned := filepath.Join(c.dir, "notes.txt"), c.path(one)+".123.tmp"
	must(t, errors.Join(os.WriteFile(notes, nil, 0o666), os.WriteFile(abandoned, nil, 0o666)))
	for _, path := range []string{c.path(one), c.path(two), notes, abandoned} {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*maxIdle)))
	}
	c.Get(two)
	c.Trim()
	for path, want := range map[string]bool{c.path(one): false, abandoned: false, c.path(two): true, notes: true} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: kept is %t", path, !want)
		}
	}
}
