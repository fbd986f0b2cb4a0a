package load

import "bytes"

// hollow drops the comments of Go source, and empties its function bodies and composite literals. What is left
// declares the same types and constants in a fraction of the bytes, and parsing is most of a cold load. It works in
// place, and so overwrites src.
func hollow(src []byte) []byte {
	out := src[:0]
	counted := false // a [...] was seen, so the next literal's elements give its length
	for i := 0; i < len(src); {
		end := tokenEnd(src, i)
		switch next := src[i:end]; {
		case next[0] == '/' && len(next) > 1:
			separator := byte(' ')
			if bytes.IndexByte(next, '\n') >= 0 {
				separator = '\n'
			}
			out = append(out, separator)
		case next[0] == '{' && !endsInTypeKeyword(out) && !counted:
			if end = blockEnd(src, i); end > i+1 {
				out = append(out, "{}"...)
			}
		default:
			if next[0] == '{' && !endsInTypeKeyword(out) {
				counted = false
			} else if next[0] == ']' && bytes.HasSuffix(bytes.TrimSpace(out), []byte("...")) {
				counted = true
			}
			out = append(out, next...)
		}
		i = end
	}
	return out
}

// significant marks the bytes that start a comment or a literal, or open or close something that hollow follows.
var significant = [256]bool{'/': true, '"': true, '\'': true, '`': true, '{': true, '}': true, ']': true}

// tokenEnd returns the end of the comment, literal, bracket or run of other bytes that starts at i.
func tokenEnd(src []byte, i int) int {
	after := func(from int, closer string) int {
		if at := bytes.Index(src[from:], []byte(closer)); at >= 0 {
			return from + at + len(closer)
		}
		return len(src)
	}
	switch first := src[i]; {
	case !significant[first]:
		for i++; i < len(src) && !significant[src[i]]; i++ {
		}
		return i
	case first == '`':
		return after(i+1, "`")
	case first == '"' || first == '\'':
		for i++; i < len(src) && src[i] != first; i++ {
			if src[i] == '\\' {
				i++
			}
		}
		return min(i+1, len(src))
	case bytes.HasPrefix(src[i:], []byte("//")):
		return after(i+2, "\n")
	case bytes.HasPrefix(src[i:], []byte("/*")):
		return after(i+2, "*/")
	}
	return i + 1
}

// blockEnd returns the end of the block that opens at i.
func blockEnd(src []byte, i int) int {
	for depth := 0; i < len(src); i = tokenEnd(src, i) {
		switch src[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(src)
}

// endsInTypeKeyword reports whether a brace after text opens a list of fields or methods.
func endsInTypeKeyword(text []byte) bool {
	text = bytes.TrimSpace(text)
	start := len(text)
	for start > 0 && isNameByte(text[start-1]) {
		start--
	}
	return string(text[start:]) == "struct" || string(text[start:]) == "interface"
}

func isNameByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}
