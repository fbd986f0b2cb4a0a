package entry

import (
	"go/types"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
	"github.com/idemlint/idemlint/internal/result"
)

// The libraries that call a handler for each job or message. Where the module receives in a loop of its own, as with
// Kafka and AMQP, nothing is registered: see Receivers.

func init() {
	frameworks["github.com/hibiken/asynq"] = consumerRule(consumerCalls{
		make: "NewServeMux", use: "ServeMux.Use", handle: "ServeMux.Handle ServeMux.HandleFunc Server.Run Server.Start", method: "ProcessTask",
	})
	frameworks["github.com/ThreeDotsLabs/watermill/message"] = consumerRule(consumerCalls{
		make: "NewRouter NewDefaultRouter", use: "Router.AddMiddleware", handle: "Router.AddHandler Router.AddNoPublisherHandler Router.AddConsumerHandler", nacks: true,
	})
	frameworks["github.com/riverqueue/river"] = consumerRule(consumerCalls{handle: "AddWorker AddWorkerSafely", method: "Work"})
	frameworks["github.com/nats-io/nats.go"] = consumerRule(consumerCalls{handle: "Conn.Subscribe Conn.QueueSubscribe JetStream.Subscribe JetStream.QueueSubscribe"})
	frameworks["github.com/nats-io/nats.go/jetstream"] = consumerRule(consumerCalls{handle: "Consumer.Consume"})
	frameworks["cloud.google.com/go/pubsub"] = consumerRule(consumerCalls{handle: "Subscription.Receive Subscriber.Receive"})
	frameworks["github.com/nsqio/go-nsq"] = consumerRule(consumerCalls{handle: "Consumer.AddHandler Consumer.AddConcurrentHandlers", method: "HandleMessage"})
	frameworks["go.temporal.io/sdk/worker"] = func(callee *callgraph.Callee) *libs.Rule {
		if strings.HasPrefix(callee.Name, "RegisterActivity") {
			return registers(registerActivities)
		}
		return nil
	}
}

// consumerCalls names one library's calls.
type consumerCalls struct {
	make, use, handle libs.Set
	adapt             libs.Set // they make a handler of a function
	method            string   // of a handler that is no function
	nacks             bool     // a handler's error makes the message come again
}

var consumerStyle = &style{}

func consumerRule(calls consumerCalls) ruleSet {
	return func(callee *callgraph.Callee) *libs.Rule {
		switch name := callee.Local(); {
		case calls.make.Has(name):
			return computes(func(c *flow.Call) *flow.Value { return c.Return(flow.NilValue, newRouter(consumerStyle)(c)) })
		case calls.adapt.Has(name):
			return computes(firstArgument)
		case calls.use.Has(name):
			return registers(func(c *flow.Call) *flow.Value {
				routerOf(c, c.Recv, consumerStyle).use(c, c.Spread())
				return flow.Void
			})
		case calls.handle.Has(name):
			return registers(calls.register)
		case name == "HandlerFunc."+calls.method:
			return computes(func(c *flow.Call) *flow.Value { return c.Apply(c.Recv, c.Sig, c.Args...) })
		case name == "Handler."+calls.method:
			return &libs.Rule{Reach: callgraph.Acts, Meaning: next}
		}
		return nil
	}
}

