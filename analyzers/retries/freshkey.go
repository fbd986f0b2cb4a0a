package retries

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
	"github.com/idemlint/idemlint/internal/memo"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/result"
)

// perAttempt holds the origins of what differs between attempts.
const perAttempt = flow.FromRandom | flow.FromClock

// keysOf returns the idempotency keys that e is given.
func keysOf(e *flow.Event) []*flow.Value {
	if (e.Verb == flow.Send || e.Verb == flow.Guard) && e.Key != nil {
		return []*flow.Value{e.Key}
	}
	var keys []*flow.Value
	for _, set := range e.Sets {
		if libs.KeyName(set.Column) {
			keys = append(keys, set.Value)
		}
	}
	return keys
}

func (in *inspector) checkKeys(run *model.Run, rows []rowRetry) {
	for _, use := range run.Events {
		in.noteReadBack(run, use)
		for _, key := range keysOf(use) {
			if !key.Has(perAttempt) {
				continue
			}
			for _, alt := range run.AlternativesUnder(use.Path, key) {
				in.checkKey(run, use, alt, rows)
			}
		}
	}
}

// noteReadBack notes the tables from which a stored key goes out again.
func (in *inspector) noteReadBack(run *model.Run, use *flow.Event) {
	if use.Verb != flow.Send && use.Verb != flow.Guard {
		return
	}
	note := func(v *flow.Value, isKey func(column string) bool) {
		v.Walk(func(v *flow.Value) bool {
			if v.Kind == flow.Row || v.Kind == flow.Column && isKey(v.Name) {
				in.note(run, v.Event.Table, func(t *table) { t.keyReadBack = true })
			}
			return v.Has(flow.FromRow) && v.Kind != flow.Column
		})
	}
	note(use.Key, func(string) bool { return true })
	note(use.Payload, libs.KeyName)
}

func (in *inspector) checkKey(run *model.Run, use *flow.Event, key flow.Alternative, rows []rowRetry) {
	mixed := key.Has(flow.FromRequest | flow.FromRow)
	for _, fresh := range freshParts(key.Value) {
		made := fresh.Event
		if !run.Meets(made.Path, key.Path) || isFallback(made.Place, use, mixed) {
			continue
		}
		retried := in.isMadeForEachAttempt(run, made, use, rows)
		var found madeKey
		if !retried && run.Serving(use) == nil {
			if found.root = detachedRoot(run, use); found.root == nil {
				continue
			}
		}
		if !retried && namesSomethingNew(run, fresh, use) {
			continue
		}
		if use.IsWrite() && !mixed {
			found.storedIn = use.Table
		}
		found.finding = keyFinding(run, fresh, use, mixed, retried)
		run.Then(func() { in.keys = append(in.keys, found) })
		return
	}
}

func keyFinding(run *model.Run, fresh *flow.Value, use *flow.Event, mixed, retried bool) model.Finding {
	source, made := flow.Describe(fresh), fresh.Event.Place
	f := run.Model.NewFinding(freshKey, maker(made, use, mixed), "")
	f.Message = fmt.Sprintf("this idempotency key is made from %s in a request that can come again, so the retry carries another key", source)
	if retried {
		f.Message = fmt.Sprintf("this idempotency key is made from %s anew for each attempt, so a retry after a time-out looks like new work", source)
	}
	f.Related = []result.Note{run.Note(made, source+" is taken here"), run.Note(use.Place, "the key is used here")}
	f.Fix = "derive the key from the request alone, such as its order id; or store it before the first attempt and read it back"
	return f
}

// madeKey is a finding that waits for all the runs.
type madeKey struct {
	finding  model.Finding
	root     *callgraph.Func // if set, an operation must reach it
	storedIn string          // if set, no code may read the key back from this table
}

func (in *inspector) reportKeys() {
	for _, key := range in.keys {
		readBack := key.storedIn != "" && in.named(key.storedIn).keyReadBack
		if !readBack && (key.root == nil || in.isRunBy(model.AnyOperation, key.root)) {
			in.model.Report(key.finding)
		}
	}
}

// freshParts returns the randomness and the readings of the clock that make the key differ between attempts.
func freshParts(key *flow.Value) []*flow.Value {
	var parts []*flow.Value
	key.Walk(func(v *flow.Value) bool {
		if v.Kind == flow.Fresh && v.Has(perAttempt) {
			parts = append(parts, v)
		}
		return v.Has(perAttempt) && !isPeriod(v) && !mayDropParts(v)
	})
	return parts
}

