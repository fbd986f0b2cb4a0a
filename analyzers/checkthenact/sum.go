package checkthenact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// A balance that is kept as rows, which a new row adds to.

// isLimitOfSum also takes the test of whether anything is left, once the sum is taken off.
func isLimitOfSum(a *flow.Atom) bool {
	return isComparison(a) || a.Relation == flow.Equals && a.Right.IsZero() && a.Left.Kind == flow.Binary
}

// summedColumn returns the column whose sum over the rows that were read has a limit on the path, or "".
func (p pair) summedColumn() string {
	demand := p.Demand(p.read, p.path)
	if p.read.Sums {
		return map[bool]string{true: flow.SumColumn}[demand.Bounds(flow.SumColumn, isLimitOfSum)]
	}
	if at := slices.IndexFunc(p.write.Sets, p.carriesBalanceOn); at >= 0 {
		return p.write.Sets[at].Column
	}
	if !p.read.Many || !demand.IsMade() {
		return ""
	}
	for _, set := range p.write.Sets {
		// What is compared once the loop over the rows has ended is about all of them.
		isLimit := func(a *flow.Atom) bool {
			return isLimitOfSum(a) && (a.Place.Loop == nil || a.Place.Loop.Contains(p.read.Place)) && (addsUp(a.Left, p.read) || addsUp(a.Right, p.read))
		}
		if isQuantity(set.Column) && !set.Value.IsConstant() && demand.Bounds(set.Column, isLimit) {
			return set.Column
		}
	}
	return ""
}

// carriesBalanceOn reports whether a new line of a ledger takes its balance from the last.
func (p pair) carriesBalanceOn(set flow.Assignment) bool {
	return p.write.Conflict == flow.Refuse && strings.Contains(set.Column, "balance") && set.Base(p.write) == p.read
}

func addsUp(v *flow.Value, read *flow.Event) bool {
	found := false
	v.Walk(func(v *flow.Value) bool {
		found = found || v.Kind == flow.Binary && (v.Name == "+" || v.Name == "-") && race.ReadsFrom(v.Args[1], read)
		return !found && v.Has(flow.FromRow)
	})
	return found
}

// takesNextPlace reports whether the new row has a unique key that is worked out from the rows that were read, such as
// their number. Two runs that read the same rows then collide.
func (p pair) takesNextPlace() bool {
	return p.takesIDFromRead() || slices.ContainsFunc(p.Claims(p.write), func(claim race.Claim) bool {
		return !claim.Assumed && slices.ContainsFunc(claim.Keys, func(key *flow.Value) bool { return race.ReadsFrom(key, p.read) })
	})
}

// checkSum judges a row that is added to a sum which was tested.
func (p pair) checkSum() {
	addsToSum := race.Matches(p.read, p.write) && !p.write.IsLog()
	tested := func(p pair) bool { return p.summedColumn() != "" }
	if !addsToSum || !tested(p) || p.isRepeated(func(again pair) bool { return tested(again) && race.Matches(again.read, again.write) }) || p.isSerialised() || p.takesNextPlace() {
		return
	}
	f := p.finding(racyUpdate, race.Columns(race.OwnKeys(p.read))...)
	f.Fault = p.fault(p.summedColumn(), p.write)
	f.Message = fmt.Sprintf("two requests can both pass the test of the sum over %s, and each adds a row to it", f.Subject)
	if slices.ContainsFunc(p.write.Sets, p.carriesBalanceOn) {
		f.Message = fmt.Sprintf("two requests can both read the same last balance in %s, and each adds a row that carries on from it", f.Subject)
	}
	f.Related = []result.Note{p.Note(p.read.Place, "summed here"), p.Note(p.write.Place, "added to here")}
	f.Fix = "first lock the row that the sum belongs to FOR UPDATE, in the same transaction; or make the transaction SERIALIZABLE"
	p.Report(f)
}
