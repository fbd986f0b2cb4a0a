package sqltext

import "slices"

// respellings turn a phrase of MySQL or SQLite into PostgreSQL's, by its first word.
var respellings = map[string][]struct{ from, to string }{
	"==":                  {{"==", "="}},
	"<=>":                 {{"<=>", "="}},
	"lock":                {{"lock in share mode", "for share"}},
	"current_timestamp":   {{"current_timestamp ( )", "current_timestamp"}},
	"current_date":        {{"current_date ( )", "current_date"}},
	"not":                 {{"not regexp", "!~"}, {"not rlike", "!~"}, {"not glob", "!~"}, {"not indexed", ""}},
	"like":                {{"like binary", "like"}},
	"with":                {{"with rollup", ""}},
	"sql_calc_found_rows": {{"sql_calc_found_rows", ""}},
	"sql_no_cache":        {{"sql_no_cache", ""}},
	"low_priority":        {{"low_priority", ""}},
	"high_priority":       {{"high_priority", ""}},
	"straight_join":       {{"straight_join", "join"}},
	"signed":              {{"signed integer", "integer"}},
	"unsigned":            {{"unsigned integer", "integer"}},
}

var (
	comparisons = words("= == <> != < <= > >= <=>")
	// valueWords can stand before a comparison without being a column.
	valueWords    = words("null true false end current_timestamp current_date current_time localtimestamp current_user current_schema zone precision second minute hour day month year")
	wordOperators = map[string]string{"regexp": "~", "rlike": "~", "glob": "~", "match": "~", "div": "/", "mod": "%", "xor": "<>", "separator": ","}
	intervalUnits = words("microsecond second minute hour day week month quarter year")
	indexHints    = words("use force ignore")
	// beforeOperand holds the keywords after which a value or a name is due.
	beforeOperand = words("select where and or not on by set when then else from join having returning distinct as into update like in between")
)

// endsOperand reports whether t can be the last token of a value.
func endsOperand(t token) bool {
	switch t.kind {
	case symbolToken:
		return t.is(")") || t.is("]")
	case wordToken:
		return !t.in(beforeOperand)
	}
	return t.kind != endToken && t.kind != sqlToken
}

// respell rewrites the expressions and clauses of MySQL and SQLite that PostgreSQL's grammar lacks.
func respell(ts tokens) tokens {
	out := make(tokens, 0, len(ts))
	for len(ts) > 0 {
		if t := ts[0]; t.kind == quotedToken && isQuotedString(out, ts) {
			ts.pop()
			out = append(out, token{kind: stringToken, text: t.text})
		} else if t.kind != wordToken && t.kind != symbolToken || !respellFront(&out, &ts) {
			out = append(out, ts.pop())
		}
	}
	return out
}

// isQuotedString reports whether the double quotes at the front of rest hold a string, as in status = "paid".
func isQuotedString(before, rest tokens) bool {
	t, next := rest[0], rest.at(1)
	operator, left := before.at(len(before)-1), before.at(len(before)-2)
	compared := operator.in(comparisons) && left.isName() && left.quote != '"' && left.text != t.text
	return t.text == "" || t.quote == '"' && compared && (next.kind != symbolToken || next.is(",") || next.is(")"))
}

func respellFront(out, ts *tokens) bool {
	t, previous, next := ts.at(0), out.at(len(*out)-1), ts.at(1)
	for _, rule := range respellings[t.text] {
		if ts.accept(rule.from) {
			*out = append(*out, lex(rule.to)...)
			return true
		}
	}
	if t.kind != wordToken {
		return false
	}
	put := func(consumed int, with ...token) bool {
		*out, *ts = append(*out, with...), (*ts)[min(consumed, len(*ts)):]
		return true
	}
	switch operand := ts.skip(1); {
	case next.in(comparisons) && !t.in(valueWords) && !endsOperand(previous) && !previous.is("::"), t.is("if") && next.is("("):
		return put(1, token{kind: quotedToken, text: t.text})
	case wordOperators[t.text] != "" && endsOperand(previous) && (next.kind == stringToken || next.kind == paramToken || next.kind == numberToken):
		return put(1, sql(wordOperators[t.text]))
	case t.is("interval") && !previous.is("::") && (ts.at(operand).in(intervalUnits) && next.kind != stringToken || next.is("-") && ts.at(3).in(intervalUnits)):
		if next.is("-") {
			operand++
		}
		return put(operand+1, slices.Concat(tokens{sql(`"interval"(`)}, (*ts)[1:operand], tokens{sql(")")})...)
	case t.is("interval") && next.kind == paramToken, t.is("binary") && !endsOperand(previous) && (next.kind == paramToken || next.isName() && !next.in(afterName)):
		return put(1)
	case t.in(indexHints) && (next.is("index") || next.is("key")) && ts.at(2).is("("):
		return put(ts.skip(2))
	case t.is("join") && !previous.is("cross") && !previous.is("natural") && !out.has(len(*out)-2, "natural"):
		*ts = withJoinCondition(*ts)
	case ts.has(0, "indexed by"):
		return put(3)
	case t.is("limit") && ts.at(2).is(",") && (next.kind == numberToken || next.kind == paramToken || next.kind == holeToken):
		return put(3, sql("offset"), next, t)
	case t.is("is") && next.kind == paramToken:
		return put(1, sql("="))
	case ts.has(0, "is not") && ts.at(2).kind == paramToken:
		return put(2, sql("<>"))
	case t.is("values") && next.is("(") && ts.at(2).isName() && ts.at(3).is(")") && slices.ContainsFunc(*out, func(t token) bool { return t.is("duplicate") }):
		return put(4, sql("excluded ."), ts.at(2))
	}
	return false
}

// withJoinCondition gives the join at the front the ON that MySQL and SQLite let it go without.
func withJoinCondition(ts tokens) tokens {
	end := ts.find("on", "using", "where", "set", "group by", "order by", "limit", "for", "union", ")")
	if ts.has(end, "on") || ts.has(end, "using") || end < 2 || ts.at(1).is(",") || ts.at(1).is("from") {
		return ts
	}
	at := 1 + ts[1:end].find(joinPhrases...)
	return slices.Concat(ts[:at], tokens{sql("on true")}, ts[at:])
}

func lex(text string) tokens {
	var ts tokens
	l := lexer{text: text}
	for t := l.next(); t.kind != endToken; t = l.next() {
		ts = append(ts, t)
	}
	return ts
}
