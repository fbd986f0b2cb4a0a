package retries

import (
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/libs"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/result"
)

// storedKeys holds the findings on random keys that are stored, which are right if some code reads them back.
type storedKeys struct {
	waiting  []storedKey
	readBack map[string]bool // by table
}

type storedKey struct {
	finding model.Finding
	table   string
}

// keysOf returns the idempotency keys that e is given.
func keysOf(e *flow.Event) []*flow.Value {
	if (e.Verb == flow.Send || e.Verb == flow.Guard) && e.Key != nil {
		return []*flow.Value{e.Key}
	}
	var keys []*flow.Value
	for _, set := range e.Sets {
		if e.Verb == flow.Insert && libs.KeyName.MatchString(set.Column) {
			keys = append(keys, set.Value)
		}
	}
	return keys
}

func (in *inspector) checkKeys(run *model.Run) {
	for _, use := range run.Events {
		for _, key := range keysOf(use) {
			if use.Verb == flow.Send {
				in.noteReadBack(run, key)
			}
			if !key.Has(flow.FromRandom | flow.FromClock) {
				continue
			}
			for _, alt := range run.AlternativesUnder(use.Path, key) {
				in.checkKey(run, use, alt.Value)
			}
		}
	}
}

func (in *inspector) noteReadBack(run *model.Run, key *flow.Value) {
	for _, source := range flow.Sources(key) {
		if source.Kind == flow.Column {
			table := source.Event.Table
			run.Then(func() { in.keys.readBack[table] = true })
		}
	}
}

func (in *inspector) checkKey(run *model.Run, use *flow.Event, key *flow.Value) {
	var fresh *flow.Value
	key.Walk(func(v *flow.Value) bool {
		if v.Kind == flow.Fresh && fresh == nil && run.Meets(v.Event.Path, use.Path) && !isFallback(v.Event.Place, use, v == key) {
			fresh = v
		}
		return v.Has(flow.FromRandom | flow.FromClock)
	})
	if fresh == nil {
		return
	}
	made, mixed := fresh.Event, key.Has(flow.FromRequest|flow.FromRow)
	retry := retryAround(run, made, use)
	if retry == nil && (run.Serving(use) == nil || !mixed && isFallback(made.Place, use, true) || storedBefore(run, fresh, use)) {
		return
	}
	source := flow.Describe(fresh)
	f := run.Model.NewFinding(freshKey, maker(made.Place, use, mixed), "")
	f.Message = fmt.Sprintf("this idempotency key is made from %s in a request that can come again, so the retry carries another key", source)
	if retry != nil {
		f.Message = fmt.Sprintf("this idempotency key is made from %s anew for each attempt, so a retry after a time-out looks like new work", source)
	}
	f.Related = []result.Note{run.Note(made.Place, source+" is taken here"), run.Note(use.Place, "the key is used here")}
	f.Fix = "derive the key from the request alone, such as its order id; or store it before the first attempt and read it back"
	if use.Verb != flow.Insert || mixed {
		run.Report(f)
		return
	}
	stored := storedKey{f, use.Table}
	run.Then(func() { in.keys.waiting = append(in.keys.waiting, stored) })
}

func (in *inspector) reportStoredKeys() {
	for _, stored := range in.keys.waiting {
		if !in.keys.readBack[stored.table] {
			in.model.Report(stored.finding)
		}
	}
}

// retryAround returns a loop that makes the key again because the call that carried it failed, or nil.
func retryAround(run *model.Run, made, use *flow.Event) *flow.Loop {
	for loop := made.Loop; loop != nil; loop = loop.Loop {
		if !loop.Ranges && loop.Contains(use.Place) && retries(run, loop, use) {
			return loop
		}
	}
	return nil
}

// storedBefore reports whether the fresh value is a stored row's own, such as its id, by the time that it is sent.
func storedBefore(run *model.Run, fresh *flow.Value, use *flow.Event) bool {
	return use.Verb == flow.Send && slices.ContainsFunc(run.Events[:use.Seq], func(e *flow.Event) bool {
		return e.IsWrite() && e.Store == flow.Database && run.Together(e, use) != cond.False &&
			slices.ContainsFunc(e.Sets, func(set flow.Assignment) bool { return fresh.Has(flow.FromRandom) && flow.Shares(set.Value, fresh) })
	})
}

// isFallback reports whether the value is made only because something was found empty, and is the whole key.
func isFallback(made flow.Place, use *flow.Event, whole bool) bool {
	common := flow.CommonFrame(made.Frame, use.Frame)
	for at := made; whole && at.Frame != nil && at.Site != nil; at = at.Frame.Caller {
		if followsEmptyTest(at.Site.Block()) {
			return true
		}
		if at.Frame == common {
			break
		}
	}
	return false
}

// followsEmptyTest reports whether the block is entered only by tests that find a text or a pointer empty,
// or follows one that returns early with what it found.
func followsEmptyTest(block *ssa.BasicBlock) bool {
	return len(block.Preds) > 0 && slices.ContainsFunc(block.Preds, func(before *ssa.BasicBlock) bool {
		branch, ok := before.Instrs[len(before.Instrs)-1].(*ssa.If)
		if !ok {
			return false
		}
		test, ok := branch.Cond.(*ssa.BinOp)
		if !ok || flow.IsError(test.X.Type()) {
			return false
		}
		empty, ok := test.Y.(*ssa.Const)
		isEmpty := ok && (empty.Value == nil || empty.Value.ExactString() == `""` || empty.Value.ExactString() == "0")
		return isEmpty && (test.Op == token.EQL) == (before.Succs[0] == block) && (test.Op == token.EQL || test.Op == token.NEQ || test.Op == token.GTR)
	})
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
