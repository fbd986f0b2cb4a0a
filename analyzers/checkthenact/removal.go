package checkthenact

import (
	"regexp"
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

// removal matches what marks a row as deleted.
var removal = regexp.MustCompile(`^(is_)?(del|deleted|archived|removed)(_at|_on|_flag)?$`)

// isRemoval reports whether the write only takes a row out of sight, and not a piece of work off a queue.
func (p pair) isRemoval(column string) bool {
	if p.write.Verb == flow.Delete {
		return !race.IsPoll(p.read) || !p.read.Many && p.read.Poller() == nil
	}
	return removal.MatchString(column) || slices.ContainsFunc(p.write.Changes(), func(set flow.Assignment) bool {
		return set.Column == column && removal.MatchString(set.Value.Name)
	})
}

// paysForRemoval reports whether e adjusts a stored amount, or books or pays out one that the removed row held.
func (p pair) paysForRemoval(e *flow.Event) bool {
	books := func(set flow.Assignment) bool { return flow.IsAmount(set.Column) && race.ReadsFrom(set.Value, p.read) }
	if e.Verb == flow.Insert && slices.ContainsFunc(e.Sets, books) {
		return true
	}
	return e.Store == flow.Database && len(e.Accumulated()) > 0 || movesMoney(e) && race.ReadsFrom(e.Payload, p.read)
}
