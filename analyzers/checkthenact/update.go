package checkthenact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/schema"
	"github.com/idemlint/idemlint/internal/sqltext"
)

// checkUpdate judges a write to a row that the read found.
func (p pair) checkUpdate() {
	if !p.checkState() && !p.checkAmount() {
		p.noteWriteBack()
	}
}

// isProtected reports whether a second run's write is kept out, or is refused and noticed.
func (p pair) isProtected() bool {
	return p.Isolated(p.read, p.write) || p.isLocked() || p.ClaimFor(p.read, p.write) != nil
}

// checkState judges a write that changes what was tested, and reports whether it is one.
func (p pair) checkState() bool {
	spends := func(path cond.Cond) bool { return p.Demand(p.read, path).Spent(p.write) != "" }
	column := p.Demand(p.read, p.path).Spent(p.write)
	if column == "" {
		return false
	}
	if p.isSpentAlready() || p.isLocked() || p.isRepeated(func(again pair) bool {
		return race.SameRow(again.read, p.write) && p.Demand(again.read, again.path).Spent(p.write) != ""
	}) {
		return true
	}
	secret := p.spendsSecret(column)
	if !secret && p.isRemoval(column) {
		return false
	}
	effects := p.dependents(spends)
	if effect := p.early(effects); effect != nil {
		p.reportLate(effect, column)
		return true
	}
	repeats := race.Repeats(p.read, p.write)
	if repeats {
		effects = slices.DeleteFunc(effects, func(e *flow.Event) bool { return p.Blocks(p.write, e) })
	} else if p.write.IsEffect() {
		effects = append(effects, p.write)
	}
	if p.isProtected() || repeats && len(effects) == 0 && p.heedsCount() {
		return true
	}
	f := p.finding(racyUpdate, column)
	f.Related = []result.Note{p.Note(p.read.Place, "read here: "+f.Subject), p.Note(p.write.Place, "written here, without repeating the test")}
	f.Fix = fmt.Sprintf("repeat the test of %s in the write's WHERE and go on only if the row count is 1,\nor read the row FOR UPDATE in the same transaction", column)
	if repeats {
		f.Related[1].Message, f.Fix = "written here, and the row count is ignored", "go on only if the write's row count is 1"
	}
	if p.write.Store != flow.Database {
		f.Fix = "take the key in one step (GETDEL, LoadAndDelete), or go on only if the deletion removed it"
	}
	switch op := p.Serving(p.write); {
	case len(effects) > 0:
		f.Message = fmt.Sprintf("two requests can both pass the test of %s, and each %s", f.Subject, effects[0].Describe())
		f.Related = append(f.Related, p.Note(effects[0].Place, "the effect is here"))
	case secret && p.grants():
		f.Message = fmt.Sprintf("two requests can both find the one-time secret in %s before either spends it", f.Subject)
	case op != nil && op.IsHeld() && !repeats:
		f.Message = fmt.Sprintf("two copies of a required operation can both pass the test of %s and both change it", f.Subject)
	default:
		p.noteHandOff(f, column, repeats)
		return false
	}
	p.Report(f)
	return true
}

// isSpentAlready reports whether an earlier write has always changed what was tested, so that the race is that one's.
func (p pair) isSpentAlready() bool {
	demand := p.Demand(p.read, p.path)
	return slices.ContainsFunc(p.Events[p.read.Seq+1:p.write.Seq], func(earlier *flow.Event) bool {
		return earlier.IsWrite() && race.SameRow(p.read, earlier) && p.Implies(p.path, p.Reached(earlier)) && demand.Spent(earlier) != ""
	})
}

// heedsCount reports whether the code does anything different when the write changes no row.
func (p pair) heedsCount() bool {
	asks := p.DependsOn(p.write.Missed)
	return slices.ContainsFunc(p.Branches, func(b flow.Branch) bool { return b.Seq > p.write.Seq && asks(b.Test) })
}

