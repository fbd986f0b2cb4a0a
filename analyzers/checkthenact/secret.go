package checkthenact

import (
	"regexp"
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// One-time tokens and codes: to use one twice is harm enough, with no other effect.

var (
	secretName = regexp.MustCompile(`token|code|secret|nonce|otp|(^|_)otts?($|_)|digest|challenge|ticket|voucher|invit|magic|verif|reset|saml|authn|oauth`)
	// oneTime matches the secrets that are never kept for a second use, as a session's token is.
	oneTime   = regexp.MustCompile(`nonce|otp|(^|_)otts?($|_)|challenge`)
	notSecret = regexp.MustCompile(`_id$|^(name|email|currency|country|zip|postal|product|plan|lang|locale|asset|slug|status|error|client)`)
)

func namesSecret(column string) bool {
	return secretName.MatchString(column) && !notSecret.MatchString(column)
}

func mintsSecret(set flow.Assignment) bool {
	return namesSecret(set.Column) && race.IsRenewal(set.Value)
}

// spendsSecret reports whether the request had to bring a secret to get at the row that the write uses up.
func (p pair) spendsSecret() bool {
	if p.read.Store != flow.Database {
		return p.write.Verb == flow.Delete && p.read.Key.Has(flow.FromRequest) || p.matchesSecret()
	}
	return p.isSingledOut() && (p.isFoundBySecret() || p.matchesSecret() && p.endsSecret())
}

// endsSecret reports whether the write is to a row that is there for its secret, or else takes the secret away. One
// that only lets its owner in, to change something else, is not spent.
func (p pair) endsSecret() bool {
	return p.write.Verb == flow.Delete || secretName.MatchString(p.read.Table) || slices.ContainsFunc(p.write.Sets, func(set flow.Assignment) bool {
		return namesSecret(set.Column) && !set.IsCarried()
	})
}

// isSingledOut reports whether the write picks the very row that was read, and not all that share an owner with it.
func (p pair) isSingledOut() bool {
	return slices.ContainsFunc(race.OwnKeys(p.write), func(key flow.Test) bool {
		return flow.IsIdentity(p.write, key.Column) || p.read.Tested(key.Column) != nil || namesSecret(key.Column)
	}) || secretName.MatchString(p.read.Table) && p.write.Verb == flow.Delete
}

func (p pair) isFoundBySecret() bool {
	return slices.ContainsFunc(race.OwnKeys(p.read), func(key flow.Test) bool {
		// The id of a challenge is as secret as its text.
		isHandle := flow.IsIdentity(p.read, key.Column) && !oneTime.MatchString(p.read.Table)
		inTableOfSecrets := secretName.MatchString(p.read.Table) && !isHandle && !notSecret.MatchString(key.Column)
		return (namesSecret(key.Column) || inTableOfSecrets) && key.Value.Has(flow.FromRequest)
	})
}

// matchesSecret reports whether the write is reached only if a secret in the row equals the request's.
func (p pair) matchesSecret() bool {
	return p.Demand(p.read, p.path).NeedsMatch(func(column string) bool {
		return namesSecret(column) || p.read.Store == flow.Redis && p.write.Verb == flow.Delete && !p.isOwnKey()
	})
}

// isOwnKey reports whether this run has set the key itself, as it does with a lock that it later compares and releases.
func (p pair) isOwnKey() bool {
	return slices.ContainsFunc(p.Events[:p.read.Seq], func(e *flow.Event) bool { return e.Verb == flow.Insert && race.SameTable(e, p.read) })
}

// grantsLoser reports whether the slower of two requests gets anything for the secret. If the write repeats the test,
// that is the one whose write changes no row.
func (p pair) grantsLoser(repeats bool) bool {
	if repeats {
		p.path = p.And(p.path, p.write.Missed)
	}
	frame := p.decider()
	if frame == nil {
		return false
	}
	// To revoke a secret on the way to a refusal is not to spend it.
	if answer := p.AnswerAfter(p.write, frame, p.Reached(p.write)); answer.Seen && !answer.Succeeds {
		return false
	}
	err := frame.Error(p.Machine)
	fails := err != nil && !p.Meets(p.path, p.Healthy(p.And(frame.Returned, p.IsNil(err))))
	if repeats && fails {
		return false
	}
	// A key that frees a slot may be missing with no complaint. A secret may not.
	if p.read.Store == flow.Redis && !secretName.MatchString(p.read.Table) && frame.Result == err && !p.isNeeded(frame) {
		return false
	}
	bought := slices.DeleteFunc(slices.Clone(p.Events[p.read.Seq+1:]), func(e *flow.Event) bool { return !p.isBought(e) })
	if len(bought) > 0 && p.refusesLoser(bought[0]) {
		return false
	}
	if slices.ContainsFunc(bought, func(e *flow.Event) bool { return !setsOnlyFlags(e) }) {
		return true
	}
	if frame.Result == nil || p.read.Store == flow.Memory || fails {
		return false
	}
	// A call that only verifies the secret leaves it to its caller to say what that buys.
	if len(bought) == 0 && p.isOneTime() && !p.heedsCount() && p.isNeeded(frame) {
		return true
	}
	return depth(p.read, frame) <= maxGetterDepth && p.handsBack(frame)
}

func (p pair) isOneTime() bool {
	names := append(race.Columns(race.OwnKeys(p.read)), p.read.Table)
	return p.matchesSecret() && secretName.MatchString(p.read.Table) || p.read.Store == flow.Database && slices.ContainsFunc(names, oneTime.MatchString)
}

// isNeeded reports whether the call does not succeed unless the read finds the secret.
func (p pair) isNeeded(frame *flow.Frame) bool {
	answer := p.AnswerAfter(p.read, frame, p.And(p.Reached(p.read), p.read.Missed))
	return !answer.Seen || !answer.Succeeds || frame.Error(p.Machine) == nil
}

// maxGetterDepth is how far below a function a look-up may be, for the function's result to be what the secret bought.
const maxGetterDepth = 4

// isBought reports whether e is a write to another table, or of a new session, that only the secret gets done.
func (p pair) isBought(e *flow.Event) bool {
	writes := (e.Verb == flow.Insert || e.Verb == flow.Update) && e.Store == flow.Database && !e.IsLog()
	opensSession := e.Verb == flow.Insert && e.Store == flow.Redis && e.Conflict == flow.Overwrite && e.Key.Has(flow.FromRandom)
	return (writes || opensSession) && !race.SameTable(e, p.read) && p.Meets(p.path, p.Kept(e)) && p.OnlyIfFound(p.Together(p.read, e), p.read)
}

// refusesLoser reports whether every run makes the insert, and a unique key fails the second.
func (p pair) refusesLoser(e *flow.Event) bool {
	return e.Verb == flow.Insert && e.Conflict == flow.Refuse && (e.Seq < p.write.Seq || p.Implies(p.path, p.Reached(e))) && p.isOwnClaim(e)
}

// setsOnlyFlags reports whether the write leaves the same row however often it is made, as "verified" does.
func setsOnlyFlags(e *flow.Event) bool {
	return e.Verb == flow.Update && len(e.Sets) > 0 && !slices.ContainsFunc(e.Sets, func(set flow.Assignment) bool {
		return set.Sign != 0 || !set.IsCarried() && set.Value.Has(flow.FromRequest|flow.FromRandom|flow.FromRow|flow.FromResponse)
	})
}

// handsBack reports whether the call returns what the row holds, or a yes.
func (p pair) handsBack(frame *flow.Frame) bool {
	p.Path = p.path
	defer func() { p.Path = cond.True }()
	results := []*flow.Value{frame.Result}
	if frame.Result.Kind == flow.Tuple {
		results = frame.Result.Args
	}
	return slices.ContainsFunc(results, func(v *flow.Value) bool {
		if v == frame.Error(p.Machine) {
			return false
		}
		return race.ReadsFrom(p.Content(v), p.read) || p.read.Store == flow.Redis && p.saysFound(frame, v)
	})
}

// saysFound reports whether v, a result of the frame, is a yes that only those get who found the key.
func (p pair) saysFound(frame *flow.Frame, v *flow.Value) bool {
	if v.Kind != flow.Bool {
		return false
	}
	yes := p.Healthy(p.And(frame.Returned, v.When))
	return p.Meets(p.path, yes) && p.OnlyIfFound(p.And(yes, p.Reached(p.read)), p.read)
}
