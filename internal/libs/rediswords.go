package libs

import (
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// redigo and rueidis spell a command out word by word: as arguments, or as the calls of a builder.

func init() {
	register(redigoRule, "github.com/gomodule/redigo", "github.com/garyburd/redigo")
	register(rueidisRule, "github.com/redis/rueidis", "github.com/valkey-io/valkey-go")
}

// redisWords carries out a command that is given as it goes over the wire. It returns nil for one that has no meaning here.
func (l *Library) redisWords(c *flow.Call, name string, args []*flow.Value) *redisReply {
	option := func(names Set) int {
		return slices.IndexFunc(args, func(v *flow.Value) bool { return names.Has(strings.ToUpper(textOf(v))) })
	}
	command, known := redisCommandNamed(name)
	switch name = strings.ToLower(name); {
	case name == "":
		c.Emit(&flow.Event{Verb: flow.Unresolved, Store: flow.Redis, Name: "the Redis command is known only at run time"})
		return nil
	case strings.HasPrefix(name, "eval"):
		anyScript(c)
		return nil
	case len(args) == 0:
		return nil
	case redisPushes.Has(name):
		return l.redisPush(c, name, args)
	case !known:
		return nil
	case name == "setex":
		args = []*flow.Value{args[0], nth(args, 2), nth(args, 1)}
	case name == "zadd" && option("NX") > 0:
		command, args = redisCommands["ZAddNX"], slices.Delete(slices.Clone(args), option("NX"), option("NX")+1)
	case name == "set":
		if command = redisCommands["SetArgs"]; option("NX") > 0 {
			command.conflict = flow.Ignore
		}
		lifetime := flow.NilValue
		if at := option("EX PX EXAT PXAT"); at > 0 {
			lifetime = nth(args, at+1)
		}
		args = []*flow.Value{args[0], nth(args, 1), lifetime}
	}
	return l.redisCall(c, command, args)
}

func redigoRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case callee.Recv == "Script" && Set("Do DoContext Send").Has(name):
		return acts(anyScript)
	case Set("Do DoContext Send").Has(name):
		return readsOrActs(l.redigoDo)
	case callee.Recv == "" && Set("String Bytes Int Int64 Uint64 Float64 Bool").Has(name):
		return computes(l.redigoConvert)
	}
	return nil
}

func (l *Library) redigoDo(c *flow.Call) *flow.Value {
	words := c.Spread()
	if c.Recv == nil {
		words = rest(words) // the connection
	}
	reply := l.redisWords(c, textOf(first(words)), rest(words))
	if reply == nil {
		return nil
	}
	e, held := reply.event, types.Typ[types.Int64]
	answer := c.Each(reply.value(held), func(v *flow.Value) *flow.Value { return flow.Box(held, v) })
	if e.Store != flow.Redis {
		return c.Return(reply.err, answer)
	}
	// A missing key is a nil reply, and no error.
	missing := c.Holds(hasFault(c, reply.err, notFound))
	return c.Return(l.failure(c.Machine, e, viaRedis, broken), c.Choose(c.Or(missing, e.Failed), flow.NilValue, answer))
}

// redigoConvert gives a reply a type, and makes ErrNil of one that is nil.
func (l *Library) redigoConvert(c *flow.Call) *flow.Value {
	reply, err, t := c.Arg(0), c.Arg(1), c.ResultType(0)
	missing := c.Choose(c.IsNil(reply), l.fault(c.Machine, &flow.Event{}, notFound, viaRedis), flow.NilValue)
	value := c.Each(reply, func(v *flow.Value) *flow.Value {
		switch {
		case v.Kind == flow.Nil:
			return flow.ZeroOf(t)
		case c.Name() == "Bool" && v.IsConstant():
			return flow.Truth(cond.Of(!v.IsZero()))
		}
		return v.Unboxed()
	})
	return c.Return(c.Choose(c.IsNil(err), missing, err), value)
}

func rueidisRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case name == "IsRedisNil" || name == "IsValkeyNil":
		return computes(isFault(notFound))
	case callee.Recv == "Lua" && name == "Exec":
		return acts(anyScript)
	case strings.HasSuffix(callee.Pkg, "/cmds") && callee.Recv != "":
		return computes(link)
	case strings.HasSuffix(callee.Recv, "Client") && Set("Do DoCache").Has(name):
		return readsOrActs(func(c *flow.Call) *flow.Value {
			name, args := rueidisWords(c, c.Arg(1))
			if reply := l.redisWords(c, name, args); reply != nil {
				return reply.wrapped(c)
			}
			return nil
		})
	}
	return lockLibraryRule(l, callee)
}

// rueidisWords returns the command that a builder made. Its options are the names of its calls.
func rueidisWords(c *flow.Call, built *flow.Value) (name string, args []*flow.Value) {
	_, steps := c.Chain(built)
	for _, step := range steps {
		switch word := strings.ToUpper(step.Name); {
		case step.Link.Callee != nil && step.Link.Callee.Recv == "Builder":
			name = step.Name
		case word == "NX" && step.Always:
			args = append(args, flow.String(word))
		case strings.HasPrefix(word, "EX") || strings.HasPrefix(word, "PX"):
			args = append(args, flow.String("EX"))
		}
		args = append(args, step.Args...)
	}
	return name, args
}
