package checkthenact

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
)

// checkUpdate judges a write to a row that the read found.
func (p pair) checkUpdate() {
	if !p.changesOwnRow() && !p.checkState() && !p.checkPeriod() && !p.checkAmount() && !p.checkMove() {
		p.noteWriteBack()
	}
}

// isProtected reports whether a second run's write is kept out, or is refused and noticed.
func (p pair) isProtected() bool {
	return p.Isolated(p.read, p.write) || p.isLocked() || p.ClaimFor(p.read, p.write) != nil
}

// kindColumn matches the columns that say what a row is, and not how far its work has got.
var kindColumn = regexp.MustCompile(`(^|_)(provider|gateway|channel|method|currency|category|type|kind)$`)

// checkState judges a write that changes what was tested, and reports whether it is one.
func (p pair) checkState() bool {
	if !p.MaySpend(p.read, p.write) {
		return false
	}
	if p.Demand(p.read, p.path).Spent(p.write) == "" {
		p.path = p.pathToPayment()
	}
	demand := p.Demand(p.read, p.path)
	column := demand.Spent(p.write)
	onlyFilters := p.write.Verb != flow.Delete && kindColumn.MatchString(column) && !demand.Tests(column)
	// An upsert may or may not be of a row in a list.
	mayBeNew := p.write.Verb == flow.Insert && p.read.Many && !p.takesIDFromRead()
	if column == "" || onlyFilters || mayBeNew || p.isOnlyAdmission(column) {
		return false
	}
	if p.isSpentAlready() || p.isLocked() || p.isRepeated(func(again pair) bool {
		// What is tested again under a lock may stop the effect in ways that are not seen, such as by zeroing its amount.
		return race.SameRow(again.read, p.write) && (p.Demand(again.read, again.path).Spent(p.write) != "" || p.LooksAt(again.read, column) && again.isLocked())
	}) {
		return true
	}
	secret := p.spendsSecret()
	effects := p.dependents(func(e *flow.Event) bool {
		return p.Demand(p.read, p.Together(p.read, e)).Spent(p.write) != "" && !p.needsRowGone(e) && !p.createsRow(e)
	})
	if slices.ContainsFunc(effects, p.isTrippedBy) || p.savesIfChanged(column) && !movesMoney(p.write) && !slices.ContainsFunc(effects, movesMoney) {
		return false
	}
	if !secret && p.isRemoval(column) {
		// To remove a row twice, with what goes with it, is ordinary. To be credited twice for that is not.
		if effects = slices.DeleteFunc(effects, func(e *flow.Event) bool { return !p.paysForRemoval(e) }); len(effects) == 0 {
			return false
		}
	}
	return p.judgeSpending(column, effects, secret)
}

// pathToPayment returns the part of the path on which money moves because of a state that the write then changes, or
// else all of it. The write itself may be made whatever the state was.
func (p pair) pathToPayment() cond.Cond {
	if p.write.Verb != flow.Update {
		return p.path
	}
	for _, e := range p.Effects {
		if e.Seq > p.read.Seq && e != p.write && movesMoney(e) {
			if path := p.And(p.path, p.Reached(e)); path != cond.False && p.Demand(p.read, path).Spent(p.write) != "" {
				return path
			}
		}
	}
	return p.path
}

// judgeSpending judges a write after which the effects would not be done again, and reports whether that settles it.
func (p pair) judgeSpending(column string, effects []*flow.Event, secret bool) bool {
	if effect := p.early(effects); effect != nil {
		p.reportLate(effect, column)
		return true
	}
	if p.isProtected() {
		return true
	}
	repeats := race.Repeats(p.read, p.write)
	if repeats {
		effects = slices.DeleteFunc(effects, func(e *flow.Event) bool {
			// What a caller does after the loser's error is its way of handling that.
			return p.Blocks(p.write, e) || !movesMoney(e) && e.Seq > p.write.Seq && !e.Frame.Within(p.decider()) && p.heedsCount()
		})
	} else if p.write.IsEffect() && !p.storesSameSum() {
		effects = append(effects, p.write)
	}
	f := p.finding(racyUpdate, column)
	f.Related = []result.Note{p.Note(p.read.Place, "read here: "+f.Subject), p.Note(p.write.Place, "written here, without repeating the test")}
	f.Fix = fmt.Sprintf("repeat the test of %s in the write's WHERE and go on only if the row count is 1,\nor read the row FOR UPDATE in the same transaction", column)
	if repeats {
		f.Related[1].Message, f.Fix = "written here, and the row count is ignored", "go on only if the write's row count is 1"
	}
	if p.write.Store != flow.Database {
		f.Fix = "go on only if the deletion removed the key, or take it in one step (GETDEL, LoadAndDelete)"
	}
	switch op := p.Serving(p.write); {
	case len(effects) > 0:
		f.Message = fmt.Sprintf("two requests can both pass the test of %s, and each %s", f.Subject, effects[0].Describe())
		f.Related = append(f.Related, p.Note(effects[0].Place, "the effect is here"))
		f.Fault, f.Effect = p.fault(column, effects[0]), p.Model.Position(effects[0].Place)
	case secret && p.grantsLoser(repeats):
		f.Message = fmt.Sprintf("two requests can both find the one-time secret in %s before either spends it", f.Subject)
	case !repeats && slices.ContainsFunc(p.write.Changes(), mintsSecret):
		f.Message = fmt.Sprintf("two requests can both pass the test of %s, and the second overwrites the secret that the first was given", f.Subject)
	case !repeats && p.givesAway():
		f.Message = fmt.Sprintf("two requests can both pass the test of %s, and each is told that the row is now its own", f.Subject)
	case repeats:
		return p.heedsCount()
	case op != nil && op.IsHeld():
		f.Message = fmt.Sprintf("two copies of a required operation can both pass the test of %s and both change it", f.Subject)
	default:
		p.noteSetBack(f, column)
		// A sum that goes with a sure change of state is meant to be added once, and is.
		return p.write.IsEffect() && p.setsConstant(column)
	}
	p.Report(f)
	return true
}

