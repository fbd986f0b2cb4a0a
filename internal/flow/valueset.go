package flow

import (
	"reflect"
	"sync"
)

// valueSet holds values by address. There are very many short searches, and a map for each would cost more than they do.
type valueSet struct {
	slots  []*Value
	filled []int32 // the slots in use, so that to empty a set costs no more than to fill it
}

const firstValueSlots = 1 << 8

var valueSets = sync.Pool{New: func() any { return &valueSet{slots: make([]*Value, firstValueSlots)} }}

func newValueSet() *valueSet { return valueSets.Get().(*valueSet) }

// release gives the set's memory to later ones.
func (s *valueSet) release() {
	for _, i := range s.filled {
		s.slots[i] = nil
	}
	s.filled = s.filled[:0]
	valueSets.Put(s)
}

func (s *valueSet) size() int { return len(s.filled) }

func (s *valueSet) has(v *Value) bool { return s.slots[s.slotOf(v)] == v }

func (s *valueSet) slotOf(v *Value) int32 {
	mask := uint64(len(s.slots) - 1)
	i := uint64(reflect.ValueOf(v).Pointer()) * golden >> 32 & mask
	for s.slots[i] != v && s.slots[i] != nil {
		i = (i + 1) & mask
	}
	return int32(i)
}

// add reports whether v is new.
func (s *valueSet) add(v *Value) bool {
	i := s.slotOf(v)
	if s.slots[i] == v {
		return false
	}
	s.slots[i], s.filled = v, append(s.filled, i)
	if len(s.filled)*2 > len(s.slots) {
		s.grow()
	}
	return true
}

func (s *valueSet) grow() {
	old := *s
	*s = valueSet{slots: make([]*Value, len(old.slots)*4)}
	for _, i := range old.filled {
		s.add(old.slots[i])
	}
}
