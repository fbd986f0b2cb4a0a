package libs

import (
	"go/types"
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// senders lists, for each library of brokers, mail, chat and ledgers, the calls that send.
var senders = []struct {
	channel flow.Channel
	names   Set
	paths   []string
}{
	{flow.Message, "WriteMessages", []string{"github.com/segmentio/kafka-go"}},
	{flow.Message, "SendMessage SendMessages", []string{"github.com/IBM/sarama", "github.com/Shopify/sarama"}},
	{flow.Message, "Produce ProduceSync", []string{"github.com/twmb/franz-go", "github.com/confluentinc/confluent-kafka-go"}},
	{flow.Message, "Publish PublishWithContext PublishWithDeferredConfirm PublishWithDeferredConfirmWithContext", []string{"github.com/rabbitmq/amqp091-go", "github.com/streadway/amqp", "github.com/wagslane/go-rabbitmq"}},
	{flow.Message, "Publish PublishMsg PublishAsync PublishMsgAsync Request RequestMsg", []string{"github.com/nats-io/nats.go", "github.com/nats-io/stan.go"}},
	{flow.Message, "Publish Send", []string{"github.com/ThreeDotsLabs", "cloud.google.com/go/pubsub", "github.com/nsqio/go-nsq", "github.com/apache/pulsar-client-go", "gocloud.dev/pubsub"}},
	{flow.Message, "Push PushWithKey KPush", []string{"github.com/zeromicro/go-queue/kq"}},
	{flow.Message, "Enqueue EnqueueContext", []string{"github.com/hibiken/asynq"}},
	{flow.Message, "Insert InsertTx InsertMany InsertManyTx", []string{"github.com/riverqueue/river"}},
	{flow.Message, "ExecuteWorkflow SignalWorkflow SignalWithStartWorkflow", []string{"go.temporal.io/sdk"}},
	{flow.Message, "SendMessage SendMessageBatch SendMessageWithContext Publish PublishWithContext PutEvents PutRecord", []string{
		"github.com/aws/aws-sdk-go-v2/service/sqs", "github.com/aws/aws-sdk-go-v2/service/sns", "github.com/aws/aws-sdk-go-v2/service/eventbridge",
		"github.com/aws/aws-sdk-go-v2/service/kinesis", "github.com/aws/aws-sdk-go/service/sqs", "github.com/aws/aws-sdk-go/service/sns",
	}},
	{flow.Mail, "SendMail Data", []string{"net/smtp"}},
	{flow.Mail, "Send SendWithContext DialAndSend DialAndSendWithContext SendEmail SendRawEmail SendMail SendWithTLS CreateMessage", []string{
		"gopkg.in/gomail", "gopkg.in/mail", "github.com/go-gomail/gomail", "github.com/go-mail/mail", "github.com/wneessen/go-mail", "github.com/jordan-wright/email",
		"github.com/sendgrid/sendgrid-go", "github.com/mailgun/mailgun-go", "github.com/resend/resend-go", "github.com/twilio/twilio-go",
		"github.com/aws/aws-sdk-go-v2/service/ses", "github.com/aws/aws-sdk-go-v2/service/sesv2", "github.com/aws/aws-sdk-go/service/ses",
	}},
	{flow.Mail, "Send SendMessage SendPhoto SendDocument SendMediaGroup", []string{
		"github.com/go-telegram/bot", "github.com/go-telegram-bot-api/telegram-bot-api", "gopkg.in/telegram-bot-api", "github.com/mymmrac/telego",
		"gopkg.in/telebot", "gopkg.in/tucnak/telebot", "github.com/PaulSonOfLars/gotgbot",
	}},
	{flow.Mail, "PostMessage PostMessageContext SendMessage SendMessageContext PostWebhook PostWebhookContext", []string{"github.com/slack-go/slack", "github.com/nlopes/slack"}},
	{flow.Mail, "ChannelMessageSend ChannelMessageSendComplex ChannelMessageSendEmbed WebhookExecute", []string{"github.com/bwmarrin/discordgo"}},
	{flow.Mail, "Send SendAll SendEach SendMulticast SendEachForMulticast Push PushWithContext SendNotification SendNotificationWithContext", []string{
		"firebase.google.com/go/messaging", "github.com/appleboy/go-fcm", "github.com/sideshow/apns2", "github.com/SherClockHolmes/webpush-go",
	}},
	{flow.Payment, "SendTransaction Transact RawTransact Transfer", []string{"github.com/ethereum/go-ethereum/ethclient", "github.com/ethereum/go-ethereum/accounts/abi/bind"}},
}

func init() {
	for _, sender := range senders {
		register(func(l *Library, callee *callgraph.Callee) *Rule {
			if !sender.names.Has(callee.Name) {
				return brokerRule(l, callee)
			}
			return acts(func(c *flow.Call) *flow.Value { return l.callOut(c, flow.Send, sender.channel) })
		}, sender.paths...)
	}
}

// outboundRule gives a client's method the meaning that its name has.
func (l *Library) outboundRule(callee *callgraph.Callee, channel flow.Channel) *Rule {
	switch natureOf(callee) {
	case asks:
		return reads(func(c *flow.Call) *flow.Value { return l.callOut(c, flow.Ask, channel) })
	case settles:
		return reads(func(c *flow.Call) *flow.Value { return l.callOut(c, flow.Ask, flow.Request) })
	}
	return acts(func(c *flow.Call) *flow.Value { return l.callOut(c, flow.Send, channel) })
}

var (
	clientType = regexp.MustCompile(`(Client|Service|API|Api|Gateway|Producer|Publisher|Sender)$`)
	connects   = regexp.MustCompile(`^(Close|Connect|Wait)`)
)

// unknownClientRule keeps a client of a library that has no rules from passing for harmless.
func unknownClientRule(l *Library, callee *callgraph.Callee) *Rule {
	if callgraph.IsStandard(callee.Pkg) || !clientType.MatchString(callee.Recv) || !returnsError(callee) {
		return nil
	}
	switch params := callee.Obj.Signature().Params(); natureOf(callee) {
	case asks, settles:
		return nil
	case adds:
		send := func(c *flow.Call) *flow.Value { return l.callOut(c, flow.Send, channelOf(callee.Name)) }
		return &Rule{Reach: callgraph.Acts, Partial: true, Meaning: send}
	default:
		if params.Len() < 2 || !flow.IsContext(params.At(0).Type()) || connects.MatchString(callee.Name) {
			return nil
		}
	}
	return &Rule{Reach: callgraph.Unknown, Partial: true, Meaning: func(c *flow.Call) *flow.Value {
		c.Emit(&flow.Event{Verb: flow.Unresolved, Name: "what " + callee.String() + " does is not known"})
		return nil
	}}
}

// callOut emits an outbound call that carries its arguments.
func (l *Library) callOut(c *flow.Call, verb flow.Verb, channel flow.Channel) *flow.Value {
	operands := c.Spread()
	e := &flow.Event{Verb: verb, Channel: channel, Name: c.Callee.String(), Payload: c.Content(c.NewList(operands...))}
	if verb == flow.Send {
		if ctx := c.Context(); ctx != nil {
			_, steps := c.Chain(ctx)
			for _, step := range steps {
				if step.Name == metadataLink {
					operands = append(operands, c.NewList(step.Args...))
				}
			}
		}
		e.Key = findKey(c.Machine, operands...)
	}
	if channel == flow.Message && returnsToSource(c.Machine, e.Payload) {
		// It is still a message that goes out.
		c.Emit(&flow.Event{Verb: flow.Requeue, Channel: channel, Name: e.Name, Payload: e.Payload})
	}
	// River's jobs are rows, and can share the caller's transaction.
	if strings.HasSuffix(c.Name(), "Tx") {
		if t := l.transactionOf(c.Machine, first(operands), false); t != nil {
			e.Tx = t.tx
		}
	}
	return l.answerCall(c, e)
}

// answerCall emits e, and returns the call's results: a time-out, or an answer.
func (l *Library) answerCall(c *flow.Call, e *flow.Event) *flow.Value {
	c.Attempt(e)
	err, t := l.failure(c.Machine, e, viaNetwork, broken), c.ResultType(0)
	if e.Verb == flow.Ask && e.Channel == flow.Payment {
		// No error of a status query is an answer, so code that sets only time-outs aside is not right yet.
		err = c.Choose(e.Failed, c.Either(c.Under(e.Failed, err), lostConnection(c.Machine, e)), flow.NilValue)
	}
	if t == nil || flow.IsError(t) {
		return c.Return(err)
	}
	if e.Many = isStream(t); e.Many {
		return c.Return(flow.NilValue, c.Wrap(&stream{err: err}, t))
	}
	answer := c.Unknown(t, flow.FromResponse)
	answer.NonZero = flow.ZeroOf(t).Kind == flow.Nil && !isList(t)
	return c.Return(err, c.Choose(e.Failed, flow.ZeroOf(t), answer))
}

func isStream(t types.Type) bool {
	recv, _, _ := types.LookupFieldOrMethod(t, true, nil, "Recv")
	return recv != nil
}

// severed is an error of the network that is no time-out, and that no library has a name for.
type severed struct{ flow.Inert }

func lostConnection(m *flow.Machine, e *flow.Event) *flow.Value {
	return m.NewFault(e, "connection reset by peer", severed{})
}

// Matches implements flow.Fault.
func (severed) Matches(string) bool { return false }

// As implements flow.Fault.
func (severed) As(*flow.Machine, types.Type) *flow.Value { return nil }

// stream is a call whose outcome comes with its first message.
type stream struct {
	flow.Outcome
	err *flow.Value
}

func (s *stream) Method(c *flow.Call) *flow.Value {
	if c.Name() != "Recv" {
		return nil
	}
	answer := c.Unknown(c.ResultType(0), flow.FromResponse)
	answer.NonZero = true
	return c.Return(s.err, answer)
}
