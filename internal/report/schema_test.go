package report

import (
	"strings"
	"testing"

	"github.com/idemlint/idemlint/internal/schema"
	"github.com/idemlint/idemlint/internal/sqltext"
)

func TestSchema(t *testing.T) {
	alive := &sqltext.Expr{Kind: sqltext.Operator, Name: "is null", Args: []*sqltext.Expr{{Kind: sqltext.Column, Name: "gone"}}}
	var out strings.Builder
	err := Schema(&out, "/repo/shop", []*schema.Table{
		{Name: "users", Dialect: schema.PostgreSQL, Position: at("1.sql", 1, 1), Indexes: []schema.Index{
			{Primary: true, Parts: []schema.Part{{Column: "id"}}, Position: at("1.sql", 2, 1)},
			{Name: "plain", Parts: []schema.Part{{Column: "name"}}},
			{Name: "mail", Unique: true, Parts: []schema.Part{{Column: "email", Folded: true}}, Where: []*sqltext.Expr{alive}, Position: at("2.sql", 9, 1)},
		}},
		{Name: "views", Position: at("3.sql", 1, 1)},
		{Name: "odd", Uncertain: true, Position: at("4.sql", 1, 1)},
	})
	if err != nil {
		t.Fatal(err)
	}
	compare(t, out.String(), `users (postgresql)                                      1.sql:1
  primary key (id)                                      1.sql:2
  unique mail (email ignoring case) where gone is null  2.sql:9

views  3.sql:1
  no unique key

odd  4.sql:1
  a statement about this table was not understood: it may have other keys
`)
}
