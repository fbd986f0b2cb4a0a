package libs

import (
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// go-zero's stores, and the helpers with which goctl's models spell their columns.

const goZero = "github.com/zeromicro/go-zero/core"

func init() {
	register(goZeroSQLRule, goZero+"/stores/sqlx", goZero+"/stores/sqlc")
	register(goZeroRedisRule, goZero+"/stores/redis", goZero+"/stores/kv")
	register(goZeroColumnsRule, goZero+"/stores/builder", goZero+"/stringx")
}

// goZeroStatements gives each way to run SQL the name that sqlx has for it.
var goZeroStatements = map[string]string{"Exec": "Exec", "QueryRow": "Get", "QueryRows": "Select"}

var goZeroVariants = strings.NewReplacer("Ctx", "", "NoCache", "", "Partial", "")

func goZeroSQLRule(l *Library, callee *callgraph.Callee) *Rule {
	name := goZeroVariants.Replace(callee.Name)
	cached := callee.Recv == "CachedConn" && !strings.Contains(callee.Name, "NoCache")
	switch {
	case name == "Transact":
		return supports(l.inTransaction)
	case Set("WithSession NewSqlConnFromSession NewSessionFromTx").Has(name):
		return computes(func(c *flow.Call) *flow.Value { return c.Arg(0) })
	case name == "Prepare":
		return computes(prepare)
	case cached && Set("Exec QueryRow QueryRowIndex").Has(name):
		return reads(pastCache)
	case !cached && goZeroStatements[name] != "":
		return l.statementRule(goZeroStatements[name])
	}
	return nil
}

// pastCache runs the callback that goes to the database. What the cache would answer is never newer.
func pastCache(c *flow.Call) *flow.Value {
	for i, work := range c.Args {
		sig, ok := c.ArgType(i).Underlying().(*types.Signature)
		if !ok || !endsInError(sig) {
			continue
		}
		results := c.Apply(work, sig, append(contextArgs(c, sig), c.Recv, first(c.Spread()))[:sig.Params().Len()]...)
		return c.Return(c.ErrorOf(results, sig), c.Nth(results, 0, nil))
	}
	return nil
}

func goZeroRedisRule(l *Library, callee *callgraph.Callee) *Rule {
	name := strings.TrimSuffix(callee.Name, "Ctx")
	switch {
	case callee.Recv == "RedisLock" && name == "Acquire":
		// A lock that is taken is no error.
		return reads(func(c *flow.Call) *flow.Value { return c.Return(l.startError(c), c.Nth(l.takeLock(c, false), 0, nil)) })
	case callee.Recv == "RedisLock" && name == "Release":
		return reads(releaseLock)
	case callee.Recv != "Redis" && callee.Recv != "Store":
		return nil
	case name == "SetnxEx":
		name = "SetNX"
	}
	command, known := redisCommandNamed(name)
	if !known {
		return unwrappingReply(redisFlowRule(l, name))
	}
	return command.rule(func(c *flow.Call) *flow.Value {
		reply := l.redisCall(c, command, c.Spread())
		if Set("Get GetSet").Has(name) {
			// A key that is missing is no error.
			reply.err = l.failure(c.Machine, reply.event, viaRedis, broken)
		}
		return reply.results(c)
	})
}

// unwrappingReply adapts a rule to a client that returns a value and an error, and not a reply that holds them.
func unwrappingReply(rule *Rule) *Rule {
	if rule == nil {
		return nil
	}
	return &Rule{Reach: rule.Reach, Meaning: func(c *flow.Call) *flow.Value {
		if v := rule.Meaning(c); v != nil {
			return v.Object.(*redisReply).results(c)
		}
		return nil
	}}
}

func goZeroColumnsRule(_ *Library, callee *callgraph.Callee) *Rule {
	switch callee.Local() {
	case "RawFieldNames":
		return computes(taggedColumns)
	case "Remove":
		return computes(func(c *flow.Call) *flow.Value {
			all, known := constantTexts(c, c.Arg(0))
			unwanted, allKnown := constantTexts(c, c.Arg(1))
			if !known || !allKnown {
				return nil
			}
			return textList(c, slices.DeleteFunc(all, func(text string) bool { return slices.Contains(unwanted, text) }))
		})
	case "PostgreSqlJoin":
		return computes(func(c *flow.Call) *flow.Value {
			columns, known := constantTexts(c, c.Arg(0))
			if !known {
				return nil
			}
			for i := range columns {
				columns[i] += fmt.Sprintf(" = $%d", i+2) // $1 is the primary key
			}
			return flow.String(strings.Join(columns, ", "))
		})
	}
	return nil
}

// taggedColumns lists a struct's columns: in MySQL's quotes, unless the call's second argument is true.
func taggedColumns(c *flow.Call) *flow.Value {
	fields, quote := callgraph.StructOf(c.Arg(0).Type), "`"
	if fields == nil {
		return nil
	}
	if !nth(c.Spread(), 1).IsZero() {
		quote = ""
	}
	var columns []string
	for i := range fields.NumFields() {
		name, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("db"), ",")
		if name = strings.TrimSpace(name); name == "" {
			name = fields.Field(i).Name()
		}
		if name != "-" {
			columns = append(columns, quote+name+quote)
		}
	}
	return textList(c, columns)
}

// constantTexts returns the members of a slice, and reports whether they are surely these.
func constantTexts(c *flow.Call, list *flow.Value) (texts []string, known bool) {
	for _, e := range c.Elements(list) {
		text, ok := e.Value.Text()
		if !ok || !e.Always || e.Many {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}

func textList(c *flow.Call, texts []string) *flow.Value {
	values := make([]*flow.Value, len(texts))
	for i, text := range texts {
		values[i] = flow.String(text)
	}
	return c.NewList(values...)
}
