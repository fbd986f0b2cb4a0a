package idemhttp

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/runtime/idem"
)

// KeyHeader carries the key, quoted as the draft asks, or bare as most clients send it.
const KeyHeader = "Idempotency-Key"

var (
	quotedKey = regexp.MustCompile(`^"((?:[^"\\]|\\["\\])*)"$`)
	unescape  = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

func headerKey(r *http.Request, _ []byte) (string, error) {
	if len(r.Header.Values(KeyHeader)) > 1 {
		return "", idem.ErrBadKey
	}
	key := strings.Trim(r.Header.Get(KeyHeader), " \t")
	if !strings.HasPrefix(key, `"`) {
		return key, nil
	}
	match := quotedKey.FindStringSubmatch(key)
	if match == nil {
		return "", idem.ErrBadKey
	}
	return unescape.Replace(match[1]), nil
}
