package cache

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"os"
	"strconv"
	"strings"

	"github.com/idemlint/idemlint/internal/parallel"
)

// Key names an entry after everything that its content depends on.
type Key [sha256.Size]byte

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Hasher makes a key from a sequence of parts. Two different sequences never give the same bytes.
type Hasher struct{ hash hash.Hash }

// NewHasher starts a key with the given parts.
func NewHasher(parts ...string) Hasher { return Hasher{sha256.New()}.Strings(parts...) }

// Bytes adds one part.
func (h Hasher) Bytes(part []byte) Hasher {
	h.hash.Write(binary.AppendUvarint(nil, uint64(len(part))))
	h.hash.Write(part)
	return h
}

// Strings adds each string as a part.
func (h Hasher) Strings(parts ...string) Hasher {
	for _, part := range parts {
		h.Bytes([]byte(part))
	}
	return h
}

// Key returns the key of the parts so far.
func (h Hasher) Key() Key { return Key(h.hash.Sum(nil)) }

// File adds the content of a file, or that it cannot be read. Its name is left out.
func (h Hasher) File(name string) Hasher {
	content, err := os.ReadFile(name)
	return h.Strings(strconv.FormatBool(err == nil)).Bytes(content)
}

// Files adds the contents of files, and their names. Those under root are named from there.
func (h Hasher) Files(ctx context.Context, root string, names []string) error {
	keys := make([]Key, len(names))
	err := parallel.Each(ctx, len(names), func(i int) error {
		keys[i] = NewHasher(strings.TrimPrefix(names[i], root)).File(names[i]).Key()
		return nil
	})
	if err != nil {
		return err
	}
	for _, key := range keys {
		h.Bytes(key[:])
	}
	return nil
}
