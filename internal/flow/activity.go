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

// newRoom returns room for all but the deepest runs.
func newRoom() room {
	const registersPerCall, blocksPerCall = 128, 32
	return room{make([]activity, maxDepth), make([]*Value, maxDepth*registersPerCall), make([]cond.Cond, maxDepth*blocksPerCall)}
}

// lend returns an empty activity, and the room that is left after it.
func (r room) lend(registers, blocks int) (*activity, room) {
	r = room{atLeast(r.activities, 1), atLeast(r.registers, registers), atLeast(r.arrivals, blocks)}
	a := &r.activities[0]
	*a = activity{registers: r.registers[:registers], arrivals: r.arrivals[:blocks], returns: a.returns[:0]}
	clear(a.registers)
	clear(a.arrivals)
	return a, room{r.activities[1:], r.registers[registers:], r.arrivals[blocks:]}
}

func atLeast[T any](free []T, n int) []T {
	if len(free) < n {
		return make([]T, n)
	}
	return free
}
