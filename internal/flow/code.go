package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
)

// code is a function laid out to be run once through: every block after all that lead to it, loops as units.
type code struct {
	slots     map[ssa.Value]int32 // a register's index, or the complement of a constant's
	registers int
	constants []*Value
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

func (p *Program) codeOf(fn *ssa.Function) *code {
	if known, ok := p.code.Load(fn); ok {
		return known.(*code)
	}
	c := &code{}
	c.number(fn)
	order := reversePostorder(fn)
	loops := findLoops(order)
	c.body = arrange(order, loops)
	c.escapes = make([]bool, c.registers)
	for _, l := range loops {
		c.study(l)
	}
	c.findJoins()
	p.code.Store(fn, c)
	return c
}

func (c *code) number(fn *ssa.Function) {
	size := len(fn.Params) + len(fn.FreeVars)
	for _, block := range fn.Blocks {
		size += len(block.Instrs)
	}
	c.slots = make(map[ssa.Value]int32, size)
	add := func(v ssa.Value, width int) {
		c.slots[v] = int32(c.registers)
		c.registers += width
	}
	for _, param := range fn.Params {
		add(param, 1)
	}
	for _, free := range fn.FreeVars {
		add(free, 1)
	}
	var buffer [8]*ssa.Value
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			switch v := instr.(type) {
			case *ssa.Phi:
				add(v, 2) // the second gathers what the edges bring
			case ssa.Value:
				add(v, 1)
			}
			for _, operand := range instr.Operands(buffer[:0]) {
				switch k := (*operand).(type) {
				case *ssa.Const:
					c.slots[k], c.constants = ^int32(len(c.constants)), append(c.constants, constantOf(k))
				case *ssa.Function:
					c.slots[k], c.constants = ^int32(len(c.constants)), append(c.constants, Closure(k))
				}
			}
		}
	}
}

func constantOf(k *ssa.Const) *Value {
	if k.Value == nil {
		return ZeroOf(k.Type())
	}
	return Constant(k.Value, k.Type())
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
			if v, ok := instr.(ssa.Value); ok && v.Referrers() != nil {
				for _, use := range *v.Referrers() {
					c.escapes[c.slots[v]] = c.escapes[c.slots[v]] || !l.blocks[use.Block()]
				}
			}
		}
	}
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
