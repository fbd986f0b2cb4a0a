package sqltext

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// withHoles lets a test write a hole as §.
func withHoles(text string) string { return strings.ReplaceAll(text, "§", Hole) }

func describeSets(sets []Assignment) string {
	var parts []string
	for _, set := range sets {
		parts = append(parts, set.Column+"="+set.Expr.String())
	}
	return strings.Join(parts, ", ")
}

func describe(s *Statement) string {
	verbs := []string{"other", "select", "insert", "update", "delete", "lock", "begin", "commit", "rollback", "transaction", "savepoint", "return"}
	parts := []string{verbs[s.Verb]}
	add := func(present bool, text string) {
		if present {
			parts = append(parts, text)
		}
	}
	add(s.Table != "", s.Table)
	add(s.Joined != nil, fmt.Sprint("join", s.Joined))
	var outputs []string
	for _, output := range s.Outputs {
		outputs = append(outputs, output.Expr.String())
	}
	add(outputs != nil, "out["+strings.Join(outputs, ", ")+"]")
	add(s.Sets != nil, "set["+describeSets(s.Sets)+"]")
	add(s.Where != nil, "where["+join(s.Where, ", ")+"]")
	if c := s.Conflict; c != nil {
		add(true, fmt.Sprint("conflict", c.Columns, c.Constraint))
		add(c.DoNothing, "nothing")
		add(c.Sets != nil, "set["+describeSets(c.Sets)+"]")
		add(c.Where != nil, "where["+join(c.Where, ", ")+"]")
	}
	add(s.Lock == ForShare, "shared")
	add(s.Lock == ForUpdate, "locked")
	add(s.SkipLocked, "skip")
	add(s.Limited, "limited")
	add(s.Isolation != "", s.Isolation)
	add(s.Incomplete, "incomplete")
	return strings.Join(parts, " ")
}

