package sqltext

import (
	"errors"
	"strings"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota // the end of the text
	wordToken                    // a keyword or a bare name, in lower case
	quotedToken                  // a quoted name, as written but without its quotes
	stringToken                  // without its quotes
	numberToken
	paramToken // as written: $1, ?, :name
	holeToken
	symbolToken // an operator or punctuation
	sqlToken    // PostgreSQL text that a rewrite put in
)

type token struct {
	text   string
	offset int
	kind   tokenKind
	quote  byte // the opening quote
}

// is reports whether t is that keyword or symbol.
func (t token) is(text string) bool {
	return t.text == text && (t.kind == wordToken || t.kind == symbolToken)
}

func (t token) in(set wordSet) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && set[t.text]
}

func (t token) isName() bool {
	return t.kind == wordToken || t.kind == quotedToken || t.kind == holeToken
}

func (t token) opens() bool  { return t.is("(") || t.is("[") }
func (t token) closes() bool { return t.is(")") || t.is("]") }

func isHoleToken(t token) bool { return t.kind == holeToken }

func sql(text string) token { return token{kind: sqlToken, text: text} }

type wordSet map[string]bool

func words(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

var (
	errUnclosed = errors.New("a quote or comment is never closed")
	errNUL      = errors.New("the text holds a NUL byte")

	stringPrefixes = words("e n b x _utf8 _utf8mb3 _utf8mb4 _latin1 _binary")
	// A hole that touches one of these words is beside it, and no part of a name.
	clauseWords = words("select insert update delete from where and or order group having limit offset for on set values returning join left inner union")
)

// lexer reads the tokens of PostgreSQL, MySQL and SQLite alike.
type lexer struct {
	text      string
	at        int
	last      token
	delimiter string // set by the mysql client's DELIMITER
	mysql     bool   // a backtick was seen, so a backslash escapes and comments do not nest
	err       error
}

func lex(text string) tokens {
	var ts tokens
	l := lexer{text: text}
	for t := l.next(); t.kind != endToken; t = l.next() {
		ts = append(ts, t)
	}
	return ts
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }
func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isLetter(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80
}
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) }

func (l *lexer) byteAt(i int) byte {
	if i < 0 || i >= len(l.text) {
		return 0
	}
	return l.text[i]
}

func (l *lexer) span(from int, accept func(byte) bool) int {
	for from < len(l.text) && accept(l.text[from]) {
		from++
	}
	return from
}

// skipPast moves past the next end and returns what came before it.
func (l *lexer) skipPast(end string) (skipped string, found bool) {
	skipped, rest, found := strings.Cut(l.text[l.at:], end)
	l.at = len(l.text) - len(rest)
	return skipped, found
}

func (l *lexer) startsLine() bool {
	i := l.at - 1
	for l.byteAt(i) == ' ' || l.byteAt(i) == '\t' {
		i--
	}
	return i < 0 || l.text[i] == '\n'
}

// atLineComment takes a command of psql for one too.
func (l *lexer) atLineComment() bool {
	switch next := l.byteAt(l.at + 1); l.text[l.at] {
	case '-':
		return next == '-'
	case '\\':
		return isLetter(next)
	case '#':
		isOperator := next == '>' || next == '-'
		return !isOperator && (l.mysql || l.startsLine())
	}
	return false
}

func (l *lexer) skipBlanks() {
	for l.at < len(l.text) {
		c, next := l.text[l.at], l.byteAt(l.at+1)
		switch {
		case isSpace(c):
			l.at++
		case c == 0xef && strings.HasPrefix(l.text[l.at:], "\ufeff"):
			l.at += len("\ufeff")
		case c == 0xc2 && next == 0xa0: // a no-break space
			l.at += 2
		case l.atLineComment():
			l.at = l.span(l.at, func(c byte) bool { return c != '\n' && c != '\r' })
		case c == '/' && next == '*':
			l.skipComment()
		default:
			return
		}
	}
}

func (l *lexer) skipComment() {
	l.at += 2
	for depth := 1; depth > 0; depth-- {
		inside, closed := l.skipPast("*/")
		if !closed {
			l.err = errUnclosed
			return
		}
		if !l.mysql {
			depth += strings.Count(inside, "/*")
		}
	}
}

func (l *lexer) next() token {
	l.skipBlanks()
	start := l.at
	l.last = l.scan()
	l.last.offset = start
	return l.last
}

func (l *lexer) take(kind tokenKind, end int) token {
	t := token{kind: kind, text: l.text[l.at:end]}
	l.at = end
	return t
}

func (l *lexer) atDelimiter(i int) bool {
	return l.delimiter != "" && strings.HasPrefix(l.text[i:], l.delimiter)
}

