package sqltext

import "strings"

var (
	routineKinds = []string{"trigger", "function", "procedure", "event"}
	loopEnds     = words("if loop while repeat")
)

// splitter cuts a script into statements as the databases' own clients do.
type splitter struct {
	lexer
	start int // the offset of the last statement
}

// statement returns the next statement's tokens, or nil at the end. It passes over those that start with a word
// in skipped.
func (s *splitter) statement(skipped wordSet) tokens {
	for {
		if s.err != nil {
			return nil
		}
		s.start = s.at
		first := s.next()
		if first.kind != endToken {
			s.start = first.offset
		}
		switch {
		case first.kind == endToken:
			return nil
		case first.is(";"):
		case first.is("delimiter"):
			line, _ := s.skipPast("\n")
			if s.delimiter = strings.TrimSpace(line); s.delimiter == ";" {
				s.delimiter = ""
			}
		case first.in(skipped):
			s.skipStatement(first)
		default:
			return s.rest(first)
		}
	}
}

func (s *splitter) skipStatement(first token) {
	inlineData := false
	for t := first; t.kind != endToken && !t.is(";"); t = s.next() {
		inlineData = inlineData || t.is("stdin") && first.is("copy")
	}
	if inlineData {
		s.skipPast("\n\\.")
	}
}

func (s *splitter) rest(first token) tokens {
	ts := append(make(tokens, 0, 32), first)
	blocks := 0 // the open BEGINs and CASEs of a routine whose body is not quoted
	for t := s.next(); t.kind != endToken; t = s.next() {
		afterEnd := ts[len(ts)-1].is("end")
		switch {
		case t.is(";") && blocks <= 0:
			return ts
		case t.is("begin") && isRoutine(ts), blocks > 0 && t.is("case") && !afterEnd:
			blocks++
		case t.is("end") && blocks > 0:
			blocks--
		case afterEnd && t.in(loopEnds) && isRoutine(ts):
			blocks++
		}
		ts = append(ts, t)
	}
	return ts
}

// isRoutine reports whether the statement defines code that the database runs later.
func isRoutine(ts tokens) bool {
	head := ts[:min(len(ts), 12)]
	return head.has(0, "create") && head.find(routineKinds...) < head.find("table", "index", "view", "(")
}