var statementTests = []struct{ text, want string }{
	{`SELECT p.id FROM Billing."Payments" p JOIN users u ON u.id = p.user_id WHERE p.ref = $2 AND u.id = $1::uuid FOR UPDATE SKIP LOCKED LIMIT 1`,
		"select billing.payments join[users] out[billing.payments.id] where[billing.payments.ref = $2, users.id = $1] locked skip limited"},
	{"select count(*) from t where a = any($1) and b not in (select 1) and c between 1 and 2 and d is true",
		"select t out[count(*)] where[a in ($1), b not in ((…)), c >= 1, c <= 2, d = true]"},
	{"with due as (select id from jobs where state = 'new' for update) select * from due where id > $1",
		"select jobs out[*] where[state = 'new', id > $1] locked"},
	{"select 1 from (select * from t where a = 1) x where x.b = 2", "select t out[1] where[a = 1, t.b = 2]"},
	{"select a from t union select a from u", "select t join[u] out[a]"},
	{"select * from t where (a, b) = (?, ?) for key share", "select t out[*] where[a = $1, b = $2] shared"},
	{"select * from t where tags ? 'x' and id = $1 -- why?", "select t out[*] where[tags ? 'x', id = $1]"},
	{"insert into t (a, b) values ($1, now()) on conflict (a) do update set b = excluded.b where t.b < $2 returning id",
		"insert t out[id] set[a=$1, b=now()] conflict[a] set[b=excluded.b] where[t.b < $2]"},
	{"insert into t values (1, default) on conflict on constraint t_key do nothing", "insert t set[=1, =default] conflict[]t_key nothing"},
	{"insert into t (a) select $1 where not exists (select 1 from t)", "insert t set[a=$1]"},
	{"update t set (a, b) = ($1, $2), c = c - 1 from u where u.id = t.id", "update t join[u] set[a=$1, b=$2, c=c - 1] where[u.id = t.id]"},
	{"merge into t using u on t.id = u.id when not matched then insert (id) values (u.id)", "insert t join[u] set[id=u.id] where[t.id = u.id] incomplete"},
	{"delete from t where a = :Ref and b = @b returning *", "delete t out[*] where[a = :ref, b = :b]"},
	{"truncate table a, b", "delete a join[b]"},
	{"lock table t in share row exclusive mode", "lock t locked"},
	{"LOCK TABLES `t` READ", "lock t shared"},
	{"begin isolation level repeatable read", "begin repeatable read"},
	{"SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE", "transaction serializable"},
	{"begin immediate; update t set a = ?; delete from t where b = ?; commit", "begin; update t set[a=$1]; delete t where[b = $2]; commit"},
	{"savepoint a; rollback to savepoint a; release a; pragma foreign_keys = on; rollback", "savepoint; return; other; other; rollback"},

	{"SELECT * FROM `t` USE INDEX (a) WHERE `s` = \"it\\'s\" AND b <=> ? LIMIT ?, ? LOCK IN SHARE MODE", "select t out[*] where[s = 'it''s', b = $1] shared limited"},
	{"select if(a, 1, 0) from t where at < now() - interval ? day and b = ?", "select t out[if(a, 1, 0)] where[at < (now() - interval($1)), b = $2]"},
	{"insert ignore into t (a) value (?)", "insert t set[a=$1] conflict[] nothing"},
	{"insert or ignore into t ([a]) values (?2)", "insert t set[a=$2] conflict[] nothing"},
	{"replace into t (a) values (?)", "insert t set[a=$1] conflict[] set[a=excluded.a]"},
	{"insert into t (a, b) values (?, ?) on duplicate key update b = b + values(b), c = ?", "insert t set[a=$1, b=$2] conflict[] set[b=b + excluded.b, c=$3]"},
	{"insert into t (a) values (?) as new on duplicate key update a = new.a", "insert t set[a=$1] conflict[] set[a=excluded.a]"},
	{"insert into t set a = ?, b = 2 on duplicate key update a = a", "insert t set[a=$1, b=2] conflict[] nothing"},
	{"update t a join u on u.id = ? set a.x = ? where a.id = ?", "update t join[u] set[x=$2] where[t.id = $3]"},
	{"delete a from t a join u on u.id = a.id where u.x = 1", "delete t join[u] where[u.x = 1]"},
	{"select 1 from t join u left join v where a = 1", "select t join[u v] out[1] where[a = 1]"},
	{"update t set a = 1 where b = ? order by id limit 1", "update t set[a=1] where[b = $1] limited"},

	{"select id, order, desc from t where group = ? and user = ? and default is null and limit > 0", "select t out[id, order, desc] where[group = $1, user = $2, default is null, limit > 0]"},
	{"insert into order (from, to, values) values (?, ?, ?)", "insert order set[from=$1, to=$2, values=$3]"},
	{"select * from t where ?TableAlias.a = ?1 and b in ?0", "select t out[*] where[a = $2, b in ($1)]"},
	{"select * from ? where a in (?) and b = ?", "select out[*] where[a in ($2), b = $3]"},

	{"select * from § where a = ?", "select out[*] where[a = $1]"},
	{"select * from §.t where a = § and b = '§' and c = $§ and d = ?", "select t out[*] where[a = …, b = …, c = …, d = $1]"},
	{"select * from t_§ where \"§\" = ?", "select out[*] where[… = $1]"},
	{"select § from t where a = ?", "select t out[…] where[a = $1] incomplete"},
	{"select * from t§", "select t out[*] incomplete"},
	{"select * from t where a = ? § for update", "select t out[*] where[a = $1] locked incomplete"},
	{"select * from t where a = ?§§ order by § § limit §", "select t out[*] where[a = $1] limited incomplete"},
	{"select * from t where § and a in (§) and b in §", "select t out[*] where[…, a in (…), b in (…)] incomplete"},
	{"select * from t where a § ? and b = ?", "select t out[*] where[…, b = $2]"},
	{"select * from t § and a = ?", "select t out[*] where[…, a = $1] incomplete"},
	{"select * from t § join u on true § where a = ?", "select t join[u] out[*] where[a = $1] incomplete"},
	{"§ from t where a = ?", "select t out[…] where[a = $1] incomplete"},
	{"update t set a = ?, § where id = ?", "update t set[a=$1, =…] where[id = $2] incomplete"},
	{"insert into t (a, b) values § on conflict do nothing", "insert t set[a=…, b=…] conflict[] nothing"},
	{"insert into t (a, b, c, d) values (?, §, ?)", "insert t set[a=$1, b=…, c=…, d=$2]"},
	{"insert into t (a, §) values (?, §)", "insert t set[a=$1] incomplete"},
	{"insert into t (a) values (?) §", "insert t set[a=$1] incomplete"},
	{"insert into t §", "insert t set[=…] incomplete"},
}

