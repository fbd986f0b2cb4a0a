package orm

import "strings"

// option is one item of a tag, such as "column:id". Its key is in lower case.
type option struct{ key, value string }

type options []option

func parseOptions(items []string) options {
	var all options
	for _, item := range items {
		key, value, _ := strings.Cut(item, ":")
		all = append(all, option{strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)})
	}
	return all
}

func (all options) lookup(keys ...string) (string, bool) {
	for _, o := range all {
		for _, key := range keys {
			if o.key == key {
				return o.value, true
			}
		}
	}
	return "", false
}

func (all options) value(keys ...string) string {
	value, _ := all.lookup(keys...)
	return value
}

// set reports whether one of the keys is there, and is not turned off.
func (all options) set(keys ...string) bool {
	value, ok := all.lookup(keys...)
	return ok && !strings.EqualFold(value, "false")
}

// splitOutside cuts text at each separator that is outside quotes and parentheses.
func splitOutside(text string, separator byte) []string {
	var items []string
	start, depth, inQuotes := 0, 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '\'':
			inQuotes = !inQuotes
		case inQuotes:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == separator && depth == 0:
			items, start = append(items, text[start:i]), i+1
		}
	}
	return append(items, text[start:])
}

// splitEscaped cuts text at each separator that has no backslash before it.
func splitEscaped(text, separator string) []string {
	items := strings.Split(strings.ReplaceAll(text, `\`+separator, "\x00"), separator)
	for i, item := range items {
		items[i] = strings.ReplaceAll(item, "\x00", separator)
	}
	return items
}
