package sqltext

import "strings"

// tokens is a run of tokens. The methods with a pointer receiver consume from its front.
type tokens []token

// at returns the token at i, or the end token when there is none.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// has reports whether the phrase, such as "if not exists", stands at i.
func (ts tokens) has(i int, phrase string) bool {
	for word := range strings.SplitSeq(phrase, " ") {
		if !ts.at(i).is(word) {
			return false
		}
		i++
	}
	return true
}

// skip returns the index after the token at i, or after the whole group when that token opens one.
func (ts tokens) skip(i int) int {
	for depth := 0; i < len(ts); {
		if t := ts[i]; t.opens() {
			depth++
		} else if t.closes() {
			depth--
		}
		if i++; depth <= 0 {
			break
		}
	}
	return i
}

// find returns the index of the first of the phrases outside all parentheses, or len(ts).
func (ts tokens) find(phrases ...string) int {
	for i := 0; i < len(ts); i = ts.skip(i) {
		for _, phrase := range phrases {
			if ts.has(i, phrase) {
				return i
			}
		}
	}
	return len(ts)
}

func (ts tokens) contains(phrases ...string) bool { return ts.find(phrases...) < len(ts) }

// split cuts at the separators outside all parentheses, and leaves out empty parts.
func (ts tokens) split(separator string) []tokens {
	var parts []tokens
	for len(ts) > 0 {
		end := ts.find(separator)
		if end > 0 {
			parts = append(parts, ts[:end:end])
		}
		ts = ts[min(end+1, len(ts)):]
	}
	return parts
}

func (ts *tokens) pop() token {
	t := ts.at(0)
	*ts = (*ts)[min(1, len(*ts)):]
	return t
}

// accept consumes the first of the phrases that stands at the front.
func (ts *tokens) accept(phrases ...string) bool {
	for _, phrase := range phrases {
		if ts.has(0, phrase) {
			*ts = (*ts)[strings.Count(phrase, " ")+1:]
			return true
		}
	}
	return false
}

// group consumes a group in parentheses and returns what is inside.
func (ts *tokens) group() (inside tokens, ok bool) {
	end := ts.skip(0)
	if end < 2 || !ts.at(0).is("(") || !ts.at(end-1).is(")") {
		return nil, false
	}
	inside, *ts = (*ts)[1:end-1:end-1], (*ts)[end:]
	return inside, true
}

// name consumes a name that may be qualified. It is empty when there is none, and may hold holes.
func (ts *tokens) name() string {
	var qualifier, name string
	for ts.at(0).isName() || ts.at(0).kind == stringToken || ts.at(0).kind == paramToken {
		t := ts.pop()
		if qualifier, name = name, t.text; t.kind == paramToken {
			name = Hole
		}
		if !ts.accept(".") {
			break
		}
	}
	return qualify(qualifier, name)
}

// qualify joins a schema and a name. A schema that is a hole is left out, since the name still tells the table.
func qualify(qualifier, name string) string {
	if qualifier != "" && !HasHole(qualifier) {
		name = qualifier + "." + name
	}
	return strings.ToLower(name)
}

// Unqualified returns a name without its schema.
func Unqualified(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// known returns name, or nothing when a part of it is a hole.
func known(name string) string {
	if HasHole(name) {
		return ""
	}
	return name
}
