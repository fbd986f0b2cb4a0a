package checkthenact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// checkAmount judges arithmetic on what was read, and reports whether the write has any.
func (p pair) checkAmount() bool {
	demand := p.Demand(p.read, p.path)
	for _, set := range p.write.Changes() {
		base := set.Base(p.write)
		if set.Sign == 0 && base == nil {
			continue
		}
		tested := demand.Bounds(set.Column, isComparison) && !p.isRepeated(func(again pair) bool {
			return race.SameRow(again.read, p.write) && p.Demand(again.read, again.path).Bounds(set.Column, isComparison)
		})
		if !tested && (base != p.read || p.onlyCounts(set)) || flow.IsTally(set.Column) || p.write.Store != flow.Database && flow.IsTally(strings.Trim(p.write.Table, ":*")) {
			continue
		}
		if p.isStoredAlready(set) || base != p.read && (p.isChargedAlready(set.Column) || p.isCopyOfRow() || p.isRateLimit(set)) {
			return true
		}
		if !p.isSerialised() && (base != nil || !isBounded(p.write, set)) {
			p.reportAmount(set, base == p.read)
		}
		return true
	}
	return false
}

var (
	stockColumn = regexp.MustCompile(`stock|inventory|^(qty|quantity|points|coins)$`)
	// heldColumn matches what is only set aside. A floor on its release is a precaution, which nobody needs to hear of.
	heldColumn = regexp.MustCompile(`lock|frozen|freeze|reserv|hold|held|pending|used|total`)
)

// checkDebit judges a debit that is its own test, and whose refusal nobody notices.
func (p pair) checkDebit() {
	for _, set := range p.write.Sets {
		floor := p.write.Tested(set.Column)
		if set.Sign >= 0 || floor == nil || floor.Op != ">=" || floor.Value.ID != set.Value.ID || set.Value.IsConstant() {
			continue
		}
		wasRead := slices.ContainsFunc(p.Events[:p.write.Seq], func(e *flow.Event) bool { return e.Verb == flow.Read && race.SameTable(e, p.write) })
		if (flow.IsAmount(set.Column) || stockColumn.MatchString(set.Column)) && !heldColumn.MatchString(set.Column) && !wasRead && !p.isLocked() {
			p.reportAmount(set, false)
		}
	}
}

// isSerialised is like isProtected, for an amount. Two different requests race for one, so a claim on a request's own
// key does not keep them apart.
func (p pair) isSerialised() bool {
	return p.Isolated(p.read, p.write) || p.isLocked() || p.RowClaimFor(p.read, p.write) != nil
}

// onlyCounts reports whether the write keeps a job's own count of what it has done.
func (p pair) onlyCounts(set flow.Assignment) bool {
	return !set.Value.Has(flow.FromRequest) && (p.write.Verb == flow.Insert || p.write.Loop != p.read.Loop) && strings.HasSuffix(set.Column, "count")
}

// isChargedAlready reports whether an earlier write has changed the tested amount, so that the race is that one's.
func (p pair) isChargedAlready(column string) bool {
	return slices.ContainsFunc(p.Events[p.read.Seq+1:p.write.Seq], func(earlier *flow.Event) bool {
		return earlier.IsWrite() && slices.Contains(earlier.Accumulated(), column) && race.SameRow(p.read, earlier) && p.Meets(p.path, p.Reached(earlier))
	})
}

// isStoredAlready reports whether an earlier write has stored this very sum, so that the race is that one's.
func (p pair) isStoredAlready(set flow.Assignment) bool {
	sums := p.AlternativesUnder(p.path, set.Value)
	return set.Sign == 0 && slices.ContainsFunc(p.Events[p.read.Seq+1:p.write.Seq], func(earlier *flow.Event) bool {
		stored := earlier.Assigned(set.Column)
		if stored == nil || !race.SameTable(earlier, p.write) || !p.Meets(p.path, p.Reached(earlier)) {
			return false
		}
		return slices.ContainsFunc(sums, func(sum flow.Alternative) bool { return sum.Kind == flow.Binary && sum.ID == stored.Value.ID })
	})
}

// isRateLimit reports whether the write counts one more attempt in a cache. Such a limit is meant to be rough.
func (p pair) isRateLimit(set flow.Assignment) bool {
	step, known := set.Value.Unboxed().Int()
	return p.write.Store != flow.Database && set.Sign > 0 && known && step == 1 && !slices.ContainsFunc(p.Effects, func(e *flow.Event) bool {
		return e.Store != p.write.Store && e.Seq > p.read.Seq && e.Frame.Within(p.decider()) && p.Meets(p.path, p.Reached(e))
	})
}

