package libs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

func init() {
	register(redisRule, "github.com/redis/go-redis", "github.com/go-redis/redis", "github.com/redis/rueidis/rueidiscompat", "github.com/valkey-io/valkey-go/valkeycompat")
	register(redisCacheRule, "github.com/go-redis/cache")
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
	switch {
	case callee.Name == "NewScript":
		return computes(link)
	case !strings.HasSuffix(result, "Cmd"):
		return nil
	case known:
		return command.rule(func(c *flow.Call) *flow.Value { return l.redisAccess(c, command).wrapped(c) })
	}
	return redisFlowRule(l, callee.Name)
}

func (l *Library) redisAccess(c *flow.Call, command redisCommand) *redisReply {
	args, last := c.Spread(), c.ArgType(len(c.Args)-1)
	switch c.Name() {
	case "HSet", "HMSet":
		return l.redisSetFields(c, first(args), hashFields(c, rest(args)))
	case "SetArgs":
		if strings.EqualFold(textOf(c.Member(args[2], last, "Mode")), "nx") {
			command.conflict = flow.Ignore
		}
	case "ZAdd", "ZAddNX":
		part := func(name string) *flow.Value {
			return cmp.Or(c.Member(nth(args, 1), flow.Elem(last), name), flow.NilValue)
		}
		args = []*flow.Value{first(args), part("Score"), part("Member")}
	}
	return l.redisCall(c, command, args)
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
func (l *Library) redisSetFields(c *flow.Call, key *flow.Value, fields []flow.Entry) *redisReply {
	command, pattern := redisCommands["HSet"], keyPattern(c.Content(key))
	readWhole := slices.ContainsFunc(c.Events(), func(e *flow.Event) bool {
		return e.Store == flow.Redis && e.Verb == flow.Read && e.Table == pattern
	})
	if !readWhole && len(fields) > 0 {
		var reply *redisReply
		for _, field := range fields {
			reply = l.redisRun(c, command, fieldKey(c, key, field.Key), []*flow.Value{field.Value})
		}
		return reply
	}
	reply := l.redisRun(c, command, key, []*flow.Value{c.NewList(rest(c.Spread())...)})
	whole := reply.event
	for _, field := range fields {
		if name := textOf(field.Key); name != "" {
			whole.Sets = append(whole.Sets, flow.Assignment{Column: name, Value: c.Content(field.Value).Unboxed()})
		}
	}
	return reply
}

// redisCacheRule covers go-redis/cache, which encodes values on their way to Redis.
func redisCacheRule(l *Library, callee *callgraph.Callee) *Rule {
	run := func(c *flow.Call, command string, key *flow.Value, operands ...*flow.Value) *redisReply {
		return l.redisRun(c, redisCommands[command], key, operands)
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
