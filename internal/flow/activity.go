package flow

import "github.com/idemlint/idemlint/internal/cond"

// activity is what a frame needs only until its call ends.
type activity struct {
	registers []*Value
	arrivals  []cond.Cond // by block
	returns   []cond.Cond
	deferred  []deferredCall
	leaving   []exit
	waiting   []waitingCall
}

// room is the free end of a stack of activities. A call gives its own back by restoring the room as it was.
type room struct {
	activities []activity
	registers  []*Value
	arrivals   []cond.Cond
}

// reserve makes room for one activity.
func (r *room) reserve(registers, blocks int) {
	const spareCalls, sparePerCall = 16, 32
	if len(r.activities) == 0 {
		r.activities = make([]activity, spareCalls)
	}
	if len(r.registers) < registers {
		r.registers = make([]*Value, registers+spareCalls*sparePerCall)
	}
	if len(r.arrivals) < blocks {
		r.arrivals = make([]cond.Cond, blocks+spareCalls*sparePerCall)
	}
}

// lend returns an empty activity, and the room that is left after it.
func (r room) lend(registers, blocks int) (*activity, room) {
	a := &r.activities[0]
	*a = activity{registers: r.registers[:registers], arrivals: r.arrivals[:blocks], returns: a.returns[:0], leaving: a.leaving[:0]}
	clear(a.registers)
	clear(a.arrivals)
	return a, room{r.activities[1:], r.registers[registers:], r.arrivals[blocks:]}
}
