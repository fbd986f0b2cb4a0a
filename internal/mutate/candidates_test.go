package mutate

import (
	"slices"
	"testing"
)

func TestRemovals(t *testing.T) {
	tests := []struct {
		file, text string
		want       []string
	}{
		{"a.sql", "create unique index i on t (a); -- unique (b)", []string{"create  index i on t (a); -- unique (b)"}},
		{"a.sql", "create table t (a int unique, unique (b))", []string{"create table t (a int , unique (b))", "create table t (a int unique, CHECK (true))"}},
		{"a.sql", "-- +goose Down\ncreate unique index i on t (a);", nil},
		{"a.go", `q("SELECT a FROM t FOR UPDATE NOWAIT")`, []string{`q("SELECT a FROM t ")`}},
		{"a.go", `One(qm.For("UPDATE"))`, []string{`One(qm.Comment(""))`}},
		{"a.go", `fail("no unique row for update")`, nil},
		{"a.go", "A int `gorm:\"uniqueIndex;not null\"`", []string{"A int `gorm:\";not null\"`"}},
		{"a.go", `q("UPDATE t SET state = 1 WHERE id = $1 AND state = 0")`, []string{`q("UPDATE t SET state = 1 WHERE id = $1 AND (state = 0 OR 1 = 1)")`}},
		{"a.go", `db.Where("n >= ?", n).Update("n", m)`, []string{`db.Where("(n >= ? OR 1 = 1)", n).Update("n", m)`}},
	}
	for _, test := range tests {
		var got []string
		for _, c := range inFile(test.file, test.text) {
			got = append(got, c.removeFrom(test.text))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s\n got %q\nwant %q", test.text, got, test.want)
		}
	}
}
