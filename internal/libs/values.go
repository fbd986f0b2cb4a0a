package libs

import (
	"go/token"
	"go/types"
	"regexp"
	"strings"
	"time"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
)

// The libraries that make and combine values: randomness, the clock, decimals, and helpers for slices and pointers.

func init() {
	register(randomRule, "crypto/rand", "math/rand", "github.com/google/uuid", "github.com/gofrs/uuid", "github.com/satori/go.uuid",
		"github.com/pborman/uuid", "github.com/hashicorp/go-uuid", "github.com/oklog/ulid", "github.com/rs/xid", "github.com/segmentio/ksuid",
		"github.com/matoous/go-nanoid", "github.com/teris-io/shortid", "github.com/lithammer/shortuuid", "github.com/bwmarrin/snowflake",
		"github.com/sony/sonyflake", "github.com/nrednav/cuid2", "github.com/lucsky/cuid", "github.com/thanhpk/randstr")
	register(timeRule, "time")
	register(decimalRule, "github.com/shopspring/decimal", "math/big", "github.com/govalues/decimal", "github.com/Rhymond/go-money", "github.com/alpacahq/alpacadecimal")
	register(copierRule, "github.com/jinzhu/copier")
	register(helperRule, "github.com/samber/lo", "slices", "maps", "cmp")
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		switch {
		case callee.Name == "Exit" || callee.Name == "Goexit" || strings.HasPrefix(callee.Name, "Fatal") || strings.HasPrefix(callee.Name, "Panic"):
			return computes(func(c *flow.Call) *flow.Value {
				c.Exit()
				return flow.Void
			})
		case callee.Name == "IsTimeout":
			return computes(isFault(timeout))
		case callee.Pkg == "os":
			return computes(func(c *flow.Call) *flow.Value {
				results := c.Proceed()
				if results.Kind == flow.Result {
					results.Origin |= flow.FromState
				}
				return results
			})
		}
		return computes(quiet)
	}, "os", "log", "log/slog", "github.com/sirupsen/logrus", "go.uber.org/zap", "github.com/rs/zerolog")
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		if callee.Recv == "Value" && strings.HasPrefix(callee.Name, "Call") {
			return acts(func(c *flow.Call) *flow.Value {
				c.Emit(&flow.Event{Verb: flow.Unresolved, Name: "a function is called through reflection"})
				return nil
			})
		}
		return nil
	}, "reflect")
	register(func(*Library, *callgraph.Callee) *Rule { return nil }, "go.opentelemetry.io", "github.com/prometheus", "github.com/getsentry",
		"gopkg.in/DataDog", "github.com/DataDog", "github.com/newrelic", "github.com/opentracing", "go.opencensus.io", "github.com/posthog")
}

// quiet is the meaning of a call whose arguments do not matter, such as a log's.
func quiet(c *flow.Call) *flow.Value {
	if fn, _ := Callback(c); fn != nil || c.Context() != nil && c.Sig.Results().Len() > 0 {
		return nil
	}
	return c.Return(nil)
}

var makesRandom = regexp.MustCompile(`^(Must)?(New(String|Random|UUID|V[1467]|WithTime|ID)?|Make|Generate\w*|NextID|Text|Int\w*|Uint\w*|Float\d+|N|Hex|String)$`)

func randomRule(_ *Library, callee *callgraph.Callee) *Rule {
	switch {
	case callee.Name == "Must" && callee.Obj.Signature().Params().Len() == 2:
		return computes(func(c *flow.Call) *flow.Value { return c.Arg(0) })
	case callee.Name == "Read":
		return computes(func(c *flow.Call) *flow.Value {
			fillRandom(c, c.Arg(0))
			return c.Return(flow.NilValue)
		})
	case makesRandom.MatchString(callee.Name) && (callee.Recv == "" || Set("Rand Node Sonyflake Shortid Gen").Has(callee.Recv)):
		return computes(random)
	}
	return nil
}

func random(c *flow.Call) *flow.Value {
	return c.Return(flow.NilValue, c.Fresh(flow.FromRandom, c.ResultType(0)))
}

func fillRandom(c *flow.Call, buffer *flow.Value) {
	if buffer.Kind == flow.Pointer || buffer.Kind == flow.List {
		c.Store(buffer, c.Fresh(flow.FromRandom, nil))
	}
}

func timeRule(_ *Library, callee *callgraph.Callee) *Rule {
	switch callee.Local() {
	case "Now", "Since", "Until":
		return computes(func(c *flow.Call) *flow.Value {
			return flow.Term(flow.Result, c.Name(), append([]*flow.Value{c.Fresh(flow.FromClock, c.ResultType(0))}, c.Args...)...)
		})
	case "After", "NewTimer":
		return computes(func(c *flow.Call) *flow.Value { return c.Fresh(flow.FromDeadline, c.ResultType(0)) })
	case "Sleep":
		return computes(func(c *flow.Call) *flow.Value {
			c.Wait()
			return flow.Void
		})
	case "Time.Truncate", "Time.Year", "Time.Month", "Time.Day", "Time.Date", "Time.YearDay", "Time.ISOWeek", "Time.Hour", "Time.Format":
		return computes(coarseTime)
	case "Time.IsZero":
		return computes(func(c *flow.Call) *flow.Value { return isZero(c, c.Recv) })
	}
	return nil
}

