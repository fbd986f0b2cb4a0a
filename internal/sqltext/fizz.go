package sqltext

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	errFizzCondition = errors.New("a template's condition decides whether it runs")

	// fizzStatements holds the SQL of the calls whose arguments are all names.
	fizzStatements = map[string]string{
		"drop_table":    "drop table %s",
		"rename_table":  "alter table %s rename to %s",
		"drop_column":   "alter table %s drop column %s",
		"rename_column": "alter table %s rename column %s to %s",
		"drop_index":    "alter table %s drop index %s",
		"rename_index":  "alter table %s rename index %s to %s",
	}
	fizzTypes   = map[string]string{"string": "varchar", "time": "timestamp", "datetime": "timestamp"}
	fizzSerials = map[string]string{"int": "serial", "integer": "serial", "bigint": "bigserial"}
	bareName    = regexp.MustCompile(`^\w+$`)
)

// ReadFizz reads the changes that one of pop's Fizz migrations makes, by way of the SQL that each call stands for.
func ReadFizz(text string) Script {
	var script Script
	text, conditional := withoutTemplate(text)
	for p := (fizzParser{text: text}); p.rest() != ""; {
		call := p.call()
		changes, err := call.changes(&script.Spelling)
		if err = cmp.Or(p.err, err); err != nil { // it may be about any table
			script.Changes = append(script.Changes, Change{Offset: call.start, Err: errors.Join(ErrScriptCut, err)})
			break
		}
		if slices.ContainsFunc(conditional, func(r region) bool { return r.start < call.end && call.start < r.end }) {
			changes = doubted(changes)
		}
		script.Changes = append(script.Changes, changes...)
	}
	return script
}

// doubted makes the tables of changes that may not run uncertain, and keeps no constraint that may be absent.
func doubted(changes []Change) []Change {
	constrains := func(c Change) bool { return c.Key != nil || c.Action == AddCheck || c.Action == CopyIndexes }
	var all []Change
	for _, change := range changes {
		doubt := Change{Offset: change.Offset, Table: change.Table, Name: change.Name, Err: errFizzCondition}
		switch {
		case change.Action == CreateTable:
			change.Elements = append(slices.DeleteFunc(change.Elements, constrains), doubt)
			all = append(all, change)
		case constrains(change):
			all = append(all, doubt)
		default:
			all = append(all, doubt, change)
		}
	}
	return all
}

func (c fizzCall) changes(spelling *Spelling) ([]Change, error) {
	table := c.arg(0).text
	if !c.arg(0).quoted {
		return nil, errFizzSyntax
	}
	switch c.name {
	case "sql", "raw":
		r := reader{Script: Script{Spelling: *spelling}}
		r.script(c.arg(0).text)
		*spelling = r.Spelling
		places := c.arg(0).places()
		return moved(r.Changes, func(offset int) int { return places[min(offset, len(places)-1)] }), nil
	case "create_table":
		return []Change{c.createTable()}, nil
	case "add_column":
		return c.alter(table, "add column "+fizzColumn(c.arg(1).text, fizzType(c.arg(2)), c.arg(3))), nil
	case "change_column":
		return c.changeColumn(), nil
	case "add_index":
		return c.index(table, c.arg(1), c.arg(2)), nil
	case "add_foreign_key", "drop_foreign_key":
		return nil, nil
	}
	statement, known := fizzStatements[c.name]
	if !known {
		return nil, fmt.Errorf("unknown call %q", c.name)
	}
	for _, arg := range c.args {
		statement = strings.Replace(statement, "%s", fizzName(arg.text), 1)
	}
	if len(c.args) < strings.Count(fizzStatements[c.name], "%s") {
		return c.refuse(table), nil
	}
	return c.means(statement), nil
}

func moved(changes []Change, to func(offset int) int) []Change {
	for i := range changes {
		changes[i].Offset = to(changes[i].Offset)
		moved(changes[i].Elements, to)
	}
	return changes
}

// means returns the changes of a statement, placed at the call.
func (c fizzCall) means(statement string) []Change {
	return moved(ReadScript(statement).Changes, func(int) int { return c.start })
}

func (c fizzCall) alter(table, action string) []Change {
	return c.means("alter table " + fizzName(table) + " " + action)
}

func (c fizzCall) refuse(table string) []Change {
	return []Change{{Offset: c.start, Table: strings.ToLower(table), Err: fmt.Errorf("this call of %s is not understood", c.name)}}
}

