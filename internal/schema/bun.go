package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// bunCall reads bun's queries that define tables and indexes, and go-pg's CreateTable.
func (c *code) bunCall(call value, name string) {
	if name == "CreateTable" {
		if model := cmp.Or(c.directly(call, "Model"), first(call.arguments())); model.expr != nil {
			c.synchronise(call, c.modelsIn(orm.Bun, value{}, model))
		}
		return
	}
	if name != "Exec" || call.receiver().expr == nil {
		return
	}
	_, query := typeName(call.receiver().typ())
	if !slices.Contains([]string{"CreateTableQuery", "CreateIndexQuery", "DropIndexQuery"}, query) {
		return
	}
	calls := callsIn(c.chain(call.receiver()))
	table := first(slices.Concat(calls["ModelTableExpr"], calls["Table"], calls["TableExpr"]))
	switch query {
	case "CreateTableQuery":
		c.synchronise(call, c.modelsIn(orm.Bun, table, calls["Model"]...))
	case "DropIndexQuery":
		c.take(call, sqltext.Change{Action: sqltext.DropIndex, Name: c.name(first(calls["Index"]))})
	case "CreateIndexQuery":
		// In a loop over a list of indexes, each name brings its own table and columns.
		names := c.texts(first(slices.Concat(calls["Index"], calls["IndexExpr"])))
		if len(names) == 0 {
			names = []text{{value: call}}
		}
		for _, index := range names {
			c.take(call, c.bunIndex(index, callsIn(c.chain(call.receiver().under(index.value)))))
		}
	}
}

func (c *code) bunIndex(index text, calls map[string][]value) sqltext.Change {
	_, unique := calls["Unique"]
	predicate := c.bunPredicate(calls["Where"])
	if _, alternatives := calls["WhereOr"]; alternatives {
		predicate = sqltext.Hole
	}
	columns := c.contents(slices.Concat(calls["Column"], calls["ColumnExpr"]))
	change := indexChange(sqltext.Key{Name: strings.ToLower(index.content), Unique: unique}, columns, predicate)
	change.Table = c.tableOf(orm.Bun, first(slices.Concat(calls["ModelTableExpr"], calls["Table"], calls["TableExpr"], calls["Model"])))
	return change
}

// bunPredicate joins the conditions of calls of Where, each of which is followed by its arguments.
func (c *code) bunPredicate(args []value) string {
	var conditions []string
	for len(args) > 0 {
		pieces := strings.Split(c.text(args[0]), "?")
		args = args[1:]
		condition := pieces[0]
		for _, piece := range pieces[1:] {
			arg := first(args)
			literal := c.text(arg)
			if arg.expr != nil && columnType(arg.typ()) == "text" {
				literal = "'" + strings.ReplaceAll(literal, "'", "''") + "'"
			}
			condition, args = condition+literal+piece, args[min(1, len(args)):]
		}
		conditions = append(conditions, "("+condition+")")
	}
	return strings.Join(conditions, " and ")
}
