package libs

import (
	"go/types"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

func init() {
	register(redisRule, "github.com/redis/go-redis", "github.com/go-redis/redis")
	register(redisCacheRule, "github.com/go-redis/cache")
}

type redisCommand struct {
	verb     flow.Verb
	conflict flow.Conflict
	keyParts int // a hash's field and a set's member are part of the key
	sign     int
	missErr  bool // a miss is redis.Nil
	counts   bool // it answers 1 to the first caller, and more to the others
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
}

func redisRule(l *Library, callee *callgraph.Callee) *Rule {
	if rule := watchRule(l, callee); rule != nil {
		return rule
	}
	results := callee.Obj.Signature().Results()
	if results.Len() != 1 {
		return nil
	}
	_, result := callgraph.TypeName(results.At(0).Type())
	command, known := redisCommands[callee.Name]
	switch name := callee.Name; {
	case name == "NewScript":
		return computes(link)
	case !strings.HasSuffix(result, "Cmd"):
		return nil
	case known && command.verb == flow.Read:
		return reads(l.redisAccess)
	case known:
		return acts(l.redisAccess)
	case Set("Eval Run").Has(name):
		return acts(l.redisScript)
	case Set("LPush RPush XAdd Publish").Has(name):
		return acts(l.redisPush)
	case Set("BLPop BRPop LPop RPop BRPopLPush BLMove XReadGroup").Has(name):
		return reads(redisPop)
	}
	return nil
}

// redisReply is a command's result.
type redisReply struct {
	flow.Inert
	err   *flow.Value
	value func(types.Type) *flow.Value
}

func (r *redisReply) Method(c *flow.Call) *flow.Value {
	switch t := c.ResultType(0); {
	case c.Name() == "Scan":
		c.Store(c.Arg(0), r.value(pointee(c.Arg(0))))
		return r.err
	case t == nil || c.Name() == "String":
		return nil
	case flow.IsError(t):
		return r.err
	default:
		return c.Return(r.err, r.value(t))
	}
}

func (l *Library) redisAccess(c *flow.Call) *flow.Value {
	command, args := redisCommands[c.Name()], c.Spread()
	key := first(args)
	if c.Name() == "HSet" || c.Name() == "HMSet" {
		return l.redisSetFields(c, key, hashFields(c, rest(args)))
	}
	if command.keyParts == 2 {
		key = fieldKey(c, key, nth(args, 1))
	}
	if c.Name() == "SetArgs" && strings.EqualFold(textOf(c.Member(args[2], c.ArgType(len(c.Args)-1), "Mode")), "nx") {
		command.conflict = flow.Ignore
	}
	return l.redisRun(c, command, key, args[min(command.keyParts, len(args)):])
}

func fieldKey(c *flow.Call, key, field *flow.Value) *flow.Value {
	return c.Join(key, flow.String("/"), c.Content(field))
}

// hashFields returns what HSET is given, as a map or in pairs.
func hashFields(c *flow.Call, args []*flow.Value) []flow.Entry {
	if isMap(first(args)) {
		return c.Entries(args[0])
	}
	var fields []flow.Entry
	for pair := range slices.Chunk(args, 2) {
		if len(pair) == 2 {
			fields = append(fields, flow.Entry{Key: pair[0], Value: pair[1]})
		}
	}
	return fields
}

// redisSetFields writes each field of a hash, and the hash as a whole if it was read as one.
func (l *Library) redisSetFields(c *flow.Call, key *flow.Value, fields []flow.Entry) *flow.Value {
	command, pattern := redisCommands["HSet"], flow.Template(c.Content(key), "*")
	readWhole := slices.ContainsFunc(c.Events(), func(e *flow.Event) bool {
		return e.Store == flow.Redis && e.Verb == flow.Read && e.Table == pattern
	})
	if !readWhole && len(fields) > 0 {
		var reply *flow.Value
		for _, field := range fields {
			reply = l.redisRun(c, command, fieldKey(c, key, field.Key), []*flow.Value{field.Value})
		}
		return reply
	}
	reply := l.redisRun(c, command, key, []*flow.Value{c.NewList(rest(c.Spread())...)})
	whole := c.Events()[len(c.Events())-1]
	for _, field := range fields {
		if name := textOf(field.Key); name != "" {
			whole.Sets = append(whole.Sets, flow.Assignment{Column: name, Value: c.Content(field.Value).Unboxed()})
		}
	}
	return reply
}

// redisRun carries out a command. Its operands are the value, and then the lifetime.
func (l *Library) redisRun(c *flow.Call, command redisCommand, key *flow.Value, operands []*flow.Value) *flow.Value {
	e := command.event(c, key, operands)
	c.Access(e)
	return c.Wrap(&redisReply{err: l.redisError(c, command, e), value: func(t types.Type) *flow.Value { return command.answer(c.Machine, e, t) }}, c.ResultType(0))
}

func (command redisCommand) event(c *flow.Call, key *flow.Value, operands []*flow.Value) *flow.Event {
	key = c.Content(key)
	e := &flow.Event{Verb: command.verb, Store: flow.Redis, Table: flow.Template(key, "*"), Conflict: command.conflict}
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

var luaSpelling = strings.NewReplacer(`"`, "'", " ", "")

// redisScript knows the scripts that take and release a lock. Any other is atomic, but what it does is not known.
func (l *Library) redisScript(c *flow.Call) *flow.Value {
	args := c.Spread()
	source := first(args)
	if c.Callee.Recv == "Script" {
		source = nth(c.Narrow(c.Recv).Args, 1)
	}
	keys := c.Elements(nth(args, 1))
	script := luaSpelling.Replace(strings.ToLower(flow.Template(source, "")))
	switch {
	case len(keys) == 0:
	case strings.Contains(script, "'nx'") || strings.Contains(script, "'setnx'"):
		return l.redisRun(c, redisCommands["SetNX"], keys[0].Value, nil)
	case strings.Contains(script, "call('del'") && !strings.Contains(script, "incr"):
		return l.redisRun(c, redisCommands["Del"], keys[0].Value, nil)
	}
	changes := script == "" || strings.Contains(script, "incrby") || strings.Contains(script, "push") || strings.Contains(script, "decrby")
	c.Emit(&flow.Event{Verb: flow.Unresolved, Store: flow.Redis, Name: "a Lua script is not read", Harmless: !changes})
	return nil
}

// redisPush sends a message, or hands back the one that was popped from the same list.
func (l *Library) redisPush(c *flow.Call) *flow.Value {
	args := c.Spread()
	e := &flow.Event{Verb: flow.Send, Channel: flow.Message, Name: "Redis " + strings.ToUpper(c.Name()), Payload: c.Content(c.NewList(args[min(1, len(args)-1):]...))}
	for _, earlier := range c.Events() {
		if earlier.Verb == flow.Receive && earlier.Key != nil && isAmong(first(args), earlier.Key) && e.Payload.Has(flow.FromRequest) {
			e.Verb = flow.Requeue
		}
	}
	c.Attempt(e)
	return c.Wrap(&redisReply{err: l.failure(c.Machine, e, viaNetwork, broken), value: func(t types.Type) *flow.Value { return c.Unknown(t, flow.FromResponse) }}, c.ResultType(0))
}

func redisPop(c *flow.Call) *flow.Value {
	message := c.Deliver(nil, true)
	events := c.Events()
	events[len(events)-1].Key = c.Content(c.NewList(c.Spread()...))
	err := c.Choose(c.MayFail(), c.Unknown(types.Universe.Lookup("error").Type(), 0), flow.NilValue)
	return c.Wrap(&redisReply{err: err, value: func(types.Type) *flow.Value { return message }}, c.ResultType(0))
}

func isAmong(v *flow.Value, elements *flow.Value) bool {
	return slices.ContainsFunc(elements.Args, func(e *flow.Value) bool { return e.ID == v.ID })
}

// redisCacheRule covers go-redis/cache, which encodes values on their way to Redis.
func redisCacheRule(l *Library, callee *callgraph.Callee) *Rule {
	run := func(c *flow.Call, command string, key *flow.Value, operands ...*flow.Value) *redisReply {
		return l.redisRun(c, redisCommands[command], key, operands).Object.(*redisReply)
	}
	switch callee.Local() {
	case "Cache.Get", "Cache.GetSkippingLocalCache":
		return reads(func(c *flow.Call) *flow.Value {
			reply := run(c, "Get", c.Arg(1))
			if t := pointee(c.Arg(2)); t != nil {
				c.Store(c.Arg(2), reply.value(t))
			}
			return reply.err
		})
	case "Cache.Exists":
		return reads(func(c *flow.Call) *flow.Value { return run(c, "Exists", c.Arg(1)).value(c.ResultType(0)) })
	case "Cache.Delete":
		return acts(func(c *flow.Call) *flow.Value { return run(c, "Del", c.Arg(1)).err })
	case "Cache.Set":
		// Even with SetNX, it does not tell the loser. An item with no TTL is kept for an hour.
		return acts(func(c *flow.Call) *flow.Value {
			item := func(field string) *flow.Value { return c.Member(c.Arg(0), c.ArgType(0), field) }
			return run(c, "Set", item("Key"), item("Value"), flow.Int(int(time.Hour/time.Second))).err
		})
	}
	return nil
}
