package sqltext

import "slices"

// respellings turn a phrase of MySQL or SQLite into PostgreSQL's, by its first word.
var respellings = map[string][]struct{ from, to string }{
	"==": {{"==", "="}},
	// A list that is put together in a loop is seen with its last comma, or with no member.
	",":  {{", returning", "returning"}, {", on conflict", "on conflict"}, {", on duplicate", "on duplicate"}},
	"in": {{"in ( )", "in ( " + Hole + " )"}},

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
	valueWords = words(`null true false end current_timestamp current_date current_time localtimestamp current_user current_schema
		zone precision second minute hour day month year`)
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
		return t.closes()
	case wordToken:
		return !t.in(beforeOperand)
	}
	return t.kind != endToken && t.kind != sqlToken
}

// respell rewrites the expressions and clauses of MySQL and SQLite that PostgreSQL's grammar lacks.
func respell(ts tokens) tokens {
	r := respeller{done: make(tokens, 0, len(ts)), rest: ts}
	for len(r.rest) > 0 {
		switch t := r.rest[0]; {
		case t.kind == quotedToken && isQuotedString(r.done, r.rest):
			r.put(1, token{kind: stringToken, text: t.text})
		case r.phrase():
		case t.kind == wordToken && (r.expression() || r.clause()):
		default:
			r.put(1, t)
		}
	}
	return r.done
}

// isQuotedString reports whether the double quotes at the front of rest hold a string, as in status = "paid".
func isQuotedString(before, rest tokens) bool {
	t, next := rest[0], rest.at(1)
	operator, left := before.at(len(before)-1), before.at(len(before)-2)
	compared := operator.in(comparisons) && left.isName() && left.quote != '"' && left.text != t.text
	return t.text == "" || t.quote == '"' && compared && (next.kind != symbolToken || next.is(",") || next.is(")"))
}

// respeller moves tokens from rest to done. Its rules report whether they have moved any.
type respeller struct{ done, rest tokens }

// put takes some tokens from the front, and writes others in their place.
func (r *respeller) put(taken int, with ...token) {
	r.done, r.rest = append(r.done, with...), r.rest[min(taken, len(r.rest)):]
}

func (r *respeller) previous() token { return r.done.at(len(r.done) - 1) }

func (r *respeller) phrase() bool {
	for _, rule := range respellings[r.rest[0].text] {
		if r.rest.accept(rule.from) {
			r.put(0, lex(rule.to)...)
			return true
		}
	}
	return false
}

func (r *respeller) expression() bool {
	t, previous, next := r.rest[0], r.previous(), r.rest.at(1)
	operandDue, cast := !endsOperand(previous), previous.is("::")
	comparedColumn := next.in(comparisons) && !t.in(valueWords) && operandDue && !cast
	beforeValue := next.kind == stringToken || next.kind == paramToken || next.kind == numberToken
	beforeColumn := next.isName() && !next.in(afterName)
	switch {
	case comparedColumn, r.rest.has(0, "if ("):
		r.put(1, token{kind: quotedToken, text: t.text})
	case wordOperators[t.text] != "" && !operandDue && beforeValue:
		r.put(1, sql(wordOperators[t.text]))
	case t.is("interval") && !cast && intervalUnit(r.rest) > 0:
		unit := intervalUnit(r.rest)
		r.put(unit+1, slices.Concat(tokens{sql(`"interval"(`)}, r.rest[1:unit], tokens{sql(")")})...)
	case t.is("interval") && next.kind == paramToken:
		r.put(1)
	case t.is("binary") && operandDue && (next.kind == paramToken || beforeColumn):
		r.put(1)
	case t.is("is") && next.kind == paramToken:
		r.put(1, sql("="))
	case r.rest.has(0, "is not") && r.rest.at(2).kind == paramToken:
		r.put(2, sql("<>"))
	case r.rest.has(0, "values (") && r.rest.at(2).isName() && r.rest.has(3, ")") && r.afterOnDuplicate():
		r.put(4, sql("excluded ."), r.rest[2])
	default:
		return false
	}
	return true
}

func (r *respeller) afterOnDuplicate() bool {
	return slices.ContainsFunc(r.done, func(t token) bool { return t.is("duplicate") })
}

// intervalUnit returns where the unit of MySQL's "interval ? day" stands, or 0 when ts starts no such interval.
func intervalUnit(ts tokens) int {
	unit := ts.skip(1)
	if ts.has(1, "-") {
		unit++
	}
	if ts.at(1).kind == stringToken || !ts.at(unit).in(intervalUnits) {
		return 0
	}
	return unit
}

func (r *respeller) clause() bool {
	t, next := r.rest[0], r.rest.at(1)
	needsNoCondition := r.previous().is("cross") || r.previous().is("natural") || r.done.has(len(r.done)-2, "natural")
	beforeCount := next.kind == numberToken || next.kind == paramToken || next.kind == holeToken
	switch {
	case t.in(indexHints) && (r.rest.has(1, "index (") || r.rest.has(1, "key (")):
		r.put(r.rest.skip(2))
	case t.is("join") && !needsNoCondition:
		r.rest = withJoinCondition(r.rest)
		r.put(1, t)
	case r.rest.has(0, "indexed by"):
		r.put(3)
	case t.is("limit") && beforeCount && r.rest.has(2, ","):
		r.put(3, sql("offset"), next, t)
	default:
		return false
	}
	return true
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