// isComparison reports whether the test is of how large a value is, and not of whether there is one.
func isComparison(a *flow.Atom) bool {
	return a.Relation == flow.Below || a.Relation == flow.IsTrue && a.Left.Kind == flow.Result && comparisons.MatchString(a.Left.Name)
}

var comparisons = regexp.MustCompile(`^(Less|Greater|IsNeg|IsPos)`)

// isBounded reports whether a CHECK limits the column on the side towards which the write moves it.
func isBounded(write *flow.Event, set flow.Assignment) bool {
	return write.Schema != nil && slices.ContainsFunc(write.Schema.Checks, func(check *sqltext.Expr) bool {
		if check.Kind != sqltext.Operator || len(check.Args) != 2 || !slices.Contains([]string{"<", "<=", ">", ">="}, check.Name) {
			return false
		}
		smaller, larger := check.Args[0], check.Args[1]
		if check.Name[0] == '>' {
			smaller, larger = larger, smaller
		}
		// An amount that is added may be negative.
		return hasTerm(smaller, set.Column, set.Sign > 0) || hasTerm(larger, set.Column, set.Sign < 0 || !set.Value.IsConstant())
	})
}

// hasTerm reports whether the column is added to the expression, or else whether it is taken from it.
func hasTerm(e *sqltext.Expr, column string, added bool) bool {
	if e.Kind == sqltext.Column {
		return added && e.Name == column
	}
	for i, arg := range e.Args {
		if hasTerm(arg, column, added != (e.Name == "-" && i == len(e.Args)-1)) {
			return true
		}
	}
	return false
}

func (p pair) reportAmount(set flow.Assignment, lost bool) {
	var unheeded *flow.Event
	if race.Repeats(p.read, p.write) {
		at := slices.IndexFunc(p.Effects, func(e *flow.Event) bool {
			return e != p.write && e.Seq > p.read.Seq && p.Meets(p.path, p.Reached(e)) && (e.Seq > p.write.Seq || e.Tx != nil && e.Tx == p.write.Tx) && !p.Blocks(p.write, e)
		})
		if at < 0 && !lost || p.heedsCount() {
			return
		}
		if unheeded = p.write; at >= 0 {
			unheeded = p.Effects[at]
		}
	}
	f := p.finding(racyUpdate, set.Column)
	f.Related = []result.Note{p.Note(p.read.Place, "read here: "+f.Subject), p.Note(p.write.Place, "written here")}
	f.Fault = fmt.Sprint(p.read.Written().Pos(), p.write.Written().Pos(), set.Column, p.attemptedLocks())
	if p.read == p.write {
		f.Related = f.Related[1:]
	}
	f.Fix = p.arithmeticFix(set)
	switch {
	case unheeded == p.write:
		f.Message = fmt.Sprintf("the slower of two writes to %s changes no row, yet the row count is ignored and its request succeeds", f.Subject)
		f.Fix = "if the write's row count is 0, read the row again and retry"
	case unheeded != nil:
		f.Message = fmt.Sprintf("the write to %s can change no row, yet the row count is ignored and the request %s", f.Subject, unheeded.Describe())
		f.Fix = "go on only if the write's row count is 1"
	case lost:
		f.Message = fmt.Sprintf("two requests can both read the same %s, and the second write wipes out the first", f.Subject)
	default:
		f.Message = fmt.Sprintf("two requests can both pass the test of %s, and together go past its limit", f.Subject)
	}
	switch p.write.Store {
	case flow.Redis:
		f.Fix = "change the value in one step: by INCRBY, testing what that returns; under WATCH; or in a script"
	case flow.Memory:
		f.Fix = "read and change the value in one hold of the mutex"
	}
	p.Report(f)
}

func (p pair) arithmeticFix(set flow.Assignment) string {
	const orLock = "or read the row FOR UPDATE in the same transaction"
	sign, limit := "+", "%[2]s + $1 <= <its limit>"
	if set.Direction(p.write) < 0 {
		sign, limit = "-", "%[2]s >= $1"
	}
	update := "UPDATE %s SET %s = %[2]s " + sign + " $1 WHERE <its key>"
	if !p.Demand(p.read, p.path).Bounds(set.Column, isComparison) {
		return fmt.Sprintf("let the database do the sum: "+update+";\n"+orLock, p.write.Table, set.Column)
	}
	return fmt.Sprintf("do the sum and its test in one statement: "+update+" AND "+limit+",\nand go on only if the row count is 1; "+orLock, p.write.Table, set.Column)
}
