package sqltext

import "slices"

// foreignWrite is what a write of MySQL or SQLite said that PostgreSQL's grammar cannot.
type foreignWrite struct {
	ignore, replace, onDuplicate, limited bool
}

// reshapeWrite puts the clauses of an INSERT, UPDATE or DELETE in PostgreSQL's form and order.
func reshapeWrite(ts tokens) (tokens, foreignWrite) {
	var foreign foreignWrite
	switch {
	case ts.accept("replace", "upsert", "insert or replace"):
		foreign.replace = true
		ts = foreign.insert(ts)
	case ts.accept("insert ignore", "insert or ignore"):
		foreign.ignore = true
		ts = foreign.insert(ts)
	case ts.accept("insert or abort", "insert or fail", "insert or rollback", "insert delayed", "insert"):
		ts = foreign.insert(ts)
	case ts.accept("update ignore", "update or ignore", "update or replace", "update"):
		ts = reshapeUpdate(foreign.cutLimit(ts))
	case ts.accept("delete"):
		ts = reshapeDelete(foreign.cutLimit(ts))
	}
	return ts, foreign
}

func (f *foreignWrite) insert(ts tokens) tokens {
	ts.accept("into")
	const onDuplicate = "on duplicate key update"
	at := ts.find(onDuplicate)
	head, tail := slices.Clone(ts[:at]), slices.Clone(ts[at:])
	if f.onDuplicate = tail.accept(onDuplicate); f.onDuplicate {
		if n := len(head); head.has(n-3, ") as") { // the new row's alias
			for i, t := range tail {
				if t.text == head[n-1].text && tail.at(i+1).is(".") {
					tail[i] = sql("excluded")
				}
			}
			head = head[:n-2]
		}
		tail = slices.Concat(tokens{sql("on conflict do update set")}, tail)
	}
	if i := head.find("value ("); i < len(head) {
		head[i].text = "values"
	}
	if i := head.find("( ) values ( )"); i < len(head) {
		head = append(head[:i], sql("default values"))
	}
	if set := head.find("set"); set < head.find("values", "select", "on conflict") {
		head = slices.Concat(head[:set], assignmentsAsValues(head[set+1:]))
	}
	return slices.Concat(tokens{sql("insert into")}, head, tail)
}

// assignmentsAsValues turns "a = 1, b = 2" into "(a, b) values (1, 2)".
func assignmentsAsValues(ts tokens) tokens {
	columns, values := tokens{sql("(")}, tokens{sql(") values (")}
	for i, assignment := range ts.split(",") {
		if i > 0 {
			columns, values = append(columns, sql(",")), append(values, sql(","))
		}
		columns = append(columns, assignment.pop())
		if !assignment.accept("=") {
			assignment = tokens{sql(holeName)}
		}
		values = append(values, assignment...)
	}
	return slices.Concat(columns, values, tokens{sql(")")})
}

func (f *foreignWrite) cutLimit(ts tokens) tokens {
	start := ts.find("order by", "limit")
	if !endsOperand(ts.at(start - 1)) {
		return ts
	}
	f.limited = ts[start:].contains("limit")
	return slices.Concat(ts[:start], ts[start+ts[start:].find("returning"):])
}

var joinPhrases = []string{",", "join", "inner join", "left join", "left outer join", "right join", "cross join"}

// reshapeUpdate moves the joins of "a JOIN b ON … SET …" into FROM.
func reshapeUpdate(ts tokens) tokens {
	verb := tokens{sql("update")}
	set := ts.find("set")
	join := ts[:set].find(joinPhrases...)
	if join == set {
		return slices.Concat(verb, ts)
	}
	end := set + ts[set:].find("where", "returning")
	return slices.Concat(verb, ts[:join], ts[set:end], tokens{sql("from " + holeName)}, ts[join:set], ts[end:])
}

// reshapeDelete moves the joins of "a FROM a JOIN b ON …" into USING.
func reshapeDelete(ts tokens) tokens {
	verb := tokens{sql("delete")}
	from := ts.find("from")
	if from == len(ts) {
		return slices.Concat(verb, ts)
	}
	ts = ts[from:]
	join := ts.find(joinPhrases...)
	if join >= ts.find("using", "where", "returning") {
		return slices.Concat(verb, ts)
	}
	return slices.Concat(verb, ts[:join], tokens{sql("using " + holeName)}, ts[join:])
}

// restore gives s what reshapeWrite took out.
func (f foreignWrite) restore(s *Statement) {
	s.Limited = s.Limited || f.limited
	switch {
	case f.onDuplicate && s.Conflict != nil:
		// Assigning a column to itself is how MySQL says DO NOTHING.
		if !slices.ContainsFunc(s.Conflict.Sets, changesColumn) && !s.Incomplete {
			s.Conflict = &Conflict{DoNothing: true}
		}
	case f.ignore && s.Conflict == nil:
		s.Conflict = &Conflict{DoNothing: true}
	case f.replace:
		s.Conflict = &Conflict{}
		for _, set := range s.Sets {
			s.Conflict.Sets = append(s.Conflict.Sets, Assignment{set.Column, &Expr{Kind: Column, Table: excluded, Name: set.Column}})
		}
	}
}

func changesColumn(a Assignment) bool {
	return a.Expr.Kind != Column || a.Expr.Name != a.Column || a.Expr.Table == excluded
}
