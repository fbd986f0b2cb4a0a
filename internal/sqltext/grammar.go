package sqltext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/oliphant/ast"
	"github.com/sqlc-dev/oliphant/parser"
)

// repairBudget bounds the bytes that are parsed again in the search for a reading of one statement.
const repairBudget = 1 << 20

const (
	holeName     = `"` + Hole + `"`
	holeOperator = "~@~"
)

// holeReadings are what a hole may stand for when it is no name or value.
var holeReadings = []string{
	holeOperator, "", "(" + holeName + ")", holeName + " = " + holeName, holeName + " and", "and " + holeName + " and",
	"where " + holeName, "where " + holeName + " and", "values (" + holeName + ")", "set " + holeName + " = " + holeName, "null",
}

var (
	neverNames = words("select where and or not null")
	// afterName holds the keywords that can follow a name.
	afterName = words("from where set is in not like ilike between as asc desc and or order group limit for on join left inner values returning then else end")
)

// parsed is one statement in PostgreSQL's grammar.
type parsed struct {
	node *ast.Node
	// hidden says that a hole stood for clauses or conditions.
	hidden bool
}

// attempt is the outcome of parsing one reading of the tokens.
type attempt struct {
	node    *ast.Node
	err     error
	reached int // the index of the token that the parser refused
	size    int
}

// parseTokens parses one statement. Where the grammar refuses a token, it tries the other readings of the tokens
// there (a keyword as a name, a hole as a clause) and keeps the one that gets furthest.
func parseTokens(written tokens) (parsed, error) {
	current := try(written)
	if current.err == nil {
		return parsed{node: current.node}, nil
	}
	ts, hidden, budget := slices.Clone(written), false, repairBudget
	for current.err != nil {
		best, bestAt, bestReading := current, -1, ""
		for i := min(current.reached, len(ts)-1); i >= max(0, current.reached-3); i-- {
			before := ts[i]
			for _, reading := range readings(written, i) {
				if budget -= current.size; budget < 0 || best.err == nil {
					break
				}
				ts[i] = sql(reading)
				if next := try(ts); next.reached > best.reached {
					best, bestAt, bestReading = next, i, reading
				}
			}
			ts[i] = before
		}
		if bestAt < 0 {
			return parsed{}, current.err
		}
		ts[bestAt], current = sql(bestReading), best
		hidden = hidden || written[bestAt].kind == holeToken && (bestReading == "" || bestReading == "null")
	}
	return parsed{current.node, hidden}, nil
}

func readings(ts tokens, i int) []string {
	switch t, next := ts[i], ts.at(i+1); t.kind {
	case holeToken:
		if next.kind == endToken || next.kind == holeToken || next.in(clauseWords) {
			return holeReadings[1:]
		}
		return holeReadings
	case paramToken: // libraries expand one into a list or a name
		return []string{"(" + t.text + ")", holeName, holeName + " = " + holeName, ""}
	case wordToken:
		if !t.in(neverNames) && (next.kind != wordToken || next.in(afterName)) {
			return []string{quote(t.text, `"`)}
		}
	}
	return nil
}

func try(ts tokens) (outcome attempt) {
	text, starts := render(ts)
	outcome.size = len(text)
	if len(text) > maxSize {
		outcome.err, outcome.reached = errTooLong, -1
		return outcome
	}
	defer func() {
		if cause := recover(); cause != nil {
			outcome.err, outcome.reached = fmt.Errorf("the SQL parser failed: %v", cause), -1
		}
	}()
	tree, err := parser.ParseToTree(text)
	if syntax, ok := errors.AsType[*parser.Error](err); ok {
		outcome.reached, _ = slices.BinarySearch(starts, syntax.Cursorpos)
		if outcome.reached--; strings.HasSuffix(syntax.Message, "end of input") {
			outcome.reached = len(ts)
		}
		err = errors.New(strings.ReplaceAll(syntax.Message, Hole, "…"))
	} else if err == nil && len(tree.Stmts) != 1 {
		err = errors.New("not one statement")
	}
	if outcome.err = err; err == nil {
		outcome.node, outcome.reached = tree.Stmts[0].Stmt, len(ts)+1
	}
	return outcome
}

// render spells the tokens for PostgreSQL, and gives the character at which each starts.
func render(ts tokens) (string, []int) {
	var out strings.Builder
	out.Grow(8 * len(ts))
	starts, characters := make([]int, len(ts)), 0
	for i, t := range ts {
		text := strings.ToValidUTF8(t.text, "\ufffd")
		switch t.kind {
		case quotedToken, holeToken:
			text = quote(strings.ToLower(text), `"`)
		case stringToken:
			text = quote(text, "'")
		}
		starts[i] = characters
		characters += utf8.RuneCountInString(text) + 1
		out.WriteString(text)
		out.WriteByte(' ')
	}
	return out.String(), starts
}

func quote(text, mark string) string {
	return mark + strings.ReplaceAll(strings.ReplaceAll(text, "\x00", " "), mark, mark+mark) + mark
}
