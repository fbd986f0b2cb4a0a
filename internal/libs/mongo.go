package libs

import (
	"cmp"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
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
	case Set("StartTransaction CommitTransaction AbortTransaction").Has(callee.Name):
		return supports(l.mongoSessionTransaction)
	case Set("WithSession UseSession UseSessionWithOptions").Has(callee.Name):
		return supports(func(c *flow.Call) *flow.Value {
			work, sig := Callback(c)
			return c.Apply(work, sig, inMongoSession(c))
		})
	case callee.Name == "NewSessionContext":
		return computes(inMongoSession)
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
	results := c.Apply(work, sig, WithValue(c.Context(), mongoSessionKey, t.value))
	return c.Return(l.end(c.Machine, t, c.ErrorOf(results, sig)), c.Nth(results, 0, nil))
}

// inMongoSession returns the call's context with a session in it. One handle stands for all sessions.
func inMongoSession(c *flow.Call) *flow.Value {
	return WithValue(c.Context(), mongoSessionKey, mongoSessionKey)
}

func (l *Library) mongoSessionTransaction(c *flow.Call) *flow.Value {
	switch c.Name() {
	case "StartTransaction":
		l.beginOn(c, mongoSessionKey).tx.Isolation = flow.RepeatableRead
		return l.startError(c)
	case "CommitTransaction":
		return l.commit(c.Machine, l.transactionOf(c.Machine, mongoSessionKey, false))
	}
	rollback(c.Machine, l.transactionOf(c.Machine, mongoSessionKey, false))
	return flow.NilValue
}

// collectionName finds the name that the receiver was opened with, here or wherever its field is set.
func (l *Library) collectionName(c *flow.Call) string {
	recv, opened := c.Narrow(c.Recv).Unboxed(), ""
	if recv.Kind == flow.Link && recv.Name == "Collection" {
		if opened = flow.Template(nth(recv.Args, 1), "*"); opened != "*" {
			return opened
		}
	}
	maker, listed, held := c.MakerOf(recv), "", recv.HolderName()
	if site, ok := c.Here().Site.(ssa.CallInstruction); ok && len(site.Common().Args) > 0 {
		operand := site.Common().Args[0]
		if maker == nil {
			maker = callgraph.OnlyCall(c.Graph.SourcesOf(operand))
		}
		if field := callgraph.Holder(operand); field != nil {
			listed, held = l.listedFields()[field], field.Pkg().Name()+"/"+field.Name()
		}
	}
	return cmp.Or(constantText(maker), listed, held, opened)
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
		case field == "$or":
			q.anyOf(q.branches(q.flatten([]*flow.Value{v}), q.mongoFilter))
		case strings.HasPrefix(field, "$") || field == "":
			q.Partial = true
		case isMap(v) || typeNameOf(v) == "D":
			q.document(v, func(op string, operand *flow.Value) {
				switch {
				case op == "$exists" && operand.IsZero():
					q.where(field, "null", nil)
				case op == "$exists":
					q.where(field, "notnull", nil)
				default:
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
			switch op {
			case "$unset":
				v = flow.NilValue
			case "$currentDate":
				v = q.Fresh(flow.FromClock, nil)
			}
			q.set(field, v, signs[op])
		})
	})
	return onlyInserts
}

// mongoOption returns what the options' setter of this name was given, or nil.
func (q *query) mongoOption(options []*flow.Value, setter string) *flow.Value {
	var given *flow.Value
	for _, option := range options {
		q.steps(option, func(name string, args []*flow.Value) {
			if name == setter {
				given = first(args)
			}
		})
	}
	return given
}

func isSet(option *flow.Value) bool { return option != nil && !option.IsZero() }

// mongoCount returns a field of a write's result. To ask for one can make the write a claim.
func (q *query) mongoCount(name string) *flow.Value {
	if q.Verb == flow.Insert && Set("UpsertedCount UpsertedID MatchedCount").Has(name) {
		q.Conflict = flow.Ignore
	}
	switch {
	case name == "UpsertedID":
		return q.Choose(q.Hit(&q.Event), q.ColumnOf(&q.Event, "_id", nil), flow.NilValue)
	case name == "InsertedID":
		return q.ColumnOf(&q.Event, "_id", nil)
	case name == "MatchedCount" && q.Verb == flow.Insert:
		return q.Choose(q.Missed, flow.Int(1), flow.Int(0))
	case name == "ModifiedCount" && q.Verb == flow.Update && len(q.Sets) == 1 && q.Sets[0].Sign == 0 && q.Sets[0].Value.IsConstant():
		// A document that holds the value already is not modified.
		q.where(q.Sets[0].Column, "<>", q.Sets[0].Value)
	case !strings.HasSuffix(name, "Count"):
		return nil
	}
	return q.affected()
}

// replaced is the result of an upsert that returns the document as it was: there is none for the one who inserts it.
type replaced struct {
	flow.Outcome
	*query
}

func (r *replaced) Method(c *flow.Call) *flow.Value {
	fault := func(kind faultKind) *flow.Value { return r.library.fault(r.Machine, &r.Event, kind, viaMongo) }
	return c.Return(r.Choose(r.Failed, fault(broken), r.Choose(r.Missed, flow.NilValue, fault(notFound))))
}

func (l *Library) mongoFinish(c *flow.Call) *flow.Value {
	name, args := c.Name(), c.Spread()
	q := l.newQuery(c.Machine, mongoVerbs[name], contextValue(c.Machine, c.Context(), mongoSessionKey), viaMongo, orm.BSON)
	q.from(l.collectionName(c))
	set := func(field string, v *flow.Value) { q.set(field, v, 0) }
	switch name {
	case "InsertOne":
		q.document(args[0], set)
	case "InsertMany":
		q.document(first(q.flatten(args[:1])), set)
	case "UpdateByID":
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
	q.Limited = strings.Contains(name, "One") || q.mongoOption(args[1:], "SetLimit") != nil
	if isSet(q.mongoOption(args[1:], "SetUpsert")) {
		q.upsert(onlyInserts)
		if strings.HasPrefix(name, "FindOneAnd") && !isSet(q.mongoOption(args[1:], "SetReturnDocument")) {
			q.Conflict = flow.Ignore
			return c.Wrap(&replaced{query: q.run(c)}, c.ResultType(0))
		}
	}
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
	q.Tests, q.either = nil, nil
}
