package sqltext

import (
	"errors"
	"slices"
	"sync"
)

var (
	errEmpty       = errors.New("there is no statement")
	errOnlyHoles   = errors.New("the statement is built at run time")
	errNotFragment = errors.New("the text is more than one clause")
)

// Parse reads the statements of text, in the spelling of PostgreSQL, MySQL or SQLite. Placeholders count through
// the whole text, and a hole counts as none. Like the other Parse functions it is safe for concurrent use, and
// gives the same shared answer for the same text.
func Parse(text string) ([]*Statement, error) {
	cached, ok := cache.Load(text)
	if !ok {
		statements, err := parse(text)
		cached, _ = cache.LoadOrStore(text, answer{statements, err})
	}
	return cached.(answer).statements, cached.(answer).err
}

type answer struct {
	statements []*Statement
	err        error
}

var cache sync.Map // text to answer

// ParseCondition reads the conjuncts of a WHERE clause, such as "a = ? AND b > ?". What a hole may hide is an
// Unknown conjunct.
func ParseCondition(text string) ([]*Expr, error) {
	s, err := fragment("select where ", text)
	if err != nil {
		return nil, err
	}
	if s.Incomplete && !slices.ContainsFunc(s.Where, (*Expr).isHole) {
		return append(slices.Clip(s.Where), hole()), nil
	}
	return s.Where, nil
}

// ParseAssignments reads a SET clause, such as "a = a + ?, b = ?". Column is empty where it is a hole.
func ParseAssignments(text string) ([]Assignment, error) {
	s, err := fragment("update "+holeName+" set ", text)
	if err != nil {
		return nil, err
	}
	return s.Sets, nil
}

// ParseOutputs reads a select list, such as "id, sum(x) AS total".
func ParseOutputs(text string) ([]Output, error) {
	s, err := fragment("select ", text)
	if err != nil {
		return nil, err
	}
	return s.Outputs, nil
}

// ParseExpr reads one expression.
func ParseExpr(text string) (*Expr, error) {
	outputs, err := ParseOutputs(text)
	if err != nil {
		return nil, err
	}
	if len(outputs) != 1 {
		return nil, errors.New("the text is not one expression")
	}
	return outputs[0].Expr, nil
}

func fragment(lead, text string) (*Statement, error) {
	statements, err := Parse(lead + text)
	if err != nil {
		return nil, err
	}
	if len(statements) > 1 {
		return nil, errNotFragment
	}
	return statements[0], nil
}

func parse(text string) ([]*Statement, error) {
	if len(text) > maxSize {
		return nil, errTooLong
	}
	var all tokens
	var ends []int
	source := splitter{lexer: lexer{text: text}}
	for ts := source.statement(nil); ts != nil; ts = source.statement(nil) {
		all = append(all, ts...)
		ends = append(ends, len(all))
	}
	if source.err != nil {
		return nil, source.err
	}
	params := numberPlaceholders(all)
	var statements []*Statement
	start := 0
	for _, end := range ends {
		s, err := parseStatement(all[start:end], params)
		if start = end; errors.Is(err, errOnlyHoles) && len(statements) > 0 {
			s = &Statement{Incomplete: true}
		} else if err != nil {
			return nil, err
		}
		statements = append(statements, s)
	}
	if statements == nil {
		return nil, errEmpty
	}
	return statements, nil
}

func parseStatement(ts tokens, params []*Expr) (*Statement, error) {
	led := false
	for ts.at(0).kind == holeToken {
		ts, led = ts[1:], true
	}
	if led && (len(ts) == 0 || ts[0].in(afterName)) {
		if !ts.has(0, "from") {
			return nil, errOnlyHoles
		}
		// The hole is a select list or a DELETE, and only reading is harmless to assume.
		ts = slices.Concat(tokens{sql("select " + holeName)}, ts)
	}
	if s := control(ts); s != nil {
		return s, nil
	}
	if err := checkLimits(ts); err != nil {
		return nil, err
	}
	ts, foreign := reshapeWrite(respell(ts))
	tree, err := parseTokens(ts)
	if err != nil {
		return nil, err
	}
	s := (&scope{params: params}).statement(tree.node)
	s.Incomplete = s.Incomplete || tree.hidden || led
	foreign.restore(s)
	return s, nil
}
