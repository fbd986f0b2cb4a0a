package cond

import "slices"

// The newest variable is at the root, so narrowing a path by a new test shares all that came before.
type node struct {
	v      Var
	lo, hi Cond
	// parent starts the list of the nodes whose newer child this is, and sibling goes on with the list that it is in.
	parent, sibling int32
	// anded and met hold the pairs with a noted result in which this is the newer node. For any other pair the table
	// of results is not read, which would mostly miss the processor's cache.
	anded, met partners
}

// partners is a set of pairs of formulas, which may hold more than was put in.
type partners uint16

func partner(older, newer Cond) partners { return 1 << ((older ^ newer&1<<3) & 15) }

// diagram holds each node once. A node is looked for among the parents of its newer child, which was just visited and
// so is in the processor's cache, as a slot of one large hash table would not be.
type diagram struct {
	nodes    []node
	literals []int32 // by variable
	// crowded is a hash table of the nodes for which their child's list had no room.
	crowded []crowdedNode
	filled  int
}

type crowdedNode struct {
	hash uint32
	id   int32
}

const (
	maxParents   = 3
	firstCrowded = 1 << 8
)

func (d *diagram) reset() {
	d.nodes, d.literals = append(d.nodes[:0], node{}), append(d.literals[:0], 0)
	d.crowded, d.filled = emptied(d.crowded, firstCrowded), 0
}

// Top returns the newest variable of c, or 0 for a constant.
func (d *diagram) Top(c Cond) Var { return d.nodes[c>>1].v }

// split returns c where v is false and where it is true. c has no newer variable.
func (d *diagram) split(c Cond, v Var) (lo, hi Cond) { return d.nodes[c>>1].split(c, v) }

func (n *node) split(c Cond, v Var) (lo, hi Cond) {
	if n.v != v {
		return c, c
	}
	return n.lo ^ c&1, n.hi ^ c&1
}

// find returns the index of a node, which it adds if it is new.
func (d *diagram) find(v Var, lo, hi Cond) int32 {
	child := max(lo, hi) >> 1
	if child == 0 {
		if d.literals[v] == 0 {
			d.literals[v] = d.add(node{v: v, lo: lo, hi: hi})
		}
		return d.literals[v]
	}
	first, parents := d.nodes[child].parent, 0
	for id := first; id != 0; parents++ {
		n := &d.nodes[id]
		if n.is(v, lo, hi) {
			return id
		}
		id = n.sibling
	}
	if parents == maxParents {
		return d.findCrowded(v, lo, hi)
	}
	id := d.add(node{v: v, lo: lo, hi: hi, sibling: first})
	d.nodes[child].parent = id
	return id
}

func (n *node) is(v Var, lo, hi Cond) bool { return n.v == v && n.lo == lo && n.hi == hi }

func (d *diagram) add(n node) int32 {
	if len(d.nodes) == cap(d.nodes) {
		d.nodes = slices.Grow(d.nodes, len(d.nodes))
	}
	d.nodes = append(d.nodes, n)
	return int32(len(d.nodes) - 1)
}

func (d *diagram) findCrowded(v Var, lo, hi Cond) int32 {
	hash, mask := mix(int32(v), int32(lo), int32(hi)), uint32(len(d.crowded)-1)
	i := hash & mask
	for ; d.crowded[i].id != 0; i = (i + 1) & mask {
		if known := d.crowded[i]; known.hash == hash && d.nodes[known.id].is(v, lo, hi) {
			return known.id
		}
	}
	id := d.add(node{v: v, lo: lo, hi: hi})
	d.crowded[i] = crowdedNode{hash, id}
	if d.filled++; d.filled*2 > len(d.crowded) {
		d.growCrowded()
	}
	return id
}

func (d *diagram) growCrowded() {
	old := slices.Clone(d.crowded)
	d.crowded = emptied(d.crowded, len(old)*4)
	mask := uint32(len(d.crowded) - 1)
	for _, n := range old {
		if n.id == 0 {
			continue
		}
		i := n.hash & mask
		for d.crowded[i].id != 0 {
			i = (i + 1) & mask
		}
		d.crowded[i] = n
	}
}

func mix(a, b, c int32) uint32 {
	h := uint64(a)*0x9E3779B97F4A7C15 + uint64(b)*0xC2B2AE3D27D4EB4F + uint64(c)*0x165667B19E3779F9
	return uint32(h >> 32)
}

// emptied returns size zeros, in the memory of old if that is enough.
func emptied[T any](old []T, size int) []T {
	if size > cap(old) {
		return make([]T, size)
	}
	clear(old[:size])
	return old[:size]
}
