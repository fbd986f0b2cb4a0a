package checkthenact

import (
	"regexp"
	"slices"

	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/race"
)

var holderColumn = regexp.MustCompile(`^(holder|owner|winner|buyer|driver|order|user|customer)_id$|^(claimed|booked|reserved|redeemed|used|taken|held)_by(_id)?$`)

// maxHandOver is how many columns it takes to hand a row over. A write of more makes a new thing of it.
const maxHandOver = 4

// givesAway reports whether the write hands a row that nobody had to the one who asks.
func (p pair) givesAway() bool {
	changed := slices.DeleteFunc(slices.Clone(p.write.Sets), func(set flow.Assignment) bool { return set.IsCarried() || set.Value.Has(flow.FromClock) })
	return p.write.Verb == flow.Update && p.write.Store == flow.Database && len(changed) <= maxHandOver && slices.ContainsFunc(p.write.Sets, func(set flow.Assignment) bool {
		isNew := !set.Value.IsConstant() && !race.ReadsFrom(set.Value, p.read) && set.Value.Has(flow.FromRequest|flow.FromContext|flow.FromSerial)
		picked := p.read.Tested(set.Column)
		return holderColumn.MatchString(set.Column) && isNew && (picked == nil || race.IsStateTest(*picked))
	})
}
