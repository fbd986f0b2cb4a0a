package schema

import (
	"errors"
	"go/ast"
	"maps"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/sqltext"
)

var errMongoIndex = errors.New("the index's keys or options are known only at run time")

// mongoCall reads the calls that create indexes.
func (c *code) mongoCall(call value, name string) {
	args := call.arguments()
	if name == "SetUnique" && c.text(first(args)) != "false" {
		found := c.uniqueOptions[call.expr.End()]
		c.uniqueOptions[call.expr.End()] = found
	}
	if name != "CreateOne" && name != "CreateMany" || len(args) < 2 {
		return
	}
	if _, view := typeName(call.receiver().typ()); view != "IndexView" {
		return
	}
	for _, collection := range c.collectionNames(call.receiver()) {
		s := newModel(strings.ToLower(collection.content), c.position(call))
		id := &sqltext.Key{Name: "_id_", Unique: true, Primary: true, Parts: []sqltext.KeyPart{{Expr: columnExpr("_id")}}}
		s.add(s.at, sqltext.Change{Action: sqltext.AddIndex, Key: id})
		for _, model := range c.trace(args[1].under(collection.value)) {
			c.mongoIndex(&s, model)
		}
		if s.Table != sqltext.Hole {
			c.collections = append(c.collections, s)
			continue
		}
		for _, element := range s.elements[1:] {
			element.Table = s.Table
			c.collections = append(c.collections, element)
		}
	}
}

// collectionNames returns the collections that an index view may belong to. A hole stands for one that cannot be told.
func (c *code) collectionNames(view value) []text {
	var names []text
	for _, indexes := range c.trace(view) {
		for _, collection := range c.trace(indexes.receiver()) {
			if _, callee := collection.call(); callee != nil && callee.Name() == "Collection" && len(collection.arguments()) > 0 {
				names = append(names, c.texts(collection.arguments()[0])...)
			} else {
				names = append(names, text{collection, sqltext.Hole})
			}
		}
	}
	return names
}

func (c *code) mongoIndex(collection *step, model value) {
	at := c.position(model)
	key := &sqltext.Key{NullsNotDistinct: true} // a missing field is one more value
	for _, entry := range c.entries(model.field("Keys")) {
		key.Parts = append(key.Parts, sqltext.KeyPart{Expr: columnExpr(entry.key)})
	}
	options, known := c.mongoOptions(model.field("Options"))
	key.Unique = c.isTrue(options["Unique"])
	known = known && (options["Unique"].expr == nil || key.Unique || c.text(options["Unique"]) == "false")
	if !known || key.Parts == nil || slices.ContainsFunc(partNames(key.Parts), sqltext.HasHole) {
		opaque := options["Unique"].expr == nil && model.field("Keys").expr == nil
		if key.Unique || !known || opaque {
			collection.add(at, sqltext.Change{Err: errMongoIndex})
		}
		return
	}
	if options["Name"].expr != nil {
		key.Name = c.name(options["Name"])
	}
	key.Where = c.mongoFilter(options["PartialFilterExpression"])
	if c.isTrue(options["Sparse"]) && len(key.Parts) == 1 {
		key.Where = append(key.Where, sqltext.Apply("is not null", key.Parts[0].Expr))
	}
	for _, collation := range c.trace(options["Collation"]) {
		if strength := c.text(collation.field("Strength")); strength == "1" || strength == "2" {
			for i := range key.Parts {
				key.Parts[i].Collation = "nocase"
			}
		}
	}
	if options["ExpireAfterSeconds"].expr != nil {
		collection.add(at, sqltext.Change{Action: sqltext.Prune})
	}
	collection.add(at, sqltext.Change{Action: sqltext.AddIndex, Key: key})
}

// mongoOptions returns an index's options by name, from calls of setters or from a literal.
func (c *code) mongoOptions(v value) (options map[string]value, known bool) {
	options, known = map[string]value{}, true
	for _, link := range slices.Backward(c.chain(v)) {
		_, callee := link.call()
		_, isLiteral := link.expr.(*ast.CompositeLit)
		known = known && (isLiteral || callee != nil && strings.HasPrefix(callee.Pkg().Path(), "go.mongodb.org/"))
		for field, given := range literalFields(link.pkg, link.expr) {
			options[field.Name()] = link.with(given)
		}
		if callee != nil {
			options[strings.TrimPrefix(callee.Name(), "Set")] = first(link.arguments())
			if callee.Name() == "SetUnique" {
				c.uniqueOptions[link.expr.End()] = true
			}
		}
	}
	return options, known
}

// doubtLostOptions deals with a unique option that was not traced to an index: it may be on any collection
// whose indexes its file creates.
func (c *code) doubtLostOptions() {
	for _, pos := range slices.Sorted(maps.Keys(c.uniqueOptions)) {
		at := c.prog.Position(pos)
		for i, s := range c.collections {
			inFile := func(e step) bool { return e.at.File == at.File }
			if !c.uniqueOptions[pos] && slices.ContainsFunc(s.elements, inFile) {
				c.collections[i].add(at, sqltext.Change{Err: errMongoIndex})
			}
		}
	}
}

// entry is one pair of a bson.D or a bson.M.
type entry struct {
	key   string
	value value
}

func (c *code) entries(document value) []entry {
	var all []entry
	for _, origin := range c.trace(document) {
		literal, ok := origin.expr.(*ast.CompositeLit)
		if !ok || structOf(origin.typ()) != nil {
			all = append(all, entry{c.name(origin.field("Key")), origin.field("Value")})
			continue
		}
		for _, item := range literal.Elts {
			if pair, ok := item.(*ast.KeyValueExpr); ok {
				all = append(all, entry{c.name(origin.with(pair.Key)), origin.with(pair.Value)})
			}
		}
	}
	return all
}

var mongoOperators = map[string]string{"$eq": "=", "$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}

func (c *code) mongoFilter(filter value) []*sqltext.Expr {
	var conjuncts []*sqltext.Expr
	for _, field := range c.entries(filter) {
		if sqltext.HasHole(field.key) || strings.HasPrefix(field.key, "$") {
			conjuncts = append(conjuncts, &sqltext.Expr{})
			continue
		}
		tests := []entry{{"$eq", field.value}}
		if path, _ := typeName(field.value.typ()); strings.HasPrefix(path, "go.mongodb.org/") {
			tests = c.entries(field.value)
		}
		for _, test := range tests {
			conjuncts = append(conjuncts, c.mongoTest(columnExpr(field.key), test))
		}
	}
	return conjuncts
}

func (c *code) mongoTest(column *sqltext.Expr, test entry) *sqltext.Expr {
	switch operand := c.literal(test.value); {
	case test.key == "$eq" && operand.Kind == sqltext.Null:
		return sqltext.Apply("is null", column)
	case test.key == "$type", test.key == "$exists" && operand.Name == "true":
		return sqltext.Apply("is not null", column)
	case mongoOperators[test.key] != "":
		return sqltext.Apply(mongoOperators[test.key], column, operand)
	case test.key == "$in":
		in := sqltext.Apply("in", column)
		for _, item := range c.trace(test.value) {
			in.Args = append(in.Args, c.literal(item))
		}
		return in
	}
	return &sqltext.Expr{Args: []*sqltext.Expr{column}}
}
