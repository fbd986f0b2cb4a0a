// Package cond holds path conditions as binary decision diagrams, so that "can this still be reached?" is exact and cheap.
package cond

import (
	"math"
	"slices"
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

// The newest variable is at the root, so narrowing a path by a new test shares all that came before.
type node struct {
	v      Var
	lo, hi Cond
}

type memo struct{ a, b, result Cond }

// Space makes and combines formulas. It is not safe for concurrent use.
type Space struct {
	nodes  []node
	unique []int32
	ands   []memo
	meets  []memo
	vars   Var
	work   int
	limit  int
}

// overflow is the panic by which Within is left.
type overflow struct{}

const firstTableSize = 1 << 10

// spaces keeps tables for the next run, which would otherwise spend longer on new memory than on logic.
var spaces = sync.Pool{New: func() any { return new(Space) }}

// NewSpace returns an empty Space.
func NewSpace() *Space {
	s := spaces.Get().(*Space)
	*s = Space{nodes: append(s.nodes[:0], node{}), unique: s.unique, ands: s.ands, meets: s.meets, limit: math.MaxInt}
	s.resize(firstTableSize)
	return s
}

// Release gives the Space's memory back. It must not be used again.
func (s *Space) Release() { spaces.Put(s) }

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
	s.vars++
	return s.make(s.vars, False, True)
}

// Top returns the newest variable of c, or 0 for a constant.
func (s *Space) Top(c Cond) Var { return s.nodes[c>>1].v }

func mix(a, b, c int32) uint32 {
	h := uint64(a)*0x9E3779B97F4A7C15 + uint64(b)*0xC2B2AE3D27D4EB4F + uint64(c)*0x165667B19E3779F9
	return uint32(h >> 32)
}

// maxMemos keeps the tables of results within the processor's cache.
const maxMemos = 1 << 15

func (s *Space) resize(size int) {
	s.unique = emptied(s.unique, size)
	if memos := size / 2; memos <= maxMemos {
		s.ands, s.meets = emptied(s.ands, memos), emptied(s.meets, memos)
	}
	for i, n := range s.nodes[1:] {
		s.unique[s.slot(n)] = int32(i + 1)
	}
}

func emptied[T int32 | memo](table []T, size int) []T {
	table = slices.Grow(table[:0], size)[:size]
	clear(table)
	return table
}

func entry(table []memo, a, b Cond) *memo {
	return &table[mix(int32(a), int32(b), 0)&uint32(len(table)-1)]
}

func (s *Space) slot(n node) uint32 {
	mask := uint32(len(s.unique) - 1)
	i := mix(int32(n.v), int32(n.lo), int32(n.hi)) & mask
	for s.unique[i] != 0 && s.nodes[s.unique[i]] != n {
		i = (i + 1) & mask
	}
	return i
}

func (s *Space) make(v Var, lo, hi Cond) Cond {
	if lo == hi {
		return lo
	}
	negated := lo & 1
	n := node{v, lo ^ negated, hi ^ negated}
	i := s.slot(n)
	id := s.unique[i]
	if id == 0 {
		id = int32(len(s.nodes))
		s.nodes = append(s.nodes, n)
		s.unique[i] = id
		if len(s.nodes)*2 > len(s.unique) {
			s.resize(len(s.unique) * 4)
		}
	}
	return Cond(id)<<1 | negated
}

func (s *Space) split(c Cond, v Var) (lo, hi Cond) {
	n := s.nodes[c>>1]
	if n.v != v {
		return c, c
	}
	return n.lo ^ c&1, n.hi ^ c&1
}

func (s *Space) step() {
	if s.work++; s.work > s.limit {
		panic(overflow{})
	}
}

// And returns a ∧ b.
func (s *Space) And(a, b Cond) Cond {
	if a > b {
		a, b = b, a
	}
	switch {
	case a == False || a == b.Not():
		return False
	case a == True || a == b:
		return b
	}
	if e := entry(s.ands, a, b); e.a == a && e.b == b {
		return e.result
	}
	s.step()
	v := max(s.Top(a), s.Top(b))
	aLo, aHi := s.split(a, v)
	bLo, bHi := s.split(b, v)
	result := s.make(v, s.And(aLo, bLo), s.And(aHi, bHi))
	*entry(s.ands, a, b) = memo{a, b, result}
	return result
}

// Or returns a ∨ b.
func (s *Space) Or(a, b Cond) Cond { return s.And(a.Not(), b.Not()).Not() }

// All returns the conjunction of the formulas.
func (s *Space) All(formulas ...Cond) Cond {
	all := True
	for _, c := range formulas {
		all = s.And(all, c)
	}
	return all
}

// If returns then where test holds, and otherwise elsewhere.
func (s *Space) If(test, then, otherwise Cond) Cond {
	if then == otherwise {
		return then
	}
	return s.Or(s.And(test, then), s.And(test.Not(), otherwise))
}

// Meets reports whether a and b can hold together.
func (s *Space) Meets(a, b Cond) bool {
	if a > b {
		a, b = b, a
	}
	switch {
	case a == False || a == b.Not():
		return false
	case a == True || a == b:
		return true
	}
	if e := entry(s.meets, a, b); e.a == a && e.b == b {
		return e.result == True
	}
	s.step()
	v := max(s.Top(a), s.Top(b))
	aLo, aHi := s.split(a, v)
	bLo, bHi := s.split(b, v)
	result := Of(s.Meets(aLo, bLo) || s.Meets(aHi, bHi))
	*entry(s.meets, a, b) = memo{a, b, result}
	return result == True
}

// Implies reports whether b holds wherever a does.
func (s *Space) Implies(a, b Cond) bool { return !s.Meets(a, b.Not()) }

// Of returns the constant formula for b.
func Of(b bool) Cond {
	if b {
		return True
	}
	return False
}