var (
	secretName = regexp.MustCompile(`token|code|secret|nonce|otp|digest|challenge|ticket|voucher|invit|magic|verif|reset|saml|authn|oauth`)
	// removal matches what marks a row as deleted.
	removal = regexp.MustCompile(`^(is_)?(deleted|archived|removed)(_at)?$`)
)

// spendsSecret reports whether the row was found by a secret of the request's, which the write uses up.
func (p pair) spendsSecret(column string) bool {
	return slices.ContainsFunc(race.OwnKeys(p.read), func(key flow.Test) bool {
		if p.read.Store != flow.Database {
			return key.Value.Has(flow.FromRequest) && p.write.Verb == flow.Delete
		}
		named := secretName.MatchString(key.Column) && !notSecret.MatchString(key.Column) || secretName.MatchString(p.read.Table) && !flow.IsIdentity(p.read, key.Column) && !notSecret.MatchString(key.Column)
		return named && key.Value.Has(flow.FromRequest) && column != ""
	})
}

var notSecret = regexp.MustCompile(`_id$|^(name|email|currency|country|zip|postal|product|plan|lang|locale|asset|slug)`)

// isRemoval reports whether the write only takes a row out of sight. To do that twice, with what goes with it, is ordinary.
func (p pair) isRemoval(column string) bool {
	if p.write.Verb == flow.Delete {
		takesWork := race.IsPoll(p.read) && (p.read.Many || p.read.Poller() != nil)
		return !takesWork && !slices.ContainsFunc(p.Effects, func(e *flow.Event) bool {
			return e.Seq > p.read.Seq && movesMoney(e) && p.OnlyIfFound(p.Together(p.read, e), p.read) && race.ReadsFrom(amountsOf(e), p.read)
		})
	}
	return removal.MatchString(column) || removal.MatchString(p.write.Assigned(column).Value.Name)
}

func amountsOf(e *flow.Event) *flow.Value {
	values := []*flow.Value{e.Payload}
	for _, set := range e.Sets {
		values = append(values, set.Value)
	}
	return flow.Term(flow.Tuple, "", values...)
}

