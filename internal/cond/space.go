// Package cond holds path conditions as binary decision diagrams, so that "can this still be reached?" is exact and cheap.
package cond

import (
	"math"
	"sync"
)

// Cond is a Boolean formula in one Space. Equal formulas are equal values. The low bit negates.
type Cond int32

// The constant formulas.
const (
	False Cond = 0
	True  Cond = 1
)

// Not negates c.
func (c Cond) Not() Cond { return c ^ 1 }

// Var is a variable. Variables count from 1, in the order of their making.
type Var int32

type memo struct{ a, b, result Cond }

type ifMemo struct{ test, then, otherwise, result Cond }

// Space makes and combines formulas. It is not safe for concurrent use.
type Space struct {
	diagram
	ands, meets []memo
	ifs         []ifMemo
	// outgrownAt is the number of nodes past which the tables of results are made larger.
	outgrownAt int
	// The checks ask about one access again for each that it is paired with, so that work is kept.
	assuming    map[Cond]*Rewriter // by literal
	freeOf      map[Var]*table     // the formulas that are known not to depend on a variable
	stock       slotStock
	work, limit int
}

// overflow is the panic by which Within is left.
type overflow struct{}

// The sizes of the tables of results. The largest stays within the processor's cache.
const (
	firstMemos = 1 << 9
	maxMemos   = 1 << 15
)

// spaces keeps tables for the next run, which would otherwise spend longer on new memory than on logic.
var spaces = sync.Pool{New: func() any {
	return &Space{assuming: map[Cond]*Rewriter{}, freeOf: map[Var]*table{}}
}}

// NewSpace returns an empty Space.
func NewSpace() *Space {
	s := spaces.Get().(*Space)
	s.reset()
	s.stock.reset()
	s.work, s.limit = 0, math.MaxInt
	s.sizeMemos(firstMemos)
	return s
}

// Release gives the Space's memory back. It must not be used again.
func (s *Space) Release() {
	clear(s.assuming)
	clear(s.freeOf)
	spaces.Put(s)
}

// Work returns the number of steps taken.
func (s *Space) Work() int { return s.work }

// Within runs do, and reports whether it ended within the number of steps.
func (s *Space) Within(steps int, do func()) (ended bool) {
	limit := s.limit
	s.limit = min(limit, s.work+steps)
	defer func() {
		s.limit = limit
		if ended {
			return
		}
		if cause := recover(); cause != (overflow{}) {
			panic(cause)
		}
	}()
	do()
	return true
}

// NewVar returns a new variable, as a formula.
func (s *Space) NewVar() Cond {
	s.literals = append(s.literals, 0)
	return s.make(Var(len(s.literals)-1), False, True)
}

func (s *Space) make(v Var, lo, hi Cond) Cond {
	if lo == hi {
		return lo
	}
	negated := lo & 1
	id := s.find(v, lo^negated, hi^negated)
	if len(s.nodes) > s.outgrownAt {
		s.sizeMemos(len(s.ands) * 4)
	}
	return Cond(id)<<1 | negated
}

func (s *Space) sizeMemos(size int) {
	s.ands, s.meets, s.ifs = emptied(s.ands, size), emptied(s.meets, size), emptied(s.ifs, size/2)
	s.outgrownAt = size
	if size == maxMemos {
		s.outgrownAt = math.MaxInt
	}
}

func entry(memos []memo, a, b Cond) *memo {
	return &memos[mix(int32(a), int32(b), 0)&uint32(len(memos)-1)]
}

func (s *Space) step() {
	if s.work++; s.work > s.limit {
		panic(overflow{})
	}
}

// Of returns the constant formula for b.
func Of(b bool) Cond {
	if b {
		return True
	}
	return False
}
