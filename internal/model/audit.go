package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/verdict"
)

// describe puts the verdict into the audit's words.
func (r *Run) describe(op *Judged, complete bool) {
	v := op.Verdict
	listed := false
	for _, effect := range v.Effects {
		listed = listed || effect.Listed
		described := r.describeEffect(effect)
		if at := slices.IndexFunc(op.Effects, func(e result.Effect) bool {
			return e.Position == described.Position && e.Description == described.Description
		}); at < 0 {
			op.Effects = append(op.Effects, described)
		} else if effect.Open && op.Effects[at].Guarded {
			op.Effects[at] = described
		}
	}
	op.Unlisted = listed && !op.Required && !op.Exempted
	for _, g := range v.Guards {
		if described := r.describeGuard(g); !slices.Contains(op.Guards, described) {
			op.Guards = append(op.Guards, described)
		}
	}
	remark := func(at flow.Place, message string) {
		if note := r.Note(at, message); note.File != "" && !slices.Contains(op.Remarks, note) {
			op.Remarks = append(op.Remarks, note)
		}
	}
	for _, split := range v.Splits {
		if split.Stuck {
			remark(split.Claim.Place, "this claim stays when the work that "+split.Effect.Describe()+" fails, so a retry is refused")
		}
	}
	for _, call := range v.Unresolved {
		remark(call.Place, "there may be more effects: "+call.Describe())
	}
	status, reason := r.status(op, complete)
	if op.Exempted && status != result.Harmless {
		op.Status = result.Exempt
	} else {
		op.Status, op.Reason = status, reason
	}
}

func (r *Run) status(op *Judged, complete bool) (result.Status, string) {
	v := op.Verdict
	open := v.Open()
	switch {
	case len(open) > 0 && open[0].Skip != nil:
		return result.Unguarded, "a request with no key skips the guard and " + open[0].Describe()
	case len(open) > 0 && open[0].Split:
		return result.Unguarded, "it " + open[0].Describe() + ", which does not roll back with its claim"
	case len(open) > 0:
		return result.Unguarded, "a duplicate " + open[0].Describe() + " again"
	case len(v.Unresolved) > 0 && v.Unresolved[0].Verb == flow.Next:
		return result.Unverified, "its handler is not known"
	case len(v.Unresolved) > 0:
		return result.Unverified, v.Unresolved[0].Name
	case !complete:
		return result.Unverified, "it has too many paths to follow to the end"
	case len(v.Guards) == 0 && r.handOff(op) != "":
		return result.Unverified, r.handOff(op)
	case len(v.Guards) == 0:
		return result.Harmless, "it reaches no effect"
	case op.Shortfall() != "":
		return result.Unguarded, op.Shortfall()
	}
	if at := slices.IndexFunc(v.Guards, func(g *verdict.Guard) bool { return g.Kind == verdict.Vouched }); at >= 0 {
		return result.Trusted, "the policy vouches for " + v.Guards[at].Name
	}
	return result.Guarded, "it " + op.Guards[0].Description
}

// Shortfall says how the operation's guards fall short of what the policy asks for, or "".
func (op *Judged) Shortfall() string {
	for _, effect := range op.Verdict.Effects {
		if op.RuntimeOnly && !effect.UnderRuntime {
			return "the policy asks for idemlint's own guard, and it " + effect.Describe() + " outside one"
		}
	}
	replays := func(g *verdict.Guard) bool { return g.Replays || g.Kind == verdict.Vouched }
	if op.Replay && len(op.Verdict.Guards) > 0 && !slices.ContainsFunc(op.Verdict.Guards, replays) {
		return "the policy asks for the stored answer, and a duplicate is only refused"
	}
	return ""
}

func (r *Run) describeEffect(effect verdict.Effect) result.Effect {
	at := effect.Written()
	described := result.Effect{
		Position: r.Model.Position(at), Description: effect.Describe(), Guarded: !effect.Open,
		Payment: effect.Channel == flow.Payment, Path: r.PathTo(effect.Place),
	}
	if effect.Verb == flow.Send {
		// The function that names the payment says more than the one that makes every call.
		for isPrivateCall(at.Frame) {
			at = at.Frame.Caller
		}
		described.Func = at.Frame.Func.Callee.Pkg + "." + at.Frame.Func.Callee.Local()
		return described
	}
	if effect.Store == flow.Database {
		described.Table, described.Columns = effect.Table, effect.Accumulated()
		if effect.Verb == flow.Insert {
			for _, set := range effect.Sets {
				described.Columns = append(described.Columns, set.Column)
			}
		}
	}
	return described
}

// isPrivateCall reports whether f is of an unexported function, called from its own package.
func isPrivateCall(f *flow.Frame) bool {
	callee, caller := f.Func.Callee, f.Caller.Frame
	return caller != nil && caller.Func.Callee.Pkg == callee.Pkg && callee.Obj != nil && !callee.Obj.Exported()
}

// PathTo returns the calls that lead to the place, outermost first.
func (r *Run) PathTo(p flow.Place) []result.Note {
	var path []result.Note
	for ; p.Frame != nil; p = p.Frame.Caller {
		if name := p.Frame.Func.Callee.String(); p.Frame.IsWritten() && (len(path) == 0 || path[len(path)-1].Message != name) {
			path = append(path, result.Note{Position: r.Model.Position(p), Message: name})
		}
	}
	slices.Reverse(path)
	return path
}

func (r *Run) describeGuard(g *verdict.Guard) result.Guard {
	described := result.Guard{Position: r.Model.Position(g.Written()), Key: flow.Describe(g.Keys...), Replays: g.Replays, Lifetime: "as long as the row is kept"}
	subject := g.Subject()
	if len(g.Columns) > 0 {
		subject += "(" + strings.Join(g.Columns, ", ") + ")"
	}
	switch {
	case g.Kind == verdict.Runtime:
		described.Description, described.Lifetime = "runs under "+g.Name, "for ever: an old key is archived, and never freed"
	case g.Kind == verdict.Vouched:
		described.Description, described.Key, described.Lifetime, described.Trusted = "passes through "+g.Name, "not shown by the code", "not shown by the code", true
	case g.Kind == verdict.Provider:
		described.Description, described.Lifetime = "gives "+g.Name+" an idempotency key", "as long as the provider keeps it"
	case g.Kind == verdict.LookedUp:
		described.Description = "looks up " + subject + " and records the outcome, with no other request in between"
	case g.Store != flow.Database:
		described.Description, described.Lifetime = "claims "+subject, lifetime(g.Lifetime)
	case g.Verb == flow.Insert:
		described.Description = "claims " + subject + " under a unique key"
	case g.Verb == flow.Delete:
		described.Description, described.Lifetime = "deletes from "+subject+" and tests the row count", "for ever"
	default:
		described.Description = fmt.Sprintf("changes %s.%s by a conditional update and tests the row count", g.Table, g.State)
	}
	return described
}

func lifetime(ttl *flow.Value) string {
	if ttl == nil {
		return "until it is deleted or evicted"
	}
	if nanoseconds, known := ttl.Int(); known {
		return time.Duration(nanoseconds).String()
	}
	return "a time that is set at run time"
}
