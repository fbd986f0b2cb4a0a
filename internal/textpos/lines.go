// Package textpos converts Go's lines and byte columns to the positions that editors and SARIF use.
package textpos

import (
	"strings"
	"unicode/utf16"
)

// Lines is a text without its line endings. Line numbers and byte columns count from 1.
type Lines []string

// Split cuts a text into lines.
func Split(text []byte) Lines {
	return strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
}

// Text returns a line, or nothing for one that does not exist.
func (l Lines) Text(line int) string {
	if line < 1 || line > len(l) {
		return ""
	}
	return l[line-1]
}

// Span returns the offsets, in UTF-16 code units, of a byte column and of the end of its line.
func (l Lines) Span(line, column int) (start, end int) {
	text := l.Text(line)
	before := text[:min(max(column-1, 0), len(text))]
	return len(utf16.Encode([]rune(before))), len(utf16.Encode([]rune(text)))
}

// Follow returns the number that a line has in an edited copy. It is sure only of the lines before the first edit and
// after the last, and returns false for the rest.
func (l Lines) Follow(line int, edited Lines) (int, bool) {
	shorter := min(len(l), len(edited))
	head := 0
	for head < shorter && l[head] == edited[head] {
		head++
	}
	if line <= head {
		return line, true
	}
	tail := 0
	for tail < shorter-head && l[len(l)-1-tail] == edited[len(edited)-1-tail] {
		tail++
	}
	return line + len(edited) - len(l), line > len(l)-tail && line <= len(l)
}
