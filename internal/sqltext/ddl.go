package sqltext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The outline of a definition is read here, since that is where the dialects differ most. Each column, key and
// check then goes through the grammar alone, so that one that it refuses does not cost the others.

var (
	// keylessActions start the actions of ALTER TABLE that change no column and no key.
	keylessActions = words(`owner set reset enable disable force no validate replica attach detach cluster inherit of not engine convert
		default character charset collate comment algorithm lock auto_increment row_format partition remove reorganize truncate order with without`)
	// keylessObjects are what CREATE, ALTER and DROP may be about, beside tables and indexes.
	keylessObjects = words(`access aggregate algorithm cast collation constraint conversion database default definer domain event extension
		foreign function group language large materialized operator or owned policy procedure procedural publication recursive role routine rule
		schema sequence server sql statistics subscription system tablespace temp temporary global local text transform trigger trusted type user view virtual`)
)

func refused(ts tokens) error {
	if len(ts) == 0 {
		return errors.New("syntax error at end of input")
	}
	if HasHole(ts[0].text) {
		return errOnlyHoles
	}
	return fmt.Errorf("syntax error at or near %q", ts[0].text)
}

func (r *reader) definition(ts tokens) {
	at, whole := ts[0], ts
	var changes []Change
	switch {
	case ts.accept("create table", "create unlogged table", "create or replace table"):
		changes = createTable(ts)
	case ts.accept("create unique index", "create index", "create fulltext index", "create spatial index", "create inverted index"):
		changes = []Change{createIndex(ts, whole[1].is("unique"))}
	case ts.accept("alter table", "alter ignore table"):
		changes = alterTable(ts)
	case ts.accept("alter index"):
		ts.accept("if exists")
		if name := ts.name(); ts.accept("rename to") {
			changes = []Change{{Action: RenameIndex, Name: name, NewName: ts.name()}}
		}
	case ts.accept("drop table", "drop tables"):
		ts.accept("if exists")
		for _, item := range ts.split(",") {
			changes = append(changes, Change{Action: DropTable, Table: item.name()})
		}
	case ts.accept("drop index"):
		changes = dropIndex(ts)
	case ts.accept("rename table"):
		for _, item := range ts.split(",") {
			from := item.name()
			item.accept("to")
			changes = append(changes, Change{Action: RenameTable, Table: from, NewName: item.name()})
		}
	case !ts.at(1).in(keylessObjects):
		changes = []Change{{Table: mentionedTable(ts), Err: refused(ts[1:])}}
	}
	for _, change := range changes {
		for i := range change.Elements {
			change.Elements[i].Offset += r.base
		}
		r.add(at, change)
	}
}

func createTable(ts tokens) []Change {
	create := Change{Action: CreateTable, IfAbsent: ts.accept("if not exists")}
	create.Table = ts.name()
	add := func(at token, changes ...Change) {
		for _, change := range changes {
			change.Table, change.Offset = create.Table, at.offset
			create.Elements = append(create.Elements, change)
		}
	}
	elements, listed := ts.group()
	switch at := ts.at(0); {
	case listed:
		for _, item := range elements.split(",") {
			add(item[0], element(item)...)
		}
	case ts.accept("like", "partition of"):
		source := ts.name()
		add(at, Change{Action: CopyColumns, Name: source}, Change{Action: CopyIndexes, Name: source})
	case !ts.accept("as", "select"):
		return []Change{{Table: create.Table, Err: refused(ts)}}
	}
	if next := ts.find("create table", "create index", "create unique", "alter table"); next < len(ts) {
		add(ts[next], Change{Err: errors.New("a semicolon is missing before this statement")})
	}
	for len(ts) > 0 && listed {
		switch at := ts[0]; {
		case ts.accept("inherits ("):
			add(at, Change{Action: CopyColumns, Name: ts.name()})
		case ts.accept("collate =", "collate"):
			create.Name = ts.name()
		default:
			add(at, expiry(tokens{ts.pop()})...)
		}
	}
	if slices.ContainsFunc(create.Elements, typeIsHole) && !slices.ContainsFunc(create.Elements, isPrimaryKey) {
		// A type that differs by dialect is most often "serial primary key".
		add(elements[0], Change{Err: errors.New("a column's type is known only at run time, and may hold the primary key")})
	}
	return []Change{create}
}

func typeIsHole(c Change) bool   { return c.Column != nil && HasHole(c.Column.Type) }
func isPrimaryKey(c Change) bool { return c.Key != nil && c.Key.Primary }

// expiry finds the row TTL of CockroachDB or TiDB among a table's options.
func expiry(options tokens) []Change {
	for _, t := range options {
		if t.is("ttl") || t.is("ttl_expire_after") || t.is("ttl_expiration_expression") {
			return []Change{{Action: Prune}}
		}
	}
	return nil
}