func TestParse(t *testing.T) {
	for _, test := range statementTests {
		statements, err := Parse(withHoles(test.text))
		var got []string
		for _, s := range statements {
			got = append(got, describe(s))
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s\n got %s (%v)\nwant %s", test.text, strings.Join(got, "; "), err, test.want)
		}
	}
}

func TestNestedStatements(t *testing.T) {
	statements, err := Parse(`with gone as (delete from a where id = $1 returning *)
		insert into b (x) select x from gone where not exists (select 1 from b where b.x = gone.x)`)
	if err != nil {
		t.Fatal(err)
	}
	s := statements[0]
	for got, want := range map[*Statement]string{
		s.With[0]:                       "delete a out[*] where[id = $1]",
		s.Source.Where[1].Args[0].Query: "select b out[1] where[b.x = a.x]",
	} {
		if describe(got) != want {
			t.Errorf("got %s, want %s", describe(got), want)
		}
	}
}

func TestFragments(t *testing.T) {
	for text, want := range map[string]string{
		"a = ? AND (b > ? OR c IS NULL)": "a = $1, (b > $2) or (c is null)",
		"id IN ? and `key` = ?":          "id in ($1), key = $2",
		"order = ?":                      "order = $1",
		"lower(email) = lower(?)":        "lower(email) = lower($1)",
		"a = ? §":                        "a = $1, …",
	} {
		if got, err := ParseCondition(withHoles(text)); join(got, ", ") != want {
			t.Errorf("%s: got %v (%v), want %s", text, got, err, want)
		}
	}
	if got, err := ParseAssignments("a = a + ?, end = ?"); describeSets(got) != "a=a + $1, end=$2" {
		t.Errorf("assignments: got %s (%v)", describeSets(got), err)
	}
	if got, err := ParseOutputs("t.id, sum(x) as Total, 1"); len(got) != 3 || got[0].Name != "id" || got[1].Name != "total" || got[2].Name != "" {
		t.Errorf("outputs: got %v (%v)", got, err)
	}
	if got, err := ParseExpr("a, b"); err == nil {
		t.Errorf("a list was read as the expression %v", got)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]error{
		"":                       errEmpty,
		Hole:                     errOnlyHoles,
		"select 'a":              errUnclosed,
		"select 1\x00 from t":    errNUL,
		"select " + nested(1000): errTooDeep,
		"select " + strings.Repeat("((select ", 7):               errSubqueriesTooDeep,
		"select 1" + strings.Repeat("+1", maxSize):               errTooLong,
		"select " + strings.Repeat("a[", maxSize/3):              errTooDeep,
		"select 1 from a" + strings.Repeat(" join b", maxSize/8): errTooManyJoins,
	} {
		if _, err := Parse(text); !errors.Is(err, want) {
			t.Errorf("%.20q: got %v, want %v", text, err, want)
		}
	}
	for _, text := range []string{"no such user", "select a, from t", "select * from t where", "update t"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "syntax error") {
			t.Errorf("%q: got %v, want a syntax error", text, err)
		}
	}
}

func TestDeepFizzIsRefused(t *testing.T) {
	changes := ReadFizz(`add_index("a", ` + strings.Repeat("[", 100_000)).Changes
	if len(changes) != 1 || !errors.Is(changes[0].Err, errFizzTooDeep) {
		t.Errorf("got %v", changes)
	}
}

func nested(depth int) string { return strings.Repeat("(", depth) + "a" + strings.Repeat(")", depth) }

func TestWithinLimits(t *testing.T) {
	for _, text := range []string{
		"select " + nested(maxNesting),
		"select 1 from a" + strings.Repeat(" join b on true", maxJoins),
		"select " + strings.Repeat("- ", maxSize/2-10) + "a",
		"select a" + strings.Repeat("+a", maxSize/4-10),
	} {
		if _, err := Parse(text); err != nil {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range statementTests {
		f.Add(withHoles(test.text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		statements, err := parse(text)
		if (err == nil) == (len(statements) == 0) {
			t.Fatalf("%d statements with the error %v", len(statements), err)
		}
		for _, s := range statements {
			if describe(s); HasHole(s.Table) {
				t.Errorf("the table %q holds a hole", s.Table)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		if _, err := parse(statementTests[0].text); err != nil {
			b.Fatal(err)
		}
	}
}
