package sqltext

import (
	"errors"
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
)

var (
	constraintKinds = words("primary unique check foreign exclude")
	// attributeWords start what follows a column's type. In SQLite they may follow its name.
	attributeWords = words("not null default primary unique check references constraint collate generated as")
	typeWords      = words("precision varying with without local time zone array big int integer year month day hour minute second to signed zerofill")
	// sizedByName holds the types whose parentheses hold a name, as those of an index do.
	sizedByName = words("geometry geography")
	clockWords  = words("current_timestamp now localtime localtimestamp")

	errHiddenElement = errors.New("a column or constraint is known only at run time")
	errExclusion     = errors.New("an exclusion constraint is not modelled")
)

// element reads a column or a constraint of CREATE TABLE or ADD.
func element(ts tokens) []Change {
	name := ""
	if ts.accept("constraint") {
		if ts.accept("if not exists"); !ts.at(0).in(constraintKinds) {
			name = ts.name()
		}
	}
	switch {
	case ts.accept("primary key"):
		return key(&Key{Name: name, Unique: true, Primary: true, Constraint: true}, ts)
	case ts.accept("unique key", "unique index", "unique"):
		return key(&Key{Name: name, Unique: true, Constraint: true}, ts)
	case listsColumns(ts.at(1), ts[min(2, len(ts)):]) && ts.accept("key", "index"):
		return key(&Key{}, ts)
	case ts.accept("foreign key", "fulltext key", "fulltext index", "fulltext (", "spatial key", "spatial index", "not null", "period for"):
		return nil
	case ts.has(0, "check ("):
		ts.pop()
		condition, _ := ts.group()
		check, err := expression(condition)
		if err != nil {
			return []Change{{Err: err}}
		}
		return []Change{{Action: AddCheck, Name: name, Check: check.conjuncts()}}
	case ts.has(0, "exclude using"), ts.has(0, "exclude ("):
		return []Change{{Err: errExclusion}}
	case ts.accept("like"):
		changes := []Change{{Action: CopyColumns, Name: ts.name()}}
		if ts.contains("including all", "including indexes") && !ts.contains("excluding indexes") {
			changes = append(changes, Change{Action: CopyIndexes, Name: changes[0].Name})
		}
		return changes
	case name != "":
		return []Change{{Err: refused(ts)}}
	}
	return column(AddColumn, ts)
}

// listsColumns tells MySQL's "KEY name (a)" from a column that is called key, as in "key varchar(64)".
func listsColumns(next token, rest tokens) bool {
	if next.is("(") || next.is("using") || next.is("if") || rest.has(0, "using") {
		return true
	}
	return rest.has(0, "(") && (rest.at(1).isName() || rest.at(1).is("(")) && !next.in(sizedByName) && !next.in(attributeWords)
}

func key(k *Key, ts tokens) []Change {
	k.NullsNotDistinct = ts.accept("nulls not distinct")
	ts.accept("nulls distinct", "if not exists")
	if ts.accept("using index") {
		return []Change{{Action: AdoptIndex, Name: ts.name(), Key: k}}
	}
	if !ts.has(0, "(") && !ts.has(0, "using") {
		k.Name = ts.name()
	}
	if err := readKey(k, ts); err != nil {
		return []Change{{Err: err}}
	}
	return []Change{{Action: AddIndex, Key: k}}
}

func skipMethod(ts *tokens) {
	if ts.accept("using") {
		ts.pop()
	}
}

// readKey reads a key from its list of columns on.
func readKey(k *Key, ts tokens) error {
	skipMethod(&ts)
	list, ok := ts.group()
	if !ok {
		return refused(ts)
	}
	if next := ts.find("create", "alter", "drop"); next < len(ts) {
		return refused(ts[next:])
	}
	if k.Unique && slices.ContainsFunc(slices.Concat(list, ts), func(t token) bool { return t.isName() && HasHole(t.text) }) {
		return errOnlyHoles
	}
	k.NullsNotDistinct = k.NullsNotDistinct || ts.contains("nulls not distinct")
	index := tokens{sql("create index on t (")}
	for i, part := range list.split(",") {
		if i > 0 {
			index = append(index, sql(","))
		}
		index = append(index, respellKeyPart(part)...)
	}
	index = slices.Concat(index, tokens{sql(")")}, ts[ts.find("where"):])
	node, c, err := parseDefinition(index)
	if err != nil {
		return err
	}
	for _, part := range node.GetIndexStmt().GetIndexParams() {
		k.Parts = append(k.Parts, c.keyPart(part.GetIndexElem()))
	}
	k.Where = c.conditions(&Statement{}, node.GetIndexStmt().GetWhereClause())
	return nil
}

func respellKeyPart(part tokens) tokens {
	if part.has(1, "(") && part.at(2).kind == numberToken && part.has(3, ")") { // MySQL's prefix length
		part = slices.Concat(part[:1], part[4:])
	}
	end := part.find("asc", "desc", "collate", "autoincrement", "without overlaps")
	switch {
	case end == 1 || len(part) == 1:
		part = slices.Concat(tokens{{kind: quotedToken, text: part[0].text}}, part[1:])
		return part[:1+part[1:].find("autoincrement", "without overlaps")]
	case part.at(1).kind == symbolToken && !part.has(1, "(") && !part.has(0, "("): // SQLite's bare expression
		return slices.Concat(tokens{sql("(")}, part[:end], tokens{sql(")")}, part[end:])
	}
	return part
}

func (c *scope) keyPart(element *ast.IndexElem) KeyPart {
	part := KeyPart{Expr: &Expr{Kind: Column, Name: element.GetName()}, Collation: lastName(element.GetCollation())}
	if HasHole(element.GetName()) {
		part.Expr = hole()
	} else if element.GetExpr() != nil {
		part.Expr = c.expr(element.Expr)
	}
	return part
}

