package libs

import (
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// The libraries that call a function again and again: until it succeeds, or on a timer. And those that call one at the start.

func init() {
	register(retryRule, "github.com/cenkalti/backoff", "github.com/avast/retry-go", "github.com/sethvargo/go-retry", "k8s.io/client-go/util/retry")
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		if Set("AddFunc AddJob Do NewTask Schedule").Has(callee.Name) {
			return computes(onTimer)
		}
		return nil
	}, "github.com/robfig/cron", "github.com/go-co-op/gocron", "github.com/jasonlvhit/gocron")
	register(func(*Library, *callgraph.Callee) *Rule { return computes(atStart) },
		"go.uber.org/fx", "go.uber.org/dig", "github.com/spf13/cobra", "github.com/pressly/goose", "github.com/go-gormigrate/gormigrate", "github.com/uptrace/bun/migrate")
}

func retryRule(_ *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case name == "Permanent" || name == "Unrecoverable":
		return computes(func(c *flow.Call) *flow.Value {
			return c.Choose(c.IsNil(c.Arg(0)), flow.NilValue, c.NewError(flow.ErrorText(c.Arg(0)), c.Arg(0), permanent))
		})
	case strings.HasPrefix(name, "Retry") && name != "RetryIf" && name != "RetryableError" || Set("Do DoWithData DoValue OnError").Has(name):
		return computes(retry)
	case name == "NewExponentialBackOff":
		return computes(func(c *flow.Call) *flow.Value {
			t := c.ResultType(0)
			return c.New(flow.Elem(t), c.Derived())
		})
	}
	return nil
}

var permanent = flow.Sentinel("a permanent error")

func retry(c *flow.Call) *flow.Value {
	work, sig := Callback(c)
	if work == nil {
		return nil
	}
	var results *flow.Value
	loop := &flow.Loop{Retries: true, Counted: !endless(c)}
	c.Repeat(loop, func() {
		results = c.Apply(work, sig, contextArgs(c, sig)...)
		if err := c.ErrorOf(results, sig); err != nil {
			loop.Again = c.All(c.Path, c.IsNil(err).Not(), c.ErrorIs(err, permanent).Not())
		}
	})
	return c.Return(c.ErrorOf(results, sig), c.Nth(results, 0, nil))
}

// endless reports whether the retry's options are known to set no cap, and no deadline.
func endless(c *flow.Call) bool {
	uncapped, capped := false, c.Context() != nil && c.Context().Has(flow.FromDeadline)
	for _, option := range c.Spread() {
		c.Content(option).Walk(func(v *flow.Value) bool {
			switch {
			case v.Kind == flow.Func:
				return false
			case v.Kind == flow.Struct && v.Type != nil:
				if limit := c.Member(v, v.Type, "MaxElapsedTime"); limit != nil && limit.IsZero() {
					uncapped = true
				}
			case v.Kind == flow.Boxed && Set("ZeroBackOff ConstantBackOff").Has(typeNameOf(v)):
				uncapped = uncapped || !strings.HasSuffix(c.Callee.Pkg, "/v5")
			case v.Kind != flow.Result:
			case Set("Attempts WithMaxElapsedTime").Has(v.Name) && first(v.Args).IsZero() || Set("UntilSucceeded NewConstant NewExponential NewFibonacci").Has(v.Name):
				uncapped = true
			case Set("WithMaxRetries WithMaxTries WithMaxDuration WithContext Context RetryIf").Has(v.Name):
				capped = true
			}
			return true
		})
	}
	return uncapped && !capped
}

func callbacks(c *flow.Call, each func(*flow.Value)) {
	for _, arg := range c.Spread() {
		if fn := arg.Unboxed(); fn.Fn != nil {
			each(fn)
		} else if arg.Kind == flow.Boxed {
			if run := c.Graph.MethodNamed(arg.Type, nil, "Run").Func; run != nil && len(run.Params) == 1 {
				each(flow.Closure(run))
			}
		}
	}
}

func onTimer(c *flow.Call) *flow.Value {
	callbacks(c, func(fn *flow.Value) { c.Later(flow.Spawn{Func: fn, Repeated: true}) })
	return c.Return(nil)
}

func atStart(c *flow.Call) *flow.Value {
	callbacks(c, func(fn *flow.Value) { c.Later(flow.Spawn{Func: fn, SetUp: true}) })
	return c.Return(nil)
}
