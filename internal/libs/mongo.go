package libs

import (
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/orm"
)

func init() { register(mongoRule, "go.mongodb.org/mongo-driver") }

var mongoVerbs = map[string]flow.Verb{
	"FindOne": flow.Read, "Find": flow.Read, "CountDocuments": flow.Read,
	"InsertOne": flow.Insert, "InsertMany": flow.Insert,
	"UpdateOne": flow.Update, "UpdateMany": flow.Update, "UpdateByID": flow.Update, "ReplaceOne": flow.Update,
	"FindOneAndUpdate": flow.Update, "FindOneAndReplace": flow.Update,
	"DeleteOne": flow.Delete, "DeleteMany": flow.Delete, "FindOneAndDelete": flow.Delete,
}

func mongoRule(l *Library, callee *callgraph.Callee) *Rule {
	switch verb := mongoVerbs[callee.Name]; {
	case callee.Name == "IsDuplicateKeyError":
		return computes(isFault(duplicate))
	case callee.Name == "NewObjectID":
		return computes(random)
	case callee.Local() == "Database.Collection" || strings.HasSuffix(callee.Pkg, "/options"):
		return computes(link)
	case callee.Name == "WithTransaction":
		return supports(l.mongoTransaction)
	case callee.Local() == "Collection.BulkWrite":
		return acts(func(c *flow.Call) *flow.Value {
			return c.Return(l.newQuery(c.Machine, flow.Update, nil, viaMongo, orm.BSON).giveUp("the writes of a bulk are not read", false).err())
		})
	case callee.Recv != "Collection" || verb == 0:
		return nil
	case verb == flow.Read:
		return reads(l.mongoFinish)
	}
	return acts(l.mongoFinish)
}

var mongoSessionKey = flow.String("the MongoDB session")

// mongoTransaction runs on a snapshot, and fails when a document that it writes has changed since.
func (l *Library) mongoTransaction(c *flow.Call) *flow.Value {
	work, sig := Callback(c)
	t := l.begin(c, nil, nil)
	t.tx.Isolation = flow.RepeatableRead
	results := c.Apply(work, sig, withValue(c.Context(), mongoSessionKey, t.value))
	return c.Return(l.end(c.Machine, t, c.ErrorOf(results, sig)), c.Nth(results, 0, nil))
}

// collectionName finds the name that the receiver was opened with, here or wherever its field is set.
func collectionName(c *flow.Call) string {
	recv := c.Narrow(c.Recv)
	if recv.Kind == flow.Link && recv.Name == "Collection" {
		return flow.Template(nth(recv.Args, 1), "*")
	}
	site, ok := c.Here().Site.(ssa.CallInstruction)
	if !ok || len(site.Common().Args) == 0 {
		return ""
	}
	if sources := c.Graph.SourcesOf(site.Common().Args[0]); len(sources) == 1 {
		if call, ok := sources[0].(*ssa.Call); ok && len(call.Call.Args) > 1 {
			if name, ok := call.Call.Args[1].(*ssa.Const); ok && name.Value != nil {
				return flow.Constant(name.Value, nil).Name
			}
		}
	}
	if holder := callgraph.Holder(site.Common().Args[0]); holder != nil {
		return holder.Pkg().Name() + "/" + holder.Name()
	}
	return ""
}

// document calls add for each field of a bson.M, a bson.D or a struct.
func (q *query) document(v *flow.Value, add func(string, *flow.Value)) {
	switch v = q.Narrow(v); {
	case isMap(v):
		q.entries(v, add)
	case typeNameOf(v) == "D":
		maybe := q.maybe
		for _, e := range q.Elements(v.Unboxed()) {
			q.maybe = maybe || !e.Always
			pair := flow.Elem(v.Type)
			add(textOf(q.Member(e.Value, pair, "Key")), q.Member(e.Value, pair, "Value"))
		}
		q.maybe = maybe
	default:
		r := q.recordOf(v)
		q.Partial = q.Partial || r == nil
		q.fields(r, func(field orm.Field, value *flow.Value) {
			if !field.OmitZero || !value.IsZero() {
				add(field.Column, value)
			}
		})
	}
}

