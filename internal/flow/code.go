package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
)

// code is a function laid out to be run once through: every block after all that lead to it, loops as units.
type code struct {
	operands  operandTable
	slots     map[*ssa.Phi]int32 // the register of each φ-node; the one after it gathers what the edges bring
	registers int
	constants []fixed
	body      []unit
	// escapes marks the registers that are set in a loop and read after it.
	escapes []bool
	joins   map[*ssa.Call]joinKey
}

// unit is a block, or a loop that starts with it.
type unit struct {
	block *ssa.BasicBlock
	loop  *loopCode
}

type loopCode struct {
	header *ssa.BasicBlock
	blocks map[*ssa.BasicBlock]bool
	body   []unit // without the header
	// counters are the addresses, made outside the loop, of the numbers that it changes.
	counters []ssa.Value
}

func (p *Program) layOut(fn *ssa.Function) *code {
	c := &code{}
	p.number(c, fn)
	order := reversePostorder(fn)
	loops := findLoops(order)
	c.body = arrange(order, loops)
	c.escapes = make([]bool, c.registers)
	for _, l := range loops {
		c.study(l)
	}
	c.findJoins()
	return c
}

// reversePostorder keeps to the order of the source where it can.
func reversePostorder(fn *ssa.Function) []*ssa.BasicBlock {
	order := make([]*ssa.BasicBlock, 0, len(fn.Blocks))
	seen := make([]bool, len(fn.Blocks))
	var visit func(*ssa.BasicBlock)
	visit = func(b *ssa.BasicBlock) {
		seen[b.Index] = true
		for _, next := range slices.Backward(b.Succs) {
			if !seen[next.Index] {
				visit(next)
			}
		}
		order = append(order, b)
	}
	visit(fn.Blocks[0])
	slices.Reverse(order)
	return order
}

func findLoops(order []*ssa.BasicBlock) map[*ssa.BasicBlock]*loopCode {
	var loops map[*ssa.BasicBlock]*loopCode
	for _, header := range order {
		for _, latch := range header.Preds {
			if !header.Dominates(latch) {
				continue
			}
			if loops == nil {
				loops = map[*ssa.BasicBlock]*loopCode{}
			}
			if loops[header] == nil {
				loops[header] = &loopCode{header: header, blocks: map[*ssa.BasicBlock]bool{header: true}}
			}
			loops[header].include(latch)
		}
	}
	return loops
}

func (l *loopCode) include(b *ssa.BasicBlock) {
	if !l.blocks[b] {
		l.blocks[b] = true
		for _, before := range b.Preds {
			l.include(before)
		}
	}
}

func arrange(order []*ssa.BasicBlock, loops map[*ssa.BasicBlock]*loopCode) []unit {
	units := make([]unit, 0, len(order))
	for len(order) > 0 {
		block, l := order[0], loops[order[0]]
		order = order[1:]
		if l != nil {
			var inside, after []*ssa.BasicBlock
			for _, b := range order {
				if l.blocks[b] {
					inside = append(inside, b)
				} else {
					after = append(after, b)
				}
			}
			l.body, order = arrange(inside, loops), after
		}
		units = append(units, unit{block, l})
	}
	return units
}

func (c *code) study(l *loopCode) {
	for _, block := range l.header.Parent().Blocks {
		if !l.blocks[block] {
			continue
		}
		for _, instr := range block.Instrs {
			if store, ok := instr.(*ssa.Store); ok && isBasic(store.Val.Type(), types.IsInteger) && l.madeOutside(store.Addr) {
				l.counters = append(l.counters, store.Addr)
			}
			if v, ok := instr.(ssa.Value); ok && l.isUsedOutside(v) {
				c.escapes[c.operands.of(v).register] = true
			}
		}
	}
}

func (l *loopCode) isUsedOutside(v ssa.Value) bool {
	uses := v.Referrers()
	return uses != nil && slices.ContainsFunc(*uses, func(use ssa.Instruction) bool { return !l.blocks[use.Block()] })
}

func (l *loopCode) madeOutside(addr ssa.Value) bool {
	switch addr := addr.(type) {
	case *ssa.FreeVar:
		return true
	case *ssa.Alloc:
		return !l.blocks[addr.Block()] && callgraph.StructOf(addr.Type()) == nil
	}
	return false
}