func createIndex(ts tokens, unique bool) Change {
	ts.accept("concurrently")
	change := Change{Action: AddIndex, IfAbsent: ts.accept("if not exists"), Key: &Key{Unique: unique}}
	if !ts.has(0, "on") {
		change.Key.Name = Unqualified(ts.name())
	}
	skipMethod(&ts)
	if !ts.accept("on") {
		return Change{Table: mentionedTable(ts), Err: refused(ts)}
	}
	ts.accept("only")
	change.Table = ts.name()
	if err := readKey(change.Key, ts); err != nil {
		return Change{Table: change.Table, Err: err}
	}
	return change
}

func dropIndex(ts tokens) []Change {
	ts.accept("concurrently")
	ts.accept("if exists")
	var changes []Change
	for _, item := range ts.split(",") {
		change := Change{Action: DropIndex, Name: item.name()}
		if item.accept("on") {
			change.Table = item.name()
		} else if index := item.at(0); index.kind == paramToken { // CockroachDB's table@index
			change.Table, change.Name = change.Name, strings.ToLower(index.text[1:])
		}
		changes = append(changes, change)
	}
	return changes
}

func alterTable(ts tokens) []Change {
	ts.accept("if exists")
	ts.accept("only")
	table := ts.name()
	var changes []Change
	for _, action := range ts.split(",") {
		changes = append(changes, alteration(table, action)...)
	}
	for i := range changes {
		changes[i].Table = table
	}
	return changes
}

func alteration(table string, ts tokens) []Change {
	switch {
	case ts.accept("add partition", "drop partition", "drop foreign key", "alter constraint", "alter index", "alter check"):
		return nil
	case ts.accept("add"):
		return addition(ts)
	case ts.accept("drop primary key"):
		return []Change{{Action: DropPrimaryKey}}
	case ts.at(2).kind != endToken && ts.accept("drop constraint", "drop index", "drop key", "drop check"):
		ts.accept("if exists")
		return []Change{{Action: DropIndex, Name: ts.name()}}
	case ts.accept("drop column", "drop"):
		ts.accept("if exists")
		return []Change{{Action: DropColumn, Name: ts.name()}}
	case ts.accept("rename"):
		return []Change{renaming(ts)}
	case ts.accept("set schema"):
		return []Change{{Action: RenameTable, NewName: qualify(ts.name(), Unqualified(table))}}
	case ts.accept("modify column", "modify"):
		return column(ReplaceColumn, ts)
	case ts.accept("change column", "change"):
		old := ts.name()
		return append([]Change{{Action: RenameColumn, Name: old, NewName: strings.ToLower(ts.at(0).text)}}, column(ReplaceColumn, ts)...)
	case ts.accept("alter primary key using columns"):
		return append([]Change{{Action: DropPrimaryKey}}, key(&Key{Unique: true, Primary: true, Constraint: true}, ts)...)
	case ts.accept("alter column", "alter"):
		return alterColumn(ts)
	case ts.at(0).in(keylessActions), expiry(ts) != nil:
		return expiry(ts)
	}
	return []Change{{Err: refused(ts)}}
}

func addition(ts tokens) []Change {
	isColumn := ts.accept("column")
	ts.accept("if not exists")
	if list, ok := ts.group(); ok {
		var changes []Change
		for _, item := range list.split(",") {
			changes = append(changes, element(item)...)
		}
		return changes
	}
	if isColumn {
		return column(AddColumn, ts)
	}
	return element(ts)
}

func renaming(ts tokens) Change {
	action := RenameColumn
	switch {
	case ts.accept("to", "as"), !ts.contains("to"):
		return Change{Action: RenameTable, NewName: ts.name()}
	case !ts.has(1, "to") && ts.accept("constraint", "index", "key"):
		action = RenameIndex
	default:
		ts.accept("column")
	}
	from := ts.name()
	if !ts.accept("to") {
		return Change{Err: refused(ts)}
	}
	return Change{Action: action, Name: from, NewName: ts.name()}
}

func alterColumn(ts tokens) []Change {
	definition := &ColumnDefinition{Name: ts.name()}
	change := Change{Column: definition}
	switch {
	case ts.accept("type", "set data type"):
		change.Action, definition.Type = SetType, columnType(&ts, definition)
		if ts.accept("collate") {
			definition.Collation = Unqualified(ts.name())
		}
	case ts.accept("set default"):
		change.Action = SetDefault
		if definition.Default, change.Err = expression(ts); change.Err != nil {
			change.Action = Unreadable
		}
	case ts.accept("drop default"):
		change.Action = SetDefault
	case ts.has(1, "not null"):
		change.Action, definition.NotNull = SetNotNull, ts.has(0, "set")
	case ts.has(0, "add generated"), ts.has(0, "drop identity"):
		change.Action, definition.Identity = SetIdentity, ts.has(0, "add")
	case ts.accept("set", "reset", "restart", "drop expression"):
		return nil
	default:
		change.Err = refused(ts)
	}
	return []Change{change}
}
