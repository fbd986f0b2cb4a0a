package libs

import (
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
)

// Redis's lists, streams, channels and scripts.

// redisFlowRule returns the rule for a command that is about no one key's value, or nil. Its meaning returns a reply.
func redisFlowRule(l *Library, command string) *Rule {
	switch command = strings.ToLower(command); {
	case Set("eval run").Has(command):
		return acts(l.redisScript)
	case redisPushes.Has(command):
		return acts(func(c *flow.Call) *flow.Value { return l.redisPush(c, command, c.Spread()).wrapped(c) })
	case Set("blpop brpop lpop rpop brpoplpush blmove xreadgroup").Has(command):
		return reads(redisPop)
	}
	return nil
}

const redisPushes Set = "lpush rpush xadd publish"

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
		return l.redisRun(c, redisCommands["SetNX"], keys[0].Value, nil).wrapped(c)
	case strings.Contains(script, "call('del'") && !strings.Contains(script, "incr"):
		return l.redisRun(c, redisCommands["Del"], keys[0].Value, nil).wrapped(c)
	}
	changes := script == "" || strings.Contains(script, "incrby") || strings.Contains(script, "push") || strings.Contains(script, "decrby")
	c.Emit(&flow.Event{Verb: flow.Unresolved, Store: flow.Redis, Name: unreadScript, Harmless: !changes})
	return nil
}

const unreadScript = "a Lua script is not read"

// anyScript is a call of a script whose text is not looked at.
func anyScript(c *flow.Call) *flow.Value {
	c.Emit(&flow.Event{Verb: flow.Unresolved, Store: flow.Redis, Name: unreadScript})
	return nil
}

// redisPush sends a message, or hands back the one that was popped from the same list.
func (l *Library) redisPush(c *flow.Call, command string, args []*flow.Value) *redisReply {
	e := &flow.Event{Verb: flow.Send, Channel: flow.Message, Name: "Redis " + strings.ToUpper(command), Payload: c.Content(c.NewList(args[min(1, len(args)-1):]...))}
	for _, earlier := range c.Events() {
		if earlier.Verb == flow.Receive && earlier.Key != nil && isAmong(first(args), earlier.Key) && e.Payload.Has(flow.FromRequest) {
			e.Verb = flow.Requeue
		}
	}
	c.Attempt(e)
	return &redisReply{event: e, err: l.failure(c.Machine, e, viaNetwork, broken), value: func(t types.Type) *flow.Value { return c.Unknown(t, flow.FromResponse) }}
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
