package checkthenact

import (
	"regexp"
	"slices"

	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// A cache is looked up and then written too, but to fill it twice does no harm.

// fillsCache reports whether the pair is a cache's own doing, whatever else goes on between the two.
func (p pair) fillsCache() bool {
	return p.read.Store != flow.Database && (p.isReadThrough() || p.isFilledAlready() || p.write.Verb == flow.Insert && holdsRow(p.write.Payload))
}

// isFilledAlready reports whether the getter that makes the read has stored its own answer, before the write's call began.
func (p pair) isFilledAlready() bool {
	decider := p.decider()
	return p.write.Verb == flow.Insert && slices.ContainsFunc(p.Events[p.read.Seq+1:p.write.Seq], func(fill *flow.Event) bool {
		return fill.Verb == flow.Insert && race.SameTable(p.read, fill) && flow.CommonFrame(p.read.Frame, fill.Frame) != decider
	})
}

// minRowColumns is how many columns make a copy of a row, and not a note of which row it was.
const minRowColumns = 3

// holdsRow reports whether v is a copy of a row that was read from the database.
func holdsRow(v *flow.Value) bool {
	columns := map[string]bool{}
	whole := false
	v.Walk(func(v *flow.Value) bool {
		if v.Event != nil && v.Event.Store == flow.Database && v.Event.Verb == flow.Read {
			whole, columns[v.Name] = whole || v.Kind == flow.Row || v.Kind == flow.Rows, true
			return false
		}
		return v.Has(flow.FromRow) && v.Kind != flow.Field
	})
	return (whole || len(columns) >= minRowColumns) && !v.Has(flow.FromResponse)
}

// isReadThrough reports whether the read is of a cache in front of a table: the function that makes it asks the
// database on a miss, and has no effect of its own.
func (p pair) isReadThrough() bool {
	at := slices.IndexFunc(p.Events[p.read.Seq:], func(e *flow.Event) bool {
		return e.Store == flow.Database && e.Verb != flow.Unresolved && p.Together(p.read, e) != cond.False
	})
	if at < 0 {
		return false
	}
	row := p.Events[p.read.Seq+at]
	getter := flow.CommonFrame(p.read.Frame, row.Frame)
	return row.Verb == flow.Read && getter != nil && p.OnlyIfMissed(p.Together(p.read, row), p.read) &&
		!slices.ContainsFunc(p.Events[p.read.Seq:], func(e *flow.Event) bool {
			return (e.IsEffect() || e.IsWrite() && e.Store == flow.Database) && e.Frame.Within(getter)
		})
}

// recordKey matches the keys that are named for noting that work is done.
var recordKey = regexp.MustCompile(`(?i)idem|dedup|processed|handled|(^|[^a-z])(seen|sent|done)($|[^a-z])`)

// isCache reports whether the write only keeps what another read, or the call that is the effect, returned.
func (p pair) isCache(effect *flow.Event) bool {
	if p.write.Store == flow.Database || recordKey.MatchString(p.write.Table) {
		return false
	}
	if effect != nil && (effect.Verb == flow.Next || effect.Channel == flow.Payment) {
		return false
	}
	// Middleware keeps the handler's answer, which is no copy of anything.
	if effect != nil && slices.ContainsFunc(p.HandOvers, func(f *flow.Frame) bool {
		return effect.Frame.Within(f) && !p.write.Frame.Within(f) && p.Serving(effect) != nil && p.Serving(effect).At.Frame == f
	}) {
		return false
	}
	if p.write.Payload.Has(flow.FromRow | flow.FromResponse) {
		return true
	}
	// What it keeps may be worked out from the answer in a way that is not seen. It expires, and a hit returns it.
	return p.write.Lifetime != nil && effect != nil && effect.Channel == flow.Request && effect.Verb == flow.Send &&
		p.decider() != nil && race.ReadsFrom(p.decider().Result, p.read)
}

// isCopyOfRow reports whether the key that was read is a cache, which is filled from the database when it is missing.
func (p pair) isCopyOfRow() bool {
	return p.read.Store != flow.Database && slices.ContainsFunc(p.Events[p.read.Seq:p.write.Seq], func(fill *flow.Event) bool {
		return fill.Verb == flow.Insert && race.SameTable(fill, p.read) && fill.Payload != nil && fill.Payload.Has(flow.FromRow)
	})
}