// grants reports whether finding the secret gets the request anything: another write, or the row's content.
func (p pair) grants() bool {
	if slices.ContainsFunc(p.Events[p.read.Seq+1:], func(e *flow.Event) bool {
		return e != p.write && (e.Verb == flow.Insert || e.Verb == flow.Update) && e.Store == flow.Database && !e.IsLog() && !race.SameTable(e, p.read) &&
			p.Meets(p.path, p.Reached(e)) && p.OnlyIfFound(p.Together(p.read, e), p.read)
	}) {
		return true
	}
	frame := p.decider()
	if frame == nil || frame.Result == nil {
		return false
	}
	if err := frame.Error(p.Machine); err != nil && !p.Meets(p.path, p.Healthy(p.And(frame.Returned, p.IsNil(err)))) {
		return false
	}
	p.Path = p.path
	defer func() { p.Path = cond.True }()
	results := []*flow.Value{frame.Result}
	if frame.Result.Kind == flow.Tuple {
		results = frame.Result.Args
	}
	return p.read.Store != flow.Memory && slices.ContainsFunc(results, func(v *flow.Value) bool {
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

// checkAmount judges arithmetic on what was read, and reports whether the write has any.
func (p pair) checkAmount() bool {
	demand := p.Demand(p.read, p.path)
	for _, set := range p.write.Sets {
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
		if base != p.read && (p.isChargedAlready(set.Column) || p.isCopyOfRow() || p.isRateLimit(set)) {
			return true
		}
		if !p.isProtected() && (base != nil || !isBounded(p.write, set)) {
			p.reportAmount(set, base == p.read)
		}
		return true
	}
	return false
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

// isRateLimit reports whether the write counts one more attempt in a cache. Such a limit is meant to be rough.
func (p pair) isRateLimit(set flow.Assignment) bool {
	step, known := set.Value.Unboxed().Int()
	return p.write.Store != flow.Database && set.Sign > 0 && known && step == 1 && !slices.ContainsFunc(p.Effects, func(e *flow.Event) bool {
		return e != p.write && e.Seq > p.read.Seq && e.Frame.Within(p.decider()) && p.Meets(p.path, p.Reached(e))
	})
}

// isCopyOfRow reports whether the key that was read is a cache, which is filled from the database when it is missing.
func (p pair) isCopyOfRow() bool {
	return p.read.Store != flow.Database && slices.ContainsFunc(p.Events[p.read.Seq:p.write.Seq], func(fill *flow.Event) bool {
		return fill.Verb == flow.Insert && race.SameTable(fill, p.read) && fill.Payload != nil && fill.Payload.Has(flow.FromRow)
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
		if at < 0 || p.heedsCount() {
			return
		}
		unheeded = p.Effects[at]
	}
	f := p.finding(racyUpdate, set.Column)
	f.Related = []result.Note{p.Note(p.read.Place, "read here: "+f.Subject), p.Note(p.write.Place, "written here")}
	f.Fix = fmt.Sprintf("do the sum and its test in one statement: UPDATE %s SET %s = %[2]s - $1 WHERE <its key> AND %[2]s >= $1,\n"+
		"and go on only if the row count is 1; or read the row FOR UPDATE in the same transaction", p.write.Table, set.Column)
	switch {
	case unheeded != nil:
		f.Message = fmt.Sprintf("the write to %s can change no row, yet the row count is ignored and the request %s", f.Subject, unheeded.Describe())
		f.Fix = "go on only if the write's row count is 1"
	case lost:
		f.Message = fmt.Sprintf("two requests can both read the same %s, and the second write wipes out the first", f.Subject)
	default:
		f.Message = fmt.Sprintf("two requests can both pass the test of %s, and together go past its limit", f.Subject)
	}
	if p.write.Store != flow.Database {
		f.Fix = "change the value in one step: INCRBY, or one hold of the mutex"
	}
	p.Report(f)
}

// checkSum judges a row that is added to a sum which was tested.
func (p pair) checkSum() {
	addsToSum := race.Matches(p.read, p.write)
	tested := func(p pair) bool { return p.read.Sums && p.Demand(p.read, p.path).Bounds(flow.SumColumn, isComparison) }
	if !addsToSum || !tested(p) || p.isRepeated(func(again pair) bool { return tested(again) && race.Matches(again.read, again.write) }) || p.isProtected() {
		return
	}
	f := p.finding(racyUpdate, race.Columns(race.OwnKeys(p.read))...)
	f.Message = fmt.Sprintf("two requests can both pass the test of the sum over %s, and each adds a row to it", f.Subject)
	f.Related = []result.Note{p.Note(p.read.Place, "summed here"), p.Note(p.write.Place, "added to here")}
	f.Fix = "first lock the row that the sum belongs to FOR UPDATE, in the same transaction; or make the transaction SERIALIZABLE"
	p.Report(f)
}

// checkLease judges an update that picks its rows by a subquery, which locks nothing.
func (p pair) checkLease() {
	at := slices.IndexFunc(p.write.Tests, func(t flow.Test) bool {
		set := p.write.Assigned(t.Column)
		return t.Stale && set != nil && race.Fails(t, set.Value)
	})
	if at < 0 || race.SelfSpent(p.write) != "" || p.Dialect(p.write) != schema.PostgreSQL {
		return
	}
	if lock := p.LockFor(p.read, p.write, false); lock != nil && lock != p.write {
		return
	}
	effects := p.dependents(func(path cond.Cond) bool { return p.OnlyIfFound(path, p.write) })
	if len(effects) == 0 {
		return
	}
	f := p.finding(racyUpdate, p.write.Tests[at].Column)
	f.Message = fmt.Sprintf("two workers can both lease the same row of %s, and each %s", p.write.Table, effects[0].Describe())
	f.Related = []result.Note{p.Note(effects[0].Place, "the effect is here")}
	f.Fix = "end the subquery with FOR UPDATE SKIP LOCKED, or repeat its test in the outer WHERE"
	p.Report(f)
}
