package sqltext

import (
	"slices"
	"strconv"
	"strings"
)

// bunNames are the placeholders that bun and go-pg fill from the model, and not from an argument.
var bunNames = words("?TableName ?TableAlias ?TablePKs ?PKs ?TableColumns ?Columns")

// numberPlaceholders respells every placeholder as $n, where n-1 is its place in the returned list. Rewrites can
// then move and drop tokens without changing which argument a placeholder takes.
func numberPlaceholders(ts tokens) []*Expr {
	spelled := func(prefix string) bool {
		return slices.ContainsFunc(ts, func(t token) bool { return t.kind == paramToken && strings.HasPrefix(t.text, prefix) })
	}
	dollars, fromZero := spelled("$"), spelled("?0")
	var params []*Expr
	position := 0
	for i, t := range ts {
		if t.kind != paramToken {
			continue
		}
		param := &Expr{Kind: Param}
		number, err := strconv.Atoi(t.text[1:])
		switch {
		case bunNames[t.text]:
			ts[i].kind, ts[i].text = holeToken, Hole
			continue
		case t.text == "?" && (dollars || isKeyTest(ts, i)):
			ts[i].kind = symbolToken
			continue
		case t.text == "?":
			param.Index = position
			position++
		case err != nil:
			param.Name = strings.ToLower(t.text[1:])
		case t.text[0] == '?' && fromZero:
			param.Index = number
		default:
			param.Index = max(number-1, 0)
			if t.text[0] == '?' { // SQLite goes on from the highest number so far
				position = max(position, number)
			}
		}
		params = append(params, param)
		ts[i].text = "$" + strconv.Itoa(len(params))
	}
	return params
}

// QuestionMarks counts the ? placeholders in text, and those of them that no hole follows.
func QuestionMarks(text string) (all, last int) {
	source := splitter{lexer: lexer{text: text}}
	for ts := source.statement(nil); ts != nil; ts = source.statement(nil) {
		for i, t := range ts {
			switch {
			case t.kind == holeToken:
				last = 0
			case t.kind == paramToken && t.text == "?" && !isKeyTest(ts, i):
				all, last = all+1, last+1
			}
		}
	}
	return all, last
}

// isKeyTest reports whether the ? at i is jsonb's operator, as in tags ? 'urgent'.
func isKeyTest(ts tokens, i int) bool { return ts.at(i+1).kind == stringToken }
