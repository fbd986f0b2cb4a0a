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
			return &Rule{Reach: callgraph.Registers, Meaning: onTimer}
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
		return computes(func(c *flow.Call) *flow.Value { return c.New(flow.Elem(c.ResultType(0)), c.Derived()) })
	case name == "WithContext" || name == "Context":
		return computes(func(c *flow.Call) *flow.Value {
			option := c.Derived()
			if ctx := c.Context(); ctx != nil && ctx.Has(flow.FromDeadline) {
				return flow.Term(flow.Result, deadlineOption, option)
			}
			return option
		})
	}
	return nil
}

const deadlineOption = "deadline"

var permanent = flow.Sentinel("a permanent error")

func retry(c *flow.Call) *flow.Value {
	work, sig := Callback(c)
	if work == nil {
		return nil
	}
	var results *flow.Value
	loop := &flow.Loop{Retries: true, Counted: !endless(c)}
	c.Repeat(loop, func() {
		c.BlurCaptured(c.Narrow(work))
		results = c.Apply(work, sig, contextArgs(c, sig)...)
		if err := c.ErrorOf(results, sig); err != nil {
			loop.Again = c.All(c.Path, c.IsNil(err).Not(), c.ErrorIs(err, permanent).Not())
		}
	})
	return c.Return(c.ErrorOf(results, sig), c.Nth(results, 0, nil))
}

const (
	capsUnlessZero  Set = "Attempts WithMaxElapsedTime WithMaxTries"
	capOptions      Set = "WithMaxRetries WithMaxDuration RetryIf " + deadlineOption
	endlessOptions  Set = "UntilSucceeded NewConstant NewExponential NewFibonacci"
	endlessPolicies Set = "ZeroBackOff ConstantBackOff"
)

// endless reports whether the retry's options are known to set no cap, and no deadline.
func endless(c *flow.Call) bool {
	uncapped, capped := false, c.Context() != nil && c.Context().Has(flow.FromDeadline)
	// From version 5 on, backoff has a time limit of its own, whatever the policy.
	policyDecides := !strings.HasSuffix(c.Callee.Pkg, "/v5")
	note := func(v *flow.Value) bool {
		switch {
		case v.Kind == flow.Struct && v.Type != nil:
			limit := c.Member(v, v.Type, "MaxElapsedTime")
			uncapped = uncapped || limit != nil && limit.IsZero()
		case v.Kind == flow.Boxed:
			uncapped = uncapped || policyDecides && endlessPolicies.Has(typeNameOf(v))
		case v.Kind != flow.Result:
		case capsUnlessZero.Has(v.Name) && first(v.Args).IsZero():
			uncapped = uncapped || v.Name != "WithMaxTries"
		case capsUnlessZero.Has(v.Name) || capOptions.Has(v.Name):
			capped = true
		case endlessOptions.Has(v.Name):
			uncapped = true
		}
		return v.Kind != flow.Func
	}
	for _, option := range append(c.Spread(), c.Recv) {
		if option != nil {
			c.Content(option).Walk(note)
		}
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
