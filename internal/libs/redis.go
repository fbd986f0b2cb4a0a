package libs

import (
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

func init() { register(redisRule, "github.com/redis/go-redis", "github.com/go-redis/redis") }

type redisCommand struct {
	verb     flow.Verb
	conflict flow.Conflict
	keyParts int // a hash's field and a set's member are part of the key
	sign     int
	missErr  bool // a miss is redis.Nil
}

var redisCommands = map[string]redisCommand{
	"Get": {verb: flow.Read, keyParts: 1, missErr: true}, "GetEx": {verb: flow.Read, keyParts: 1, missErr: true},
	"HGet": {verb: flow.Read, keyParts: 2, missErr: true}, "HGetAll": {verb: flow.Read, keyParts: 1},
	"Exists": {verb: flow.Read, keyParts: 1}, "HExists": {verb: flow.Read, keyParts: 2}, "SIsMember": {verb: flow.Read, keyParts: 2},
	"Set": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 1}, "SetEx": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 1},
	"SetEX": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 1}, "HSet": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 2},
	"SetArgs": {verb: flow.Insert, conflict: flow.Overwrite, keyParts: 1, missErr: true},
	"SetNX":   {verb: flow.Insert, conflict: flow.Ignore, keyParts: 1}, "HSetNX": {verb: flow.Insert, conflict: flow.Ignore, keyParts: 2},
	"SAdd": {verb: flow.Insert, conflict: flow.Ignore, keyParts: 2},
	"Del":  {verb: flow.Delete, keyParts: 1}, "Unlink": {verb: flow.Delete, keyParts: 1}, "GetDel": {verb: flow.Delete, keyParts: 1, missErr: true},
	"HDel": {verb: flow.Delete, keyParts: 2}, "SRem": {verb: flow.Delete, keyParts: 2},
	"IncrBy": {verb: flow.Update, keyParts: 1, sign: +1}, "IncrByFloat": {verb: flow.Update, keyParts: 1, sign: +1},
	"DecrBy":  {verb: flow.Update, keyParts: 1, sign: -1},
	"HIncrBy": {verb: flow.Update, keyParts: 2, sign: +1}, "HIncrByFloat": {verb: flow.Update, keyParts: 2, sign: +1},
}

func redisRule(l *Library, callee *callgraph.Callee) *Rule {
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
	if command.keyParts == 2 && !isMap(nth(args, 1)) {
		key = c.Join(key, flow.String("/"), c.Content(nth(args, 1)))
	}
	if c.Name() == "SetArgs" && strings.EqualFold(textOf(c.Member(args[2], c.ArgType(len(c.Args)-1), "Mode")), "nx") {
		command.conflict = flow.Ignore
	}
	return l.redisRun(c, command, key, args[min(command.keyParts, len(args)):])
}

func (l *Library) redisRun(c *flow.Call, command redisCommand, key *flow.Value, rest []*flow.Value) *flow.Value {
	key = c.Content(key)
	e := &flow.Event{Verb: command.verb, Store: flow.Redis, Table: flow.Template(key, "*"), Conflict: command.conflict}
	e.SetKey(key)
	if len(rest) > 0 && command.verb != flow.Read && command.verb != flow.Delete {
		e.Payload = c.Content(rest[0]).Unboxed()
		e.Sets = append(e.Sets, flow.Assignment{Column: flow.ValueColumn, Value: e.Payload, Sign: command.sign})
	}
	if lifetime := nth(rest, 1); command.verb == flow.Insert && !lifetime.IsZero() {
		e.Lifetime = lifetime
	}
	c.Access(e)
	onMiss := broken
	if command.missErr && command.conflict != flow.Overwrite {
		onMiss = notFound
	}
	return c.Wrap(&redisReply{err: l.failure(c.Machine, e, viaRedis, onMiss), value: func(t types.Type) *flow.Value {
		switch {
		case t != nil && types.Identical(t, types.Typ[types.Bool]) && !command.missErr:
			return flow.Truth(c.Hit(e))
		case command.verb == flow.Update:
			return c.Stored(e, t)
		case command.missErr || isMapType(t):
			return c.Choose(c.Hit(e), c.Stored(e, t), zeroOrNil(t))
		case t != nil && types.IsInterface(t):
			return flow.Box(types.Typ[types.Int64], c.Affected(e))
		}
		return c.Affected(e)
	}}, c.ResultType(0))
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

// redisScript knows the scripts that take and release a lock. Any other is atomic, but what it does is not known.
func (l *Library) redisScript(c *flow.Call) *flow.Value {
	args := c.Spread()
	source := first(args)
	if c.Callee.Recv == "Script" {
		source = nth(c.Narrow(c.Recv).Args, 1)
	}
	keys := c.Elements(nth(args, 1))
	script := strings.NewReplacer(`"`, "'", " ", "").Replace(strings.ToLower(flow.Template(source, "")))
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
