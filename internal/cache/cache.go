// Package cache keeps what is costly to compute on disk. It is only ever a short cut: an entry that cannot be read,
// verified or written is a miss, never an error.
package cache

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/idemlint/idemlint/internal/atomicfile"
)

const lockPoll = 10 * time.Millisecond

// Cache is a folder of entries. The zero value holds nothing.
type Cache struct{ dir string }

// Open returns the cache in $IDEMLINT_CACHE, by default idemlint in the user's cache folder. "off" turns it off.
func Open() Cache {
	switch dir := os.Getenv("IDEMLINT_CACHE"); dir {
	case "off":
		return Cache{}
	case "":
		base, err := os.UserCacheDir()
		if err != nil {
			return Cache{}
		}
		return At(filepath.Join(base, "idemlint"))
	default:
		return At(dir)
	}
}

// At returns the cache in dir, and makes the folder.
func At(dir string) Cache {
	if os.MkdirAll(dir, 0o777) != nil {
		return Cache{}
	}
	return Cache{dir}
}

// Get returns the entry under key, if it is there and whole.
func (c Cache) Get(key Key) ([]byte, bool) {
	if c.dir == "" {
		return nil, false
	}
	entry, err := os.ReadFile(c.path(key))
	if err != nil || len(entry) < crc32.Size {
		return nil, false
	}
	sum, data := entry[:crc32.Size], entry[crc32.Size:]
	if !bytes.Equal(sum, checksum(key, data)) {
		return nil, false
	}
	markUsed(c.path(key))
	return data, true
}

// Put stores data under key.
func (c Cache) Put(key Key, data []byte) {
	if c.dir != "" {
		_ = atomicfile.Write(c.path(key), append(checksum(key, data), data...))
	}
}

// Lock waits until nobody else holds key, so that those who miss the same entry compute it once.
// It fails only when ctx ends: where no lock can be made, the work is merely repeated.
func (c Cache) Lock(ctx context.Context, key Key) (unlock func(), err error) {
	if c.dir == "" {
		return func() {}, ctx.Err()
	}
	lock := flock.New(c.path(key) + ".lock")
	unlock = func() { _ = lock.Close() }
	_, _ = lock.TryLockContext(ctx, lockPoll)
	if err := ctx.Err(); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (c Cache) path(key Key) string { return filepath.Join(c.dir, key.String()) }

// checksum covers the key too, so that an entry under another's name is refused.
func checksum(key Key, data []byte) []byte {
	sum := crc32.Update(crc32.ChecksumIEEE(key[:]), crc32.IEEETable, data)
	return binary.BigEndian.AppendUint32(nil, sum)
}