func (l *lexer) scan() token {
	if l.at == len(l.text) {
		return token{}
	}
	c, next := l.text[l.at], l.byteAt(l.at+1)
	switch {
	case l.atDelimiter(l.at):
		l.at += len(l.delimiter)
		return token{kind: symbolToken, text: ";"}
	case isLetter(c):
		return l.word()
	case isDigit(c), c == '.' && isDigit(next):
		return l.number()
	case c == '\'':
		return l.quoted(stringToken, l.mysql)
	case c == '"':
		return l.quoted(quotedToken, l.mysql)
	case c == '`':
		l.mysql = true
		return l.quoted(quotedToken, false)
	case c == '[' && isLetter(next) && !l.last.is("array") && (l.at == 0 || strings.IndexByte(" \t\n(,.", l.text[l.at-1]) >= 0):
		l.at++
		return l.until(quotedToken, "]")
	case c == Hole[0]:
		return l.hole(l.at + 1)
	case c == '{' && next == '{':
		return l.template("}}")
	case c == '$' && next == '{':
		return l.template("}")
	case c == '$':
		return l.dollar()
	case c == '?' && next == '?':
		l.at += 2
		return token{kind: sqlToken, text: "?"}
	case c == '?' && (next == '&' || next == '|' && l.byteAt(l.at+2) != '|'):
		return l.take(symbolToken, l.at+2)
	case c == '?':
		return l.take(paramToken, l.span(l.at+1, isWordByte))
	case (c == ':' || c == '@') && next == Hole[0]:
		return l.hole(l.at + 2)
	case c == ':' && isWordByte(next) && !isDigit(l.byteAt(l.at-1)), c == '@' && isLetter(next):
		return l.take(paramToken, l.span(l.at+1, func(c byte) bool { return isWordByte(c) || c == '.' }))
	case c == 0:
		l.err = errNUL
	}
	return l.symbol()
}

// longSymbols lists the operators of several bytes, each before its own prefixes.
var longSymbols = strings.Fields("<=> ->> #>> !~* -|- <-> !~~* !~~ ~~* :: := <= >= <> != == => || && -> #> #- @> <@ @@ @? << >> ~* !~ ~~ ^@")

func (l *lexer) symbol() token {
	if strings.IndexByte("(),;.", l.text[l.at]) < 0 {
		for _, symbol := range longSymbols {
			if strings.HasPrefix(l.text[l.at:], symbol) {
				return l.take(symbolToken, l.at+len(symbol))
			}
		}
	}
	return l.take(symbolToken, l.at+1)
}

func (l *lexer) word() token {
	end := l.span(l.at, isWordByte)
	for l.byteAt(end) == '$' && !l.atDelimiter(end) && isWordByte(l.byteAt(end+1)) && !clauseWords[strings.ToLower(l.text[l.at:end])] {
		end = l.span(end+1, isWordByte)
	}
	if l.byteAt(end) == Hole[0] && l.text[end-1] == '_' {
		return l.nameWithHole()
	}
	t := l.take(wordToken, end)
	t.text = strings.ToLower(t.text)
	if l.byteAt(end) == '\'' && stringPrefixes[t.text] {
		return l.quoted(stringToken, l.mysql || t.text == "e")
	}
	return t
}

func (l *lexer) nameWithHole() token {
	return l.take(quotedToken, l.span(l.at, func(c byte) bool { return isWordByte(c) || c == Hole[0] }))
}

func (l *lexer) hole(end int) token {
	if word := l.text[end:l.span(end, isWordByte)]; l.text[l.at] == Hole[0] && word != "" && !clauseWords[strings.ToLower(word)] {
		return l.nameWithHole()
	}
	l.at = l.span(end, func(c byte) bool { return c == Hole[0] })
	return token{kind: holeToken, text: Hole}
}

// template reads an action of text/template or a placeholder of Flyway as a hole.
func (l *lexer) template(end string) token {
	t := l.until(holeToken, end)
	t.text = Hole
	if isLetter(l.byteAt(l.at)) {
		t.kind, t.text = quotedToken, Hole+l.nameWithHole().text
	}
	return t
}

func (l *lexer) number() token {
	end := l.span(l.at, func(c byte) bool { return isDigit(c) || c == '.' })
	if l.byteAt(end)|0x20 == 'e' && (isDigit(l.byteAt(end+1)) || isDigit(l.byteAt(end+2))) {
		end = l.span(end+2, isDigit)
	} else if l.byteAt(end) == 'x' {
		end = l.span(end, isWordByte)
	}
	return l.take(numberToken, end)
}

func (l *lexer) dollar() token {
	end := l.span(l.at+1, isWordByte)
	switch {
	case l.byteAt(end) == '$' && !isDigit(l.byteAt(l.at+1)):
		return l.until(stringToken, l.take(stringToken, end+1).text)
	case end > l.at+1:
		return l.take(paramToken, end)
	case l.byteAt(end) == Hole[0]:
		return l.hole(end + 1)
	}
	return l.take(symbolToken, end)
}

func (l *lexer) until(kind tokenKind, end string) token {
	text, closed := l.skipPast(end)
	if !closed {
		l.err = errUnclosed
	}
	return token{kind: kind, text: text}
}

func (l *lexer) quoted(kind tokenKind, backslashEscapes bool) token {
	quote := l.text[l.at]
	start, escaped := l.at+1, false
	for i := start; i < len(l.text); i++ {
		switch c := l.text[i]; {
		case c == '\\' && backslashEscapes, c == quote && l.byteAt(i+1) == quote:
			escaped = true
			i++
		case c == quote:
			l.at = i + 1
			text := l.text[start:i]
			if q := string(quote); escaped {
				pairs := []string{q + q, q}
				if backslashEscapes {
					pairs = append(pairs, `\\`, `\`, `\'`, `'`, `\"`, `"`)
				}
				text = strings.NewReplacer(pairs...).Replace(text)
			}
			return token{kind: kind, text: text, quote: quote}
		}
	}
	l.at, l.err = len(l.text), errUnclosed
	return token{kind: kind, quote: quote}
}
