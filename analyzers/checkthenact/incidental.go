package checkthenact

import (
	"regexp"
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// Effects whose second copy is not worth a finding.

// isIncidental reports whether the effect is a far-off notice, which the code sends on the side and does not wait
// to see succeed. A second copy of one is no fault of this look-up's.
func (p pair) isIncidental(e *flow.Event) bool {
	if isBookkeeping(e) {
		return true
	}
	near := 1
	if e.Seq < p.write.Seq {
		near = 2
	}
	if movesMoney(e) || e.Verb == flow.Next || p.recordsSending(e) || p.distance(e) <= near || p.Serving(e) != nil && !p.write.Frame.Within(p.Serving(e).At.Frame) {
		return false
	}
	if e.Frame.Thread != p.write.Frame.Thread {
		return true
	}
	if e.Seq < p.write.Seq && !p.Meets(p.Failing(p.write.Path, e), p.Reached(e)) {
		return false
	}
	return !p.failsWith(e)
}

var (
	historyTable = regexp.MustCompile(`(^|_)(histor(y|ies)|revisions?)$`)
	settlingPost = regexp.MustCompile(`^HTTP .*/(cancel|delete|remove|revoke|stop|logout|purge|invalidate)/?$`)
	auditCall    = regexp.MustCompile(`\.(Create|Add|Record|Write|Send)\w*(Audit|Log|Metric)s?$`)
)

// isBookkeeping reports whether a second e costs next to nothing: it adds a line with no amount to a history, draws
// a number, or ends something.
func isBookkeeping(e *flow.Event) bool {
	switch {
	case e.Listed:
		return false
	case e.Verb == flow.Send:
		return settlingPost.MatchString(e.Name) || auditCall.MatchString(e.Name)
	case e.Store != flow.Database || movesMoney(e) || e.Verb != flow.Insert:
		return drawsNumber(e)
	}
	holdsAmount := func(set flow.Assignment) bool {
		return isQuantity(set.Column)
	}
	return historyTable.MatchString(e.Table) && len(e.Sets) > 0 && !slices.ContainsFunc(e.Sets, holdsAmount) || drawsNumber(e)
}

var (
	quantityColumn = regexp.MustCompile(`points?|coins?|quantity|qty|stock|delta|value|score`)
	sequenceColumn = regexp.MustCompile(`^(nonce|(next|last)_(id|no|number|index|nonce))$`)
	sequenceTable  = regexp.MustCompile(`(^|_)(uniq_?ids?|ids?|seq|sequences?|serials?|counters?)$`)
)

func isQuantity(column string) bool {
	return flow.IsAmount(column) || quantityColumn.MatchString(column)
}

// drawsNumber reports whether e only takes the next number of a series, in which a gap does no harm.
func drawsNumber(e *flow.Event) bool {
	varies := func(set flow.Assignment) bool { return !set.Value.IsConstant() }
	if e.Verb == flow.Insert && !movesMoney(e) {
		return sequenceTable.MatchString(e.Table) && (len(e.Sets) <= 1 || !slices.ContainsFunc(e.Sets, varies))
	}
	return e.IsWrite() && !slices.ContainsFunc(e.Accumulated(), func(column string) bool {
		return !sequenceColumn.MatchString(column) && (!sequenceTable.MatchString(e.Table) || len(race.Keys(e)) > 0)
	})
}

var sentColumn = regexp.MustCompile(`notif|remind|(^|_)(sent|mailed|emailed)(_|$)`)

// recordsSending reports whether the write is there to note that the notice e has gone out.
func (p pair) recordsSending(e *flow.Event) bool {
	return e.Verb == flow.Send && e.Seq < p.write.Seq && slices.ContainsFunc(p.write.Sets, func(set flow.Assignment) bool {
		return sentColumn.MatchString(set.Column) && !set.IsCarried() && p.Demand(p.read, p.path).Tests(set.Column)
	})
}

// failsWith reports whether a function that reaches both the read and the effect fails when the effect does.
func (p pair) failsWith(e *flow.Event) bool {
	for f := flow.CommonFrame(p.read.Frame, e.Frame); f != nil; f = f.Caller.Frame {
		if err := f.Error(p.Machine); err != nil {
			return !p.Meets(p.Failing(p.And(f.Returned, p.IsNil(err)), e), p.Reached(e))
		}
		if f.Func.SSA.Parent() == nil {
			break
		}
	}
	return slices.ContainsFunc(p.Events[e.Seq:], func(later *flow.Event) bool {
		return later.Verb == flow.Respond && p.Failing(later.Path, e) != p.Reached(later)
	})
}
