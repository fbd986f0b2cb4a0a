package orm

import (
	"strings"
	"sync"
)

// initialisms are the words that GORM keeps whole, in its order: an earlier one hides a later one that it starts.
var initialisms = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	for word := range strings.FieldsSeq("API ASCII CPU CSS DNS EOF GUID HTML HTTP HTTPS ID IP JSON LHS QPS RAM RHS RPC SLA SMTP SSH TLS TTL UID UI UUID URI URL UTF8 VM XML XSRF XSS") {
		pairs = append(pairs, word, word[:1]+strings.ToLower(word[1:]))
	}
	return strings.NewReplacer(pairs...)
})

// Snake returns a Go name in snake case, as GORM spells it: UserID is user_id, and HTTPServer is http_server.
func Snake(name string) string {
	return separate(initialisms().Replace(name), func(before, after byte) bool {
		if after == 0 {
			return !isUpper(before)
		}
		continuesCapitals := isUpper(before) && (isUpper(after) || after >= '0' && after <= '9')
		return !continuesCapitals && before != '_' && after != '_'
	})
}

func bunSnake(name string) string {
	return separate(name, func(before, after byte) bool { return after != 0 && (isLower(before) || isLower(after)) })
}

// xormSnake starts a word at every capital: UserID is user_i_d.
func xormSnake(name string) string {
	return separate(name, func(_, _ byte) bool { return true })
}

func gonicSnake(name string) string {
	return separate(name, func(before, after byte) bool { return !isUpper(before) || after != 0 && !isUpper(after) })
}

// separate lowers name, with an underscore before each inner capital that starts a word. After the last is 0.
func separate(name string, startsWord func(before, after byte) bool) string {
	var out strings.Builder
	padded := name + "\x00"
	for i := range len(name) {
		if i > 0 && isUpper(name[i]) && startsWord(name[i-1], padded[i+1]) {
			out.WriteByte('_')
		}
		out.WriteByte(name[i])
	}
	return strings.ToLower(out.String())
}

func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool { return c >= 'a' && c <= 'z' }
