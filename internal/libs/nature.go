package libs

import (
	"go/types"
	"regexp"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/flow"
)

// nature is what the name of a remote method says about calling it twice.
type nature uint8

const (
	unclear nature = iota
	asks           // it changes nothing
	settles        // it leaves the same state however often it runs
	adds           // each call does the thing again
)

func startsWith(verbs string) *regexp.Regexp {
	return regexp.MustCompile(`^(Batch|Bulk)?(` + verbs + `)([A-Z0-9]|$)`)
}

var (
	askingVerb = startsWith(`Get|List|Search|Retrieve|Find|Fetch|Query|Lookup|Describe|Read|Check|Count|Watch|Track|Decode|Verify|Validate|` +
		`Estimate|Health|Ping|Export|Preview|Upcoming|Expand|Is|Has|All|Head|Show|Inspect`)
	settlingVerb = startsWith(`Delete|Del|Remove|Update|Upsert|Set|Unset|Put|Replace|Touch|Cancel|Void|Revoke|Enable|Disable|` +
		`Activate|Deactivate|Archive|Unarchive|Detach|Expire|Ensure|Terminate`)
	addingVerb   = startsWith(`Create|Send|Post|Charge|Publish|Pay|Refund|Transfer|Capture|Enqueue|Insert|Submit|Withdraw|Deposit|Issue|Place|Trigger|Invoke|Debit`)
	changingVerb = startsWith(`Add|Adjust|Append|Apply|Change|Credit|Decrease|Decrement|Deduct|Increase|Increment|Modify|Move|Release|Reserve|Spend|Top|Use`)
	secondVerb   = regexp.MustCompile(`[a-z](And|Or|Then)[A-Z]|^Check(In|Out)`)
	askedNoun    = regexp.MustCompile(`(Balance|Info|Status|Details?)$|Query([A-Z]|$)`)
	// A change to one of these may be by an amount, and what is put in a stream is added to it.
	quantity = regexp.MustCompile(`Balance|Credit|Fund|Point|Stock|Inventory|Quantity|Quota|Usage|Counter|^Put(Events?|Records?|Messages?)`)
	payment  = regexp.MustCompile(`(?i)pay($|[^l])|transfer|refund|charge|capture|withdraw|disburse|keysend|sendcoins|sendtoroute|sendmany|(send|broadcast)(raw|encoded)?transaction`)
)

func natureOf(callee *callgraph.Callee) nature {
	results := callee.Obj.Signature().Results()
	switch name := callee.Name; {
	case addingVerb.MatchString(name):
		return adds
	case changingVerb.MatchString(name) || secondVerb.MatchString(name):
		return unclear
	case askingVerb.MatchString(name):
		return asks
	case settlingVerb.MatchString(name):
		if quantity.MatchString(name) {
			return unclear
		}
		return settles
	case askedNoun.MatchString(name) || subscribes.MatchString(name) && results.Len() > 0 && isFeed(results.At(0).Type()):
		return asks
	}
	return unclear
}

var subscribes = regexp.MustCompile(`^(Subscribe|Listen|Observe|Monitor|Follow|Tail)([A-Z0-9]|$)|^Register\w*Ntfns?$`)

// isFeed tells a subscription to news from one to a plan.
func isFeed(t types.Type) bool {
	_, channel := t.Underlying().(*types.Chan)
	return channel || isStream(t)
}

func channelOf(method string) flow.Channel {
	if payment.MatchString(method) {
		return flow.Payment
	}
	return flow.Request
}