// mayDropParts reports whether v is some part of a record, taken in a way that was not followed.
func mayDropParts(v *flow.Value) bool {
	isRecord := func(arg *flow.Value) bool { return arg != nil && arg.Unboxed().Kind == flow.Struct }
	return v.Kind == flow.Field || v.Callee != nil && v.Callee.Own && slices.ContainsFunc(v.Args, isRecord)
}

// isPeriod reports whether v numbers the minutes, or longer periods, of the clock.
func isPeriod(v *flow.Value) bool {
	if v.Kind != flow.Binary || v.Name != "/" || v.Args[0].Name != "Unix" {
		return false
	}
	seconds, known := v.Args[1].Int()
	return !known || seconds >= 60
}

// isMadeForEachAttempt reports whether a failure of the call that carries the key leads to another key.
func (in *inspector) isMadeForEachAttempt(run *model.Run, made, use *flow.Event, rows []rowRetry) bool {
	if use.IsWrite() {
		return false
	}
	if slices.ContainsFunc(in.retriesOf(run, use), func(r repetition) bool { return r.contains(made.Place) }) {
		return true
	}
	polledAgain := func(r rowRetry) bool { return r.call == use && made.Seq > r.poll.Seq }
	return slices.ContainsFunc(rows, polledAgain) && !isStoredBefore(run, made, use)
}

// namesSomethingNew reports whether the fresh value belongs to a thing that the request creates, as its id or its
// date. The key then rightly names that thing.
func namesSomethingNew(run *model.Run, fresh *flow.Value, use *flow.Event) bool {
	made := fresh.Event
	switch {
	case fresh.Has(flow.FromClock):
		return slices.ContainsFunc(use.Sets, func(set flow.Assignment) bool {
			return !libs.KeyName(set.Column) && !stampColumn(set.Column) && holds(set.Value, made)
		})
	case use.IsWrite():
		return slices.ContainsFunc(run.Events[made.Seq:use.Seq+1], func(write *flow.Event) bool {
			return slices.ContainsFunc(write.Sets, func(set flow.Assignment) bool {
				return flow.IsIdentity(write, set.Column) && !libs.KeyName(set.Column) && holds(set.Value, made)
			})
		})
	}
	return isStoredBefore(run, made, use) || use.Channel == flow.Message && becomesID(made.Place)
}

var stampColumn = memo.Matcher(`^(created|updated|modified|inserted)`)

func isID(name string) bool {
	return !libs.KeyName(name) && (strings.HasSuffix(name, "ID") || strings.HasSuffix(name, "Id"))
}

// holds reports whether v is made of what was made at the event.
func holds(v *flow.Value, made *flow.Event) bool {
	return slices.ContainsFunc(freshParts(v), func(part *flow.Value) bool { return part.Event == made })
}

// isStoredBefore reports whether the random value is in a row by the time that it is sent.
func isStoredBefore(run *model.Run, made, use *flow.Event) bool {
	stores := func(set flow.Assignment) bool { return set.Value.Has(flow.FromRandom) && holds(set.Value, made) }
	return slices.ContainsFunc(run.Events[:use.Seq], func(e *flow.Event) bool {
		return e.IsWrite() && e.Store != flow.Memory && slices.ContainsFunc(e.Sets, stores) && run.Together(e, use) != cond.False
	})
}

// becomesID reports whether the value, once returned, goes straight into a record's field for an id.
func becomesID(made flow.Place) bool {
	for at := made; at.Frame != nil; at = at.Frame.Caller {
		if v, ok := at.Site.(ssa.Value); ok && slices.ContainsFunc(*v.Referrers(), storesID) {
			return true
		}
		if at.Frame.Begin != at.Frame.End {
			break
		}
	}
	return false
}

func storesID(instr ssa.Instruction) bool {
	store, ok := instr.(*ssa.Store)
	return ok && isID(fieldName(store.Addr))
}

// maker returns the place in the function that makes the key: the one that mixes the fresh value with the request's
// own, or else the one that passes it on.
func maker(made flow.Place, use *flow.Event, mixed bool) flow.Place {
	common := flow.CommonFrame(made.Frame, use.Frame)
	for made.Frame != common && made.Frame.Caller.Frame != nil {
		if result := made.Frame.Result; mixed && result != nil && result.Has(flow.FromRequest|flow.FromRow) {
			break
		}
		made = made.Frame.Caller
	}
	return made
}
