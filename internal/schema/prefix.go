package schema

import "strings"

// commonPrefix returns the word and underscore with which most of the tables in SQL files start, or "".
func commonPrefix(tables []*Table) string {
	names := map[string]bool{}
	for _, t := range tables {
		if !isFromCode(t) {
			names[t.Name] = true
		}
	}
	counts := map[string]int{}
	for name := range names {
		if word, _, ok := strings.Cut(name, "_"); ok {
			if counts[word]++; 2*counts[word] > len(names) {
				return word + "_"
			}
		}
	}
	return ""
}

func isFromCode(t *Table) bool { return strings.HasSuffix(t.Position.File, ".go") }