func (calls consumerCalls) register(c *flow.Call) *flow.Value {
	handler, sig := libs.Callback(c)
	for i := 0; handler == nil && i < len(c.Args); i++ {
		if method, _, _ := types.LookupFieldOrMethod(c.ArgType(i), true, nil, calls.method); method != nil {
			handler, sig = c.Arg(i), method.Type().(*types.Signature)
		}
	}
	if handler == nil {
		return c.Return(nil)
	}
	_, isMux := c.Narrow(handler).Unboxed().Object.(*router)
	isObject := handler.Kind == flow.Boxed && handler.Unboxed().Kind != flow.Func
	if isMux || c.Callee.Recv == "Server" && isObject && c.Graph.MethodNamed(handler.Type, nil, calls.method).Func == nil {
		return c.Return(nil)
	}
	mux := &router{}
	if c.Recv != nil {
		mux = routerOf(c, c.Recv, consumerStyle)
	}
	place, path := c.Here(), c.Path
	flow.State[registry](c.Machine).add(func(t *flow.Trace) *Point {
		layers, handler := settle(t, path, mux.layers), t.Under(path, handler)
		serve := func(m *flow.Machine, layers []layer) *flow.Value {
			innermost := m.NativeFunc(func(c *flow.Call) *flow.Value {
				enterHandler(m)
				return call(m, m.Adopt(handler), calls.method, sig, c.Args...)
			})
			return call(m, wrap(m, layers, innermost, "Middleware"), calls.method, sig, arguments(m, sig)...)
		}
		return &Point{
			Kind: result.Consumer, Place: place, Chain: chainOf(handler, layers).ID, Nacked: calls.nacks && retriesWithoutEnd(layers),
			serve: func(m *flow.Machine) *flow.Value { return serve(m, layers) },
			bare:  func(m *flow.Machine) *flow.Value { return serve(m, nil) },
		}
	})
	return c.Return(nil)
}

// retriesWithoutEnd reports whether watermill's middleware is meant to cap retries, yet leaves a failed message to be nacked.
func retriesWithoutEnd(layers []layer) bool {
	named := func(part string) func(layer) bool {
		return func(l layer) bool {
			found := false
			l.value.Walk(func(v *flow.Value) bool {
				found = found || v.Callee != nil && strings.Contains(v.Callee.Local(), part) || v.Fn != nil && strings.Contains(v.Fn.String(), "middleware."+part)
				return true
			})
			return found
		}
	}
	known := func(l layer) bool {
		return l.value.Kind == flow.Result || l.value.Fn != nil && strings.Contains(l.value.Fn.String(), "watermill")
	}
	return slices.ContainsFunc(layers, named("Retry")) && !slices.ContainsFunc(layers, func(l layer) bool {
		return !known(l) || named("Poison")(l) || named("InstantAck")(l) || named("IgnoreErrors")(l)
	})
}

func arguments(m *flow.Machine, sig *types.Signature) []*flow.Value {
	args := make([]*flow.Value, sig.Params().Len())
	for i := range args {
		if args[i] = incoming(m, sig.Params().At(i).Name()); flow.IsContext(sig.Params().At(i).Type()) {
			args[i] = incomingContext(m)
		}
	}
	return args
}

// registerActivities takes a function, or a struct whose exported methods are all activities.
func registerActivities(c *flow.Call) *flow.Value {
	activity, place := c.Arg(0), c.Here()
	add := func(serve func(m *flow.Machine) *flow.Value) {
		flow.State[registry](c.Machine).add(func(*flow.Trace) *Point {
			return &Point{Kind: result.Consumer, Place: place, serve: func(m *flow.Machine) *flow.Value {
				enterHandler(m)
				return serve(m)
			}}
		})
	}
	if fn := activity.Unboxed(); fn.Fn != nil {
		add(func(m *flow.Machine) *flow.Value { return m.Apply(m.Adopt(fn), fn.Fn.Signature) })
	} else if activity.Kind == flow.Boxed {
		for method := range types.NewMethodSet(activity.Type).Methods() {
			if method.Obj().Exported() {
				add(func(m *flow.Machine) *flow.Value {
					return callService(m, m.Adopt(activity), method.Obj().Name(), nil)
				})
			}
		}
	}
	return flow.Void
}

var messageTypes = map[string]libs.Set{
	"github.com/rabbitmq/amqp091-go": "Delivery", "github.com/streadway/amqp": "Delivery",
	"github.com/IBM/sarama": "ConsumerMessage", "github.com/Shopify/sarama": "ConsumerMessage",
	"github.com/segmentio/kafka-go": "Message", "github.com/twmb/franz-go/pkg/kgo": "Record",
	"github.com/nats-io/nats.go": "Msg", "github.com/nats-io/nats.go/jetstream": "Msg",
	"github.com/ThreeDotsLabs/watermill/message": "Message", "github.com/redis/go-redis": "Message",
}

// IsMessage implements libs.Extension.
func (Rules) IsMessage(t types.Type) bool {
	pkg, name := callgraph.TypeName(t)
	return name != "" && messageTypes[libs.Unversioned(pkg)].Has(name)
}
