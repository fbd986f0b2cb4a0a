package libs

import (
	"go/types"
	"math"
	"reflect"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// What Redis's commands on keys mean, whichever client sends them.

type redisCommand struct {
	verb     flow.Verb
	conflict flow.Conflict
	keyParts int // a hash's field and a set's member are part of the key
	sign     int
	missErr  bool // a miss is redis.Nil
	counts   bool // it answers 1 to the first caller, and more to the others
	scored   bool // a score comes before the member
	swaps    bool // it answers redis.Nil to the first caller, and the old value to the others
}

var redisCommands = map[string]redisCommand{
	"Get": {verb: flow.Read, keyParts: 1, missErr: true}, "GetEx": {verb: flow.Read, keyParts: 1, missErr: true},
	"HGet": {verb: flow.Read, keyParts: 2, missErr: true}, "HGetAll": {verb: flow.Read, keyParts: 1},
	"Exists": {verb: flow.Read, keyParts: 1}, "HExists": {verb: flow.Read, keyParts: 2}, "SIsMember": {verb: flow.Read, keyParts: 2},
	"Set": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 1}, "SetEx": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 1},
	"SetEX": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 1}, "HSet": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 2},
	"SetArgs": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 1, missErr: true},
	"SetNX":   {verb: flow.Insert, conflict: flow.Ignore, keyParts: 1}, "HSetNX": {verb: flow.Insert, conflict: flow.Ignore, keyParts: 2},
	"Incr":   {verb: flow.Insert, conflict: flow.Ignore, keyParts: 1, counts: true},
	"GetSet": {verb: flow.Insert, conflict: flow.Ignore, keyParts: 1, swaps: true},
	"HMSet":  {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 2},
	"SAdd":   {verb: flow.Insert, conflict: flow.Ignore, keyParts: 2},
	"Del":    {verb: flow.Delete, keyParts: 1}, "Unlink": {verb: flow.Delete, keyParts: 1}, "GetDel": {verb: flow.Delete, keyParts: 1, missErr: true},
	"HDel": {verb: flow.Delete, keyParts: 2}, "SRem": {verb: flow.Delete, keyParts: 2},
	"IncrBy": {verb: flow.Update, keyParts: 1, sign: +1}, "IncrByFloat": {verb: flow.Update, keyParts: 1, sign: +1},
	"Decr":    {verb: flow.Update, keyParts: 1, sign: -1},
	"DecrBy":  {verb: flow.Update, keyParts: 1, sign: -1},
	"HIncrBy": {verb: flow.Update, keyParts: 2, sign: +1}, "HIncrByFloat": {verb: flow.Update, keyParts: 2, sign: +1},
	"ZScore": {verb: flow.Read, keyParts: 2, missErr: true}, "ZRem": {verb: flow.Delete, keyParts: 2},
	"ZAdd": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 2, scored: true}, "ZAddNX": {verb: flow.Insert, conflict: flow.Ignore, keyParts: 2, scored: true},
}

// redisCommandNamed finds a command in any letter case.
func redisCommandNamed(name string) (redisCommand, bool) {
	for spelled, command := range redisCommands {
		if strings.EqualFold(spelled, name) {
			return command, true
		}
	}
	return redisCommand{}, false
}

func (command redisCommand) rule(meaning flow.Meaning) *Rule {
	if command.verb == flow.Read {
		return reads(meaning)
	}
	return acts(meaning)
}

// redisReply is a command's result.
type redisReply struct {
	flow.Outcome
	event *flow.Event
	err   *flow.Value
	value func(types.Type) *flow.Value
}

// wrapped returns the reply as the call's one result.
func (r *redisReply) wrapped(c *flow.Call) *flow.Value { return c.Wrap(r, c.ResultType(0)) }

// results returns what the reply holds as the call's results.
func (r *redisReply) results(c *flow.Call) *flow.Value {
	if t := c.ResultType(0); !flow.IsError(t) {
		return c.Return(r.err, r.value(t))
	}
	return r.err
}

func (r *redisReply) Method(c *flow.Call) *flow.Value {
	switch t := c.ResultType(0); {
	case c.Name() == "Scan":
		c.Store(c.Arg(0), r.value(pointee(c.Arg(0))))
		return r.err
	case t == nil || c.Name() == "String":
		return nil
	default:
		return r.results(c)
	}
}

// redisCall carries out a command whose arguments are in Redis's own order, but for a lifetime, which comes last.
func (l *Library) redisCall(c *flow.Call, command redisCommand, args []*flow.Value) *redisReply {
	key := first(args)
	switch {
	case command.scored:
		return l.redisRun(c, command, fieldKey(c, key, nth(args, 2)), []*flow.Value{nth(args, 1)})
	case command.keyParts == 2:
		key = fieldKey(c, key, nth(args, 1))
	}
	return l.redisRun(c, command, key, args[min(command.keyParts, len(args)):])
}

