package flow

import (
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/memo"
	"github.com/idemlint/idemlint/internal/schema"
)

var (
	isLogTable = memo.Matcher(`(^|[_.])(logs?|audits?|audit_\w+|audit(logs?|trails?|events?)|trails?|metrics?|traces?|telemetry)$|(^|\.)audit[_.]`)
	// isTally matches the columns that count how often something was done or tried: metrics, kept in a row.
	isTally = memo.Matcher(`(^|_)(version|revision|rev|attempts?|tries|retries|retry|views?|hits?|visits?|failures?|failed|errors?|requests?|seq|sequence|generation|sort|(sort|display)_order|position|notify|notif\w+|callbacks?|resends?|interval|backoff|delay|cursor|checkpoint)(_count|_cnt|_num|_number|_times)?$`)
	// isPaidUntil matches the dates that are extended by what was bought.
	isPaidUntil = memo.Matcher(`expir|until`)
	isMoment    = memo.Matcher(`_(at|on|date)$`)
	isAmount    = memo.Matcher(`amount|cents|balance|price|total|(^|_)(m?sats?|fee|credits?|quota|funds)(_|$)`)
)

// IsTally reports whether the column only counts tries, views, changes or places in a list.
func IsTally(column string) bool { return isTally(column) }

// IsAmount reports whether the name is that of an amount of money.
func IsAmount(name string) bool { return isAmount(name) }

// HoldsAmounts reports whether the event's table has a column for an amount of money.
func (e *Event) HoldsAmounts() bool {
	return e.Schema != nil && slices.ContainsFunc(e.Schema.Columns, func(c schema.Column) bool { return IsAmount(c.Name) })
}

// IsLog reports whether the event goes to a table that is named as a log or an audit trail.
func (e *Event) IsLog() bool {
	return e.Store == Database && !e.Listed && isLogTable(e.Table)
}

// IsEffect reports whether the event must not happen twice.
func (e *Event) IsEffect() bool {
	switch {
	case e.Harmless:
		return false
	case e.Verb == Send || e.Verb == Next:
		return true
	case e.Verb == Insert && e.Store == Database:
		return !e.IsLog()
	case e.Verb == Insert || e.Verb == Update:
		return e.Store != Memory && len(e.Accumulated()) > 0
	}
	return false
}

// Accumulated returns the columns that a write adds to or takes from, in the store or by way of a value read from it.
func (e *Event) Accumulated() []string {
	var columns []string
	for _, set := range slices.Concat(e.Sets, e.Merges) {
		if (set.Sign != 0 || (e.Verb != Insert || e.Conflict == Overwrite && e.Store == Database) && set.Base(e) != nil) && (e.Listed || !IsTally(set.Column)) && (set.Sign >= 0 || !e.holdsSet(set.Column)) {
			columns = append(columns, set.Column)
		}
	}
	return columns
}

// Changes returns what the write does to a row that is there already.
func (e *Event) Changes() []Assignment {
	if len(e.Merges) > 0 {
		return e.Merges
	}
	return e.Sets
}

// holdsSet reports whether the column is JSON, from which a member can be taken twice without harm.
func (e *Event) holdsSet(column string) bool {
	return e.Schema != nil && e.Schema.Column(column) != nil && e.Schema.Column(column).Type == "jsonb"
}

// Base returns the read whose value of the same column the assignment adds to or takes from, or nil.
func (a *Assignment) Base(write *Event) *Event {
	base, _ := a.arithmetic(write)
	return base
}

// Direction returns +1 if the assignment adds to what the column held, -1 if it takes from that, and 0 if it replaces it.
func (a *Assignment) Direction(write *Event) int {
	_, sign := a.arithmetic(write)
	return sign
}

func (a *Assignment) arithmetic(write *Event) (base *Event, sign int) {
	if a.Sign != 0 || !a.Value.Has(FromRow) || isMoment(a.Column) && !isPaidUntil(a.Column) {
		return nil, a.Sign
	}
	a.Value.Walk(func(v *Value) bool {
		operands, direction := a.starts(v)
		for _, operand := range operands {
			operand.Walk(func(old *Value) bool {
				if old.Kind == Column && old.Name == a.Column && old.Event.Table == write.Table {
					base, sign = old.Event, direction
				}
				return base == nil && old.Has(FromRow) && old.Kind != Concat && old.Name != "len" && (old.Kind != Field || !isTally(strings.ToLower(old.Name)))
			})
		}
		return base == nil && v.Has(FromRow) && v.Kind != Concat
	})
	return base, sign
}

// starts returns the operands that the sum, the difference or the extension v may start from.
func (a *Assignment) starts(v *Value) (operands []*Value, direction int) {
	switch {
	case v.Kind == Binary && v.Name == "+":
		return v.Args, +1
	case v.Kind == Binary && v.Name == "-":
		return v.Args[:1], -1
	case v.Kind == Result && (v.Name == "AddDate" || v.Name == "Add") && len(v.Args) > 0 && isPaidUntil(a.Column):
		return v.Args[:1], +1
	}
	return nil, 0
}

// IsCarried reports whether the assignment only puts back what the column held when its row was read, if one was.
func (a Assignment) IsCarried() bool {
	carried, changed := false, a.Sign != 0
	a.Value.Walk(func(v *Value) bool {
		switch {
		case v.Kind == Choice || v.Kind == Boxed:
			return true
		case v.Kind == Column && v.Name == a.Column:
			carried = true
		case !v.IsZero():
			changed = true
		}
		return false
	})
	return carried && !changed
}