// takesIDFromRead reports whether the write gives its row an id that comes from what was read.
func (p pair) takesIDFromRead() bool {
	return slices.ContainsFunc(p.write.Sets, func(set flow.Assignment) bool {
		return flow.IsIdentity(p.write, set.Column) && race.ReadsFrom(set.Value, p.read)
	})
}

func (p pair) setsConstant(column string) bool {
	set := p.write.Assigned(column)
	return set != nil && set.Value.IsConstant()
}

var progressColumn = regexp.MustCompile(`status|state|stage|step|phase|_id$|_by$`)

// savesIfChanged reports whether the column is only compared with its new content, to spare a write that changes nothing.
func (p pair) savesIfChanged(column string) bool {
	set, demand := p.write.Assigned(column), p.Demand(p.read, p.path)
	if set == nil || set.Value.IsConstant() || progressColumn.MatchString(column) || namesSecret(column) || !demand.Tests(column) {
		return false
	}
	return !demand.Bounds(column, func(a *flow.Atom) bool {
		return a.Relation != flow.Equals || a.Left.IsConstant() || a.Right.IsConstant()
	})
}

// storesSameSum reports whether two runs that read the same row both leave it with one sum added, and not with two.
func (p pair) storesSameSum() bool {
	return p.write.Verb == flow.Update && !slices.ContainsFunc(p.write.Accumulated(), func(column string) bool {
		set := p.write.Assigned(column)
		return set == nil || set.Base(p.write) != p.read || set.Value.Has(flow.FromRequest)
	})
}

// isOnlyAdmission reports whether only middleware reads and tests the column, to let the request in, and the handler
// writes it for reasons of its own.
func (p pair) isOnlyAdmission(column string) bool {
	handler := p.handlerOf(p.write)
	return handler != nil && !slices.ContainsFunc(p.Demand(p.read, p.path).Places(column), func(test flow.Place) bool { return test.Frame.Within(handler) })
}

// createsRow reports whether e inserts the very row that was looked for, before the write, as a get-or-create does.
func (p pair) createsRow(e *flow.Event) bool { return e.Seq < p.write.Seq && race.Records(p.read, e) }

// needsRowGone reports whether e is reached only when a second look-up misses the row that the read found.
func (p pair) needsRowGone(e *flow.Event) bool {
	return slices.ContainsFunc(p.Events[p.read.Seq+1:e.Seq], func(again *flow.Event) bool {
		return again.Verb == flow.Read && len(again.Tests) <= len(p.read.Tests) && race.SameRow(p.read, again) && p.OnlyIfMissed(p.Together(again, e), again)
	})
}

// isSpentAlready reports whether an earlier write has always changed what was tested, so that the race is that one's.
func (p pair) isSpentAlready() bool {
	demand := p.Demand(p.read, p.path)
	return slices.ContainsFunc(p.Events[p.read.Seq+1:p.write.Seq], func(earlier *flow.Event) bool {
		return earlier.IsWrite() && race.SameRow(p.read, earlier) && p.Implies(p.path, p.Reached(earlier)) && demand.Spent(earlier) != ""
	})
}

// heedsCount reports whether the code does anything different when the write changes no row, or tells its caller.
func (p pair) heedsCount() bool {
	asks := p.DependsOn(p.write.Missed)
	told := false
	p.Result.Walk(func(v *flow.Value) bool {
		told = told || (v.Kind == flow.Bool || v.Kind == flow.Choice) && asks(v.When)
		return !told && (v.Kind == flow.Tuple || v.Kind == flow.Choice)
	})
	return told || slices.ContainsFunc(p.Branches, func(b flow.Branch) bool { return b.Seq > p.write.Seq && asks(b.Test) })
}
