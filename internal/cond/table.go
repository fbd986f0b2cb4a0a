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
func (t *table) put(key, value Cond) {
	if t.filled++; t.filled*2 > len(t.slots) {
		t.grow()
	}
	*t.slot(key) = tableSlot{key, value}
}

func (t *table) grow() {
	old := t.slots
	t.slots = make([]tableSlot, max(firstSlots, len(old)*4))
	for _, slot := range old {
		if slot.key != False {
			*t.slot(slot.key) = slot
		}
	}
}
