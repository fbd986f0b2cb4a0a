package policy

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/spelling"
)

const anyMethod = "any"

// methods are those of HTTP and WebDAV, in lower case.
var methods = []string{
	"post", "put", "patch", "delete", "get", "head", "options", "connect", "trace", "query", anyMethod,
	"propfind", "proppatch", "mkcol", "copy", "move", "lock", "unlock", "report",
}

// Valid reports whether a policy file could hold the entry's pattern.
func (e Entry) Valid() bool {
	key, pattern, _ := strings.Cut(e.String(), ": ")
	_, err := normalisers[key](pattern)
	return pattern != "" && err == nil
}

// normalisers checks each kind of pattern, and returns it in the one spelling that the matchers know.
var normalisers = map[string]func(pattern string) (string, error){
	"route": normalRoute, "rpc": normalRPC, "func": normalFunc, "table": normalTable,
}

// normalRoute returns "METHOD /path". With no method, or with *, the method is ANY.
func normalRoute(text string) (string, error) {
	words := strings.Fields(text)
	if len(words) == 1 {
		words = []string{anyMethod, words[0]}
	}
	if len(words) != 2 || !strings.HasPrefix(words[1], "/") {
		return "", errors.New("write one method and a path that starts with a slash, such as POST /v1/payments/**")
	}
	method := strings.ToLower(words[0])
	if method == "*" {
		method = anyMethod
	}
	if !slices.Contains(methods, method) {
		return "", errors.New(spelling.Unknown("method", words[0], methods))
	}
	return strings.ToUpper(method) + " " + words[1], nil
}

var (
	rpcShape        = regexp.MustCompile(`^/?([^/\s]+/[^/\s]+|\*\*)$`)
	funcShape       = regexp.MustCompile(`^[^\s()]+\.[^\s()/.]+$`)
	pointerReceiver = regexp.MustCompile(`\.\(\*?(\pL[\pL\pN_]*)\)\.`)
)

func normalRPC(text string) (string, error) {
	if !rpcShape.MatchString(text) {
		return "", errors.New("write /package.Service/Method, such as /billing.v1.Billing/*")
	}
	return "/" + strings.TrimPrefix(text, "/"), nil
}

// normalFunc also takes pkg.(*Type).Method, as a stack trace spells it.
func normalFunc(text string) (string, error) {
	text = strings.TrimPrefix(pointerReceiver.ReplaceAllString(text, ".$1."), "./")
	if !funcShape.MatchString(text) {
		return "", errors.New("write package.Func or package.Type.Method, such as gateway.Client.Charge")
	}
	return text, nil
}

func normalTable(text string) (string, error) {
	if strings.Contains(text, ",") {
		return "", errors.New("give each table an item of its own")
	}
	return strings.ToLower(text), nil
}
