package draft

import (
	_ "embed"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

//go:embed policy.yml.in
var skeleton string

// YAML returns the draft as the text of a policy file.
func (d Draft) YAML() []byte {
	return fmt.Appendf(nil, skeleton,
		list(d.Effects, "Nothing here looks like money. Name what must not happen twice, such as:", "table: ledger_entries"),
		list(d.Require, "No operation reaches an effect above. Name those that must be idempotent, such as:", "route: POST /v1/payments/**"))
}

// plain matches the values that YAML reads back unchanged without quotes.
var plain = regexp.MustCompile(`^[\w/][\w/.*{} -]*[\w/*}]$`)

func list(items []Item, apology, example string) string {
	if len(items) == 0 {
		return fmt.Sprintf("  # %s\n  # - %s\n", apology, example)
	}
	var out strings.Builder
	for _, item := range items {
		key, value, _ := strings.Cut(item.String(), ": ")
		if !plain.MatchString(value) || strings.EqualFold(value, "null") {
			value = strconv.Quote(value)
		}
		why := strings.Join(strings.FieldsFunc(item.Why, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
		fmt.Fprintf(&out, "  - %s: %s # %s\n", key, value, why)
	}
	return out.String()
}