// keyPattern returns a key's text with a star for what varies. A prefix that only some paths add is left out.
func keyPattern(key *flow.Value) string {
	if key = key.Unboxed(); key.Kind != flow.Choice || key.Args[0].Kind == flow.Choice || key.Args[1].Kind == flow.Choice {
		return flow.Template(key, "*")
	}
	short, long := flow.Template(key.Args[0], "*"), flow.Template(key.Args[1], "*")
	if len(short) > len(long) {
		short, long = long, short
	}
	if strings.Trim(short, "*") == "" || !strings.HasSuffix(long, short) {
		return "*"
	}
	return short
}

func fieldKey(c *flow.Call, key, field *flow.Value) *flow.Value {
	return c.Join(key, flow.String("/"), c.Content(field))
}

// redisRun carries out a command. Its operands are the value, and then the lifetime.
func (l *Library) redisRun(c *flow.Call, command redisCommand, key *flow.Value, operands []*flow.Value) *redisReply {
	e := command.event(c, key, operands)
	c.Access(e)
	return &redisReply{event: e, err: l.redisError(c, command, e), value: func(t types.Type) *flow.Value { return command.answer(c.Machine, e, t) }}
}

func (command redisCommand) event(c *flow.Call, key *flow.Value, operands []*flow.Value) *flow.Event {
	key = c.Content(key)
	e := &flow.Event{Verb: command.verb, Store: flow.Redis, Table: keyPattern(key), Conflict: command.conflict}
	e.SetKey(key)
	e.Tx = watchedBy(c, e)
	if command.verb == flow.Insert || command.verb == flow.Update {
		e.Payload = flow.Int(1)
		if len(operands) > 0 {
			e.Payload = c.Content(operands[0]).Unboxed()
		}
		e.Sets = append(e.Sets, flow.Assignment{Column: flow.ValueColumn, Value: e.Payload, Sign: command.sign})
	}
	if lifetime := nth(operands, 1); command.verb == flow.Insert && !lifetime.IsZero() {
		e.Lifetime = lifetime
	}
	return e
}

func (l *Library) redisError(c *flow.Call, command redisCommand, e *flow.Event) *flow.Value {
	switch {
	case command.swaps:
		return c.Choose(c.Hit(e), l.fault(c.Machine, e, notFound, viaRedis), l.failure(c.Machine, e, viaRedis, broken))
	case command.missErr && command.conflict != flow.Overwrite:
		return l.failure(c.Machine, e, viaRedis, notFound)
	}
	return l.failure(c.Machine, e, viaRedis, broken)
}

// answer returns the reply to e as a value of type t.
func (command redisCommand) answer(m *flow.Machine, e *flow.Event, t types.Type) *flow.Value {
	switch {
	case command.counts:
		// These two stand for the later counts, so that a test against any limit can go either way.
		return m.Choose(e.Missed, m.Either(serial(2), serial(math.MaxInt32)), m.Choose(e.Failed, serial(0), serial(1)))
	case command.swaps:
		return m.Choose(e.Missed, m.Stored(e, t), zeroOrNil(t))
	case command.missErr && command.verb == flow.Insert:
		return m.Choose(m.Hit(e), setAnswer(t), zeroOrNil(t))
	case command.missErr:
		return m.Choose(m.Hit(e), m.Stored(e, t), zeroOrNil(t))
	case command.verb == flow.Update || t == nil:
		return m.Stored(e, t)
	case types.Identical(t, types.Typ[types.Bool]):
		return flow.Truth(m.Hit(e))
	case isMapType(t):
		return m.Choose(m.Hit(e), m.NewRow(e, &layout{byPosition: []output{}}), flow.NilValue)
	case isRecord(t):
		return m.Choose(m.Hit(e), m.NewRow(e, hashLayout{callgraph.StructOf(t)}), flow.ZeroOf(t))
	case types.IsInterface(t):
		return flow.Box(types.Typ[types.Int64], m.Affected(e))
	}
	return m.Affected(e)
}

// setAnswer returns SET's OK as a value of type t.
func setAnswer(t types.Type) *flow.Value {
	if t != nil && types.Identical(t, types.Typ[types.Bool]) {
		return flow.Truth(cond.True)
	}
	return flow.String("OK")
}

// serial returns n as a number that the store made up, which is another for each request.
func serial(n int) *flow.Value {
	v := flow.Int(n)
	v.Origin = flow.FromSerial
	return v
}

// hashLayout reads a hash's fields from a struct's redis tags.
type hashLayout struct{ fields *types.Struct }

func (l hashLayout) Column(path []int) (string, bool) {
	name, _, _ := strings.Cut(reflect.StructTag(l.fields.Tag(path[0])).Get("redis"), ",")
	return name, false
}

func isMapType(t types.Type) bool {
	_, is := t.Underlying().(*types.Map)
	return is
}

func zeroOrNil(t types.Type) *flow.Value {
	if t == nil {
		return flow.NilValue
	}
	return flow.ZeroOf(t)
}