var mongoOperators = map[string]string{"$eq": "Eq", "$ne": "Neq", "$lt": "Lt", "$lte": "Lte", "$gt": "Gt", "$gte": "Gte", "$in": "In", "$nin": "NotIn"}

func (q *query) mongoFilter(filter *flow.Value) {
	q.document(filter, func(field string, v *flow.Value) {
		switch {
		case field == "$and":
			for _, part := range q.flatten([]*flow.Value{v}) {
				q.mongoFilter(part)
			}
		case strings.HasPrefix(field, "$") || field == "":
			q.Partial = true
		case isMap(v) || typeNameOf(v) == "D":
			q.document(v, func(op string, operand *flow.Value) {
				if op == "$exists" {
					q.compare(field, map[bool]string{true: "IsNull", false: "NotNull"}[operand.IsZero()], nil)
				} else {
					q.compare(field, mongoOperators[op], []*flow.Value{operand})
				}
			})
		default:
			q.where(field, "=", v)
		}
	})
}

func (q *query) mongoUpdate(update *flow.Value) (onlyInserts bool) {
	onlyInserts = true
	q.document(update, func(op string, fields *flow.Value) {
		onlyInserts = onlyInserts && op == "$setOnInsert"
		q.document(fields, func(field string, v *flow.Value) {
			if op == "$unset" {
				v = flow.NilValue
			}
			q.set(field, v, map[string]int{"$inc": +1, "$push": +1}[op])
		})
	})
	return onlyInserts
}

func (q *query) mongoOptions(options []*flow.Value) (upsert bool) {
	for _, option := range options {
		_, steps := q.Chain(option)
		for _, step := range steps {
			q.Limited = q.Limited || step.Name == "SetLimit"
			upsert = upsert || step.Name == "SetUpsert" && first(step.Args).When == cond.True
		}
	}
	return upsert
}

func (l *Library) mongoFinish(c *flow.Call) *flow.Value {
	name, args := c.Name(), c.Spread()
	q := l.newQuery(c.Machine, mongoVerbs[name], contextValue(c.Machine, c.Context(), mongoSessionKey), viaMongo, orm.BSON)
	q.from(collectionName(c))
	set := func(field string, v *flow.Value) { q.set(field, v, 0) }
	switch {
	case name == "InsertOne":
		q.document(args[0], set)
	case name == "InsertMany":
		q.document(first(q.flatten(args[:1])), set)
	case name == "UpdateByID":
		q.where("_id", "=", args[0])
	default:
		q.mongoFilter(args[0])
	}
	onlyInserts := false
	if strings.Contains(name, "Replace") {
		q.document(args[1], set)
		q.WholeRow = true
	} else if q.Verb == flow.Update {
		onlyInserts = q.mongoUpdate(args[1])
	}
	if q.mongoOptions(args[1:]) {
		q.upsert(onlyInserts)
	}
	q.Limited = q.Limited || strings.Contains(name, "One")
	if q.run(c); name == "CountDocuments" {
		return c.Return(q.err(), q.Count(&q.Event))
	}
	return c.Return(q.err(), q.result(c.ResultType(0), name == "Find"))
}

// upsert turns an update into the insert that it is when nothing matches.
func (q *query) upsert(onlyInserts bool) {
	q.Verb, q.Conflict, q.Merges = flow.Insert, flow.Overwrite, q.Sets
	if onlyInserts {
		q.Conflict, q.Merges = flow.Ignore, nil
	}
	for _, test := range q.Tests {
		if test.Op == "=" {
			q.set(test.Column, test.Value, 0)
		}
	}
	q.Tests = nil
}