// coarseTime is a part of the time that stays the same from one attempt to the next.
func coarseTime(c *flow.Call) *flow.Value {
	if layout, ok := c.Arg(0).Text(); c.Name() == "Format" && (!ok || strings.Contains(layout, "04")) {
		return nil
	}
	if step, ok := c.Arg(0).Int(); c.Name() == "Truncate" && ok && time.Duration(step) < time.Minute {
		return nil
	}
	results := make([]*flow.Value, c.Sig.Results().Len())
	for i := range results {
		results[i] = flow.Term(flow.Result, c.Name()+flow.Int(i).Name, c.Narrow(c.Recv))
		if results[i].Has(flow.FromClock) {
			results[i] = c.Unknown(c.ResultType(i), flow.FromState)
		}
	}
	return flow.Results(results...)
}

func isZero(c *flow.Call, v *flow.Value) *flow.Value {
	return flow.Truth(c.Where(c.Narrow(v), func(v *flow.Value, _ func(*flow.Value) cond.Cond) cond.Cond {
		if v.IsConstant() || v.Has(flow.FromClock) {
			return cond.Of(v.IsZero())
		}
		return c.Equal(v, flow.Int(0))
	}))
}

// decimalRule makes sums of decimals sums like any other. A big.Int keeps the result in its receiver.
func decimalRule(_ *Library, callee *callgraph.Callee) *Rule {
	op, sums := map[string]token.Token{"Add": token.ADD, "Sub": token.SUB, "Subtract": token.SUB}[callee.Name]
	inPlace := callee.Pkg == "math/big"
	switch {
	case callee.Recv == "":
		return nil
	case sums && inPlace:
		return computes(func(c *flow.Call) *flow.Value {
			c.Store(c.Recv, c.Arithmetic(op, c.Content(c.Arg(0)), c.Content(c.Arg(1))))
			return c.Recv
		})
	case sums:
		return computes(func(c *flow.Call) *flow.Value {
			return c.Return(flow.NilValue, c.Arithmetic(op, c.Content(c.Recv), c.Content(c.Arg(0))))
		})
	case inPlace && strings.HasPrefix(callee.Name, "Set"):
		return computes(func(c *flow.Call) *flow.Value {
			c.Store(c.Recv, c.Content(c.Arg(0)))
			return c.Return(nil, c.Recv)
		})
	}
	return nil
}

func helperRule(_ *Library, callee *callgraph.Callee) *Rule {
	switch callee.Name {
	case "FromPtr", "FromPtrOr":
		return computes(func(c *flow.Call) *flow.Value {
			fallback := flow.ZeroOf(c.ResultType(0))
			if len(c.Args) > 1 {
				fallback = c.Arg(1)
			}
			if p := c.Arg(0); p.Kind != flow.Nil && p.Kind != flow.Choice && len(c.Args) == 1 {
				return c.Load(p)
			}
			return c.Choose(c.IsNil(c.Arg(0)), fallback, c.Load(c.Arg(0)))
		})
	case "EmptyableToPtr":
		return computes(func(c *flow.Call) *flow.Value {
			return c.Choose(c.IsEmpty(c.Arg(0), c.ArgType(0)), flow.NilValue, c.New(c.ArgType(0), c.Arg(0)))
		})
	case "Ternary":
		return computes(func(c *flow.Call) *flow.Value { return c.Choose(c.Holds(c.Arg(0)), c.Arg(1), c.Arg(2)) })
	case "Or", "CoalesceOrEmpty":
		return computes(firstNonZero)
	case "Clone":
		return computes(func(c *flow.Call) *flow.Value { return c.Arg(0) })
	case "Map":
		return computes(mapElements)
	case "Contains":
		return computes(containsElement)
	case "ContainsFunc", "ContainsBy", "SomeBy":
		return computes(containsRow)
	}
	return nil
}

func firstNonZero(c *flow.Call) *flow.Value {
	operands := c.Spread()
	result := nth(operands, len(operands)-1)
	for i := len(operands) - 2; i >= 0; i-- {
		result = c.Choose(c.IsEmpty(operands[i], c.ResultType(0)), result, operands[i])
	}
	return result
}

func mapElements(c *flow.Call) *flow.Value {
	convert, sig := Callback(c)
	elements := c.Elements(c.Arg(0))
	if convert == nil || len(elements) == 0 {
		return nil
	}
	length, mapped := c.Len(c.Arg(0)), c.Unknown(nil, 0)
	c.Only(c.Equal(length, flow.Int(0)).Not(), func() {
		c.Repeat(&flow.Loop{Counted: true, Ranges: true}, func() {
			mapped = c.Apply(convert, sig, elements[len(elements)-1].Value, c.Unknown(types.Typ[types.Int], flow.FromLoop))
		})
	})
	if length.IsConstant() {
		length = flow.Term(flow.Result, "len", mapped)
		length.NonZero = true
	}
	return c.ListOf(mapped, length)
}

func containsElement(c *flow.Call) *flow.Value {
	found := cond.False
	for _, e := range c.Elements(c.Arg(0)) {
		if e.Many || !e.Always && !e.Value.IsConstant() {
			return nil
		}
		is := c.Equal(e.Value, c.Arg(1))
		if !e.Always {
			is = c.And(is, e.Path)
		}
		found = c.Or(found, is)
	}
	return flow.Truth(found)
}

// containsRow puts the test to a list that was read from a store, for each of whose rows one stands.
func containsRow(c *flow.Call) *flow.Value {
	test, sig := Callback(c)
	elements := c.Elements(c.Arg(0))
	if test == nil || len(elements) == 0 || !c.Content(c.Arg(0)).Has(flow.FromRow) {
		return nil
	}
	found, some := cond.False, c.Equal(c.Len(c.Arg(0)), flow.Int(0)).Not()
	c.Only(some, func() { found = c.And(some, c.Holds(c.Apply(test, sig, elements[len(elements)-1].Value))) })
	return flow.Truth(found)
}
