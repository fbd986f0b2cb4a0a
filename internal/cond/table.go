package cond

// table maps formulas other than False to formulas. A rewrite asks it once for each node, too often for a map.
type table struct {
	slots  []tableSlot
	filled int
}

type tableSlot struct{ key, value Cond }

const firstSlots = 1 << 5

// slot keeps nodes that were made together in one line of the processor's cache, since they are visited together.
func (t *table) slot(key Cond) *tableSlot {
	mask := uint32(len(t.slots) - 1)
	i := (mix(int32(key>>3), 0, 0)<<3 | uint32(key&7)) & mask
	for t.slots[i].key != key && t.slots[i].key != False {
		i = (i + 1) & mask
	}
	return &t.slots[i]
}

func (t *table) get(key Cond) (value Cond, ok bool) {
	if t.filled == 0 {
		return False, false
	}
	slot := t.slot(key)
	return slot.value, slot.key == key
}

// put adds a key that is not yet there.
func (t *table) put(key, value Cond, stock *slotStock) {
	if t.filled++; t.filled*2 > len(t.slots) {
		t.grow(stock)
	}
	*t.slot(key) = tableSlot{key, value}
}

func (t *table) grow(stock *slotStock) {
	old := t.slots
	t.slots = stock.take(max(firstSlots, len(old)*4))
	for _, slot := range old {
		if slot.key != False {
			*t.slot(slot.key) = slot
		}
	}
}

// slotStock is memory for the tables of one run, which the next run uses again.
type slotStock struct {
	blocks [][]tableSlot
	opened int         // how many of the blocks this run has taken from
	free   []tableSlot // the rest of the last of those
}

// Tables that are larger than a block, or come after the last, are left to the collector.
const (
	slotsPerBlock = 1 << 17
	maxBlocks     = 12
)

// take returns n empty slots.
func (s *slotStock) take(n int) []tableSlot {
	if n > len(s.free) {
		if n > slotsPerBlock || s.opened == maxBlocks {
			return make([]tableSlot, n)
		}
		if s.opened == len(s.blocks) {
			s.blocks = append(s.blocks, make([]tableSlot, slotsPerBlock))
		}
		s.free, s.opened = s.blocks[s.opened], s.opened+1
	}
	taken := s.free[:n]
	s.free = s.free[n:]
	clear(taken)
	return taken
}

// reset takes all slots back.
func (s *slotStock) reset() { s.opened, s.free = 0, nil }