func parseDefinition(ts tokens) (*ast.Node, *scope, error) {
	if err := checkLimits(ts); err != nil {
		return nil, nil, err
	}
	ts = respell(ts)
	c := &scope{params: numberPlaceholders(ts)}
	tree, err := parseTokens(ts)
	if err == nil && tree.hidden {
		err = errHiddenElement
	}
	return tree.node, c, err
}

func expression(ts tokens) (*Expr, error) {
	node, c, err := parseDefinition(slices.Concat(tokens{sql("select where")}, ts))
	if err != nil {
		return nil, err
	}
	return c.expr(node.GetSelectStmt().GetWhereClause()), nil
}

// column reads a column's definition as the action, followed by the column's own constraints.
func column(action Action, ts tokens) []Change {
	if name := ts.at(0); HasHole(name.text) {
		// With a type after it the hole is only a name, and a column that makes no key does no harm unread.
		typed := ts.at(1).kind == wordToken && !ts[1].in(attributeWords)
		mayMakeKey := ts.contains("unique", "primary", "key") || slices.ContainsFunc(ts[1:], isHoleToken)
		if typed && !mayMakeKey {
			return nil
		}
		return []Change{{Err: errHiddenElement}}
	} else if !name.isName() && name.kind != stringToken {
		return []Change{{Err: refused(ts)}}
	}
	definition := &ColumnDefinition{Name: strings.ToLower(ts.pop().text)}
	definition.Type = columnType(&ts, definition)
	changes := []Change{{Action: action, Column: definition}}
	attributes := respellAttributes(ts, definition)
	if len(attributes) == 0 {
		return changes
	}
	node, c, err := parseDefinition(slices.Concat(tokens{sql("alter table t add c t")}, attributes))
	if err != nil {
		return append(changes, Change{Err: err})
	}
	for _, command := range node.GetAlterTableStmt().GetCmds() {
		for _, item := range command.GetAlterTableCmd().GetDef().GetColumnDef().GetConstraints() {
			changes = append(changes, c.columnConstraint(definition, item.GetConstraint())...)
		}
	}
	return changes
}

func (c *scope) columnConstraint(definition *ColumnDefinition, n *ast.Constraint) []Change {
	switch n.GetContype() {
	case ast.ConstrType_CONSTR_NOTNULL:
		definition.NotNull = true
	case ast.ConstrType_CONSTR_DEFAULT:
		definition.Default = c.expr(n.RawExpr)
	case ast.ConstrType_CONSTR_IDENTITY:
		definition.Identity = true
	case ast.ConstrType_CONSTR_GENERATED:
		definition.Computed = c.expr(n.RawExpr)
	case ast.ConstrType_CONSTR_CHECK:
		return []Change{{Action: AddCheck, Name: n.Conname, Check: c.expr(n.RawExpr).conjuncts()}}
	case ast.ConstrType_CONSTR_PRIMARY, ast.ConstrType_CONSTR_UNIQUE:
		return []Change{{Action: AddIndex, Key: &Key{
			Name: n.Conname, Unique: true, Primary: n.Contype == ast.ConstrType_CONSTR_PRIMARY, Constraint: true,
			NullsNotDistinct: n.NullsNotDistinct, Parts: []KeyPart{{Expr: &Expr{Kind: Column, Name: definition.Name}}},
		}}}
	}
	return nil
}

// columnType consumes a type, which in SQLite may be missing.
func columnType(ts *tokens, definition *ColumnDefinition) string {
	if ts.at(0).in(attributeWords) {
		return ""
	}
	name := Unqualified(ts.name())
	definition.Unsigned = name == "unsigned"
	for {
		switch t := ts.at(0); {
		case t.opens():
			if *ts = (*ts)[ts.skip(0):]; t.is("[") {
				name += "[]"
			}
		case ts.accept("unsigned"):
			definition.Unsigned = true
		case t.in(typeWords):
			name += " " + ts.pop().text
		default:
			return name
		}
	}
}

// respellAttributes notes in definition the attributes that PostgreSQL lacks, and returns the others.
func respellAttributes(ts tokens, definition *ColumnDefinition) tokens {
	var out tokens
	for len(ts) > 0 {
		previous := out.at(len(out) - 1)
		switch {
		case ts.accept("auto_increment", "autoincrement", "auto_random"):
			definition.Identity = true
		case ts.accept("collate"):
			definition.Collation = Unqualified(ts.name())
		case ts.accept("binary"):
			definition.Collation = "binary"
		case ts.accept("comment", "after", "character set", "charset", "srid", "on conflict"):
			ts.pop()
		case ts.accept("first", "visible", "invisible", "virtual", "stored", "persistent"):
		case previous.is("key") && ts.accept("asc", "desc"), previous.is("unique") && ts.accept("key"):
		case ts.at(2).in(clockWords) && ts.accept("on update"):
			ts.pop()
			ts.group()
		case ts.has(0, "as (") && !previous.is("always"):
			out = append(out, sql("generated always"), ts.pop())
		case previous.is("default") && ts[0].quote == '"':
			out = append(out, token{kind: stringToken, text: ts.pop().text})
		default:
			end := ts.skip(0)
			out, ts = append(out, ts[:end]...), ts[end:]
		}
	}
	return out
}

// ParseKey completes k from the SQL of its columns, such as "a, lower(b) DESC", and of its predicate, which may be empty.
func ParseKey(k *Key, columns, where string) error {
	text := "(" + columns + ")"
	if where != "" {
		text += " where " + where
	}
	return readKey(k, lex(text))
}
