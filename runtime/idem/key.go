package idem

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Global is the scope of keys that belong to nobody in particular.
const Global = "idem:global"

// MaxKeyBytes is the longest key, scope or operation name.
const MaxKeyBytes = 255

// A Key names one request within an operation.
type Key struct {
	// Scope says whose key it is, so that no tenant is given another's answer.
	Scope string
	// ID comes from the caller, and is the same on every retry.
	ID string
}

// rowID is the primary key: a hash, so that it stays small once the names
// have moved to the archive. How it is derived is part of the stored format.
type rowID [16]byte

func (k Key) rowID(operation string) (rowID, error) {
	switch {
	case k.Scope == "":
		return rowID{}, ErrNoScope
	case !isName(k.Scope):
		return rowID{}, fmt.Errorf("idem: the scope must be text of at most %d bytes", MaxKeyBytes)
	case !isName(operation):
		return rowID{}, fmt.Errorf("idem: the operation must be text of 1 to %d bytes", MaxKeyBytes)
	case k.ID == "":
		return rowID{}, ErrNoKey
	case !isName(k.ID):
		return rowID{}, ErrBadKey
	}
	return hashNames(operation, k.Scope, k.ID), nil
}

func isName(s string) bool {
	return s != "" && len(s) <= MaxKeyBytes && utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

// hashNames relies on names having no NUL, which keeps their borders apart.
func hashNames(names ...string) rowID {
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return rowID(sum[:16])
}

func (id rowID) String() string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func (id rowID) advisoryLock() int64 {
	return int64(binary.BigEndian.Uint64(id[:8]))
}

type rowIDContextKey struct{}

// ProviderKey returns the idempotency key to send to a provider from guarded
// work. It is a UUID that depends only on the operation, the [Key] and step,
// which tells apart the requests that one piece of work makes.
//
// It panics if ctx is not from guarded work, since any key it could make up
// would defeat the provider's deduplication.
func ProviderKey(ctx context.Context, step string) string {
	id, guarded := ctx.Value(rowIDContextKey{}).(rowID)
	if !guarded {
		panic("idem: ProviderKey needs the context of guarded work")
	}
	key := hashNames(id.String(), step)
	// Some providers check the version and variant bits.
	key[6] = key[6]&0x0f | 0x40
	key[8] = key[8]&0x3f | 0x80
	return key.String()
}