func (c fizzCall) createTable() Change {
	table := c.arg(0).text
	create := Change{Action: CreateTable, Offset: c.start, Table: strings.ToLower(table)}
	timestamps := c.arg(1).options["timestamps"].text != "false"
	for _, inner := range c.block {
		timestamps = timestamps && inner.name != "t.DisableTimestamps"
		create.Elements = append(create.Elements, inner.element(c)...)
	}
	for _, name := range []string{"created_at", "updated_at"} {
		declares := func(e Change) bool { return e.Column != nil && e.Column.Name == name }
		if timestamps && !slices.ContainsFunc(create.Elements, declares) {
			create.Elements = append(create.Elements, c.timestamp(table, name)...)
		}
	}
	return create
}

// element reads a call in the block of create.
func (c fizzCall) element(create fizzCall) []Change {
	table := create.arg(0).text
	switch c.name {
	case "t.Column":
		name, columnType := c.arg(0).text, fizzType(c.arg(1))
		_, primary := c.arg(2).options["primary"]
		isSoleKey := func(other fizzCall) bool {
			return other.name == "t.PrimaryKey" && len(other.args) == 1 && other.arg(0).text == name
		}
		if primary || slices.ContainsFunc(create.block, isSoleKey) {
			columnType = cmp.Or(fizzSerials[strings.ToLower(columnType)], columnType)
		}
		if primary {
			columnType += " primary key"
		}
		return c.alter(table, "add column "+fizzColumn(name, columnType, c.arg(2)))
	case "t.PrimaryKey":
		return c.alter(table, "add primary key "+fizzParts(c.args))
	case "t.Index":
		return c.index(table, c.arg(0), c.arg(1))
	case "t.Timestamp":
		return c.timestamp(table, c.arg(0).text)
	case "t.Timestamps":
		return append(c.timestamp(table, "created_at"), c.timestamp(table, "updated_at")...)
	case "t.DisableTimestamps", "t.ForeignKey":
		return nil
	}
	return c.refuse(table)
}

func (c fizzCall) timestamp(table, name string) []Change {
	return c.alter(table, "add column "+fizzColumn(name, "timestamp", fizzValue{}))
}

func (c fizzCall) changeColumn() []Change {
	column, options := "alter column "+fizzName(c.arg(1).text), c.arg(3)
	actions := []string{column + " type " + fizzType(c.arg(2)), column + " set not null"}
	if isNullable(options) {
		actions[1] = column + " drop not null"
	}
	if value := fizzDefault(options); value != "" {
		actions = append(actions, column+" set default "+value)
	}
	return c.alter(c.arg(0).text, strings.Join(actions, ", "))
}

func (c fizzCall) index(table string, columns, options fizzValue) []Change {
	parts := columns.items
	if columns.quoted {
		parts = []fizzValue{columns}
	}
	unique := options.options["unique"]
	if len(parts) == 0 || unique.quoted {
		return c.refuse(table)
	}
	name, kind := table, "index"
	for _, part := range parts {
		name += "_" + part.text
	}
	name = cmp.Or(options.options["name"].text, name+"_idx")
	if unique.text == "true" {
		kind = "unique index"
	}
	return c.means(fmt.Sprintf("create %s %s on %s %s", kind, fizzName(name), fizzName(table), fizzParts(parts)))
}

func fizzName(name string) string { return quote(name, `"`) }

// fizzParts spells the parts of a key. What is no bare name reaches PostgreSQL as an expression.
func fizzParts(parts []fizzValue) string {
	spelled := make([]string, len(parts))
	for i, part := range parts {
		if spelled[i] = part.text; bareName.MatchString(part.text) {
			spelled[i] = fizzName(part.text)
		}
	}
	return "(" + strings.Join(spelled, ", ") + ")"
}

func fizzType(v fizzValue) string { return cmp.Or(fizzTypes[v.text], v.text) }

// isNullable follows Fizz, which asks only whether the option is there: even "null": false allows NULL.
func isNullable(column fizzValue) bool {
	_, stated := column.options["null"]
	return stated
}

func fizzDefault(column fizzValue) string {
	value := column.options["default"]
	if value.quoted {
		value.text = quote(value.text, "'")
	}
	return cmp.Or(column.options["default_raw"].text, value.text)
}

func fizzColumn(name, columnType string, options fizzValue) string {
	definition := fizzName(name) + " " + columnType
	if !isNullable(options) {
		definition += " not null"
	}
	if value := fizzDefault(options); value != "" {
		definition += " default " + value
	}
	return definition
}
