package flow

import (
	"go/constant"
	"go/types"
	"math/bits"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"
)

// Where a frame keeps the values of its function's instructions.

// operand says where one of a function's SSA values is found.
type operand struct {
	address  uintptr
	register int32 // noRegister for a constant, and for an address that is worked out where it is used
	constant int32 // the index of the constant, or of the value that a variable starts with
}

const noRegister = -1

// fixed is a value that is the same in every call. A function's comes with its routine.
type fixed struct {
	value   *Value
	routine *routine
}

// constant returns the constant or function v, or the value that the variable v starts with.
func (c *code) constant(v ssa.Value) fixed { return c.constants[c.operands.of(v).constant] }

// operandTable is a hash table by address. It is asked several times for each instruction, too often for a map.
type operandTable []operand

func newOperandTable(operands []operand) operandTable {
	table := make(operandTable, 1<<bits.Len(uint(len(operands)*3/2)))
	for _, o := range operands {
		*table.at(o.address) = o
	}
	return table
}

func addressOf(v ssa.Value) uintptr { return reflect.ValueOf(v).Pointer() }

func (t operandTable) of(v ssa.Value) *operand { return t.at(addressOf(v)) }

func (t operandTable) at(address uintptr) *operand {
	mask := uint64(len(t) - 1)
	i := uint64(address) * golden >> 32 & mask
	for t[i].address != address && t[i].address != 0 {
		i = (i + 1) & mask
	}
	return &t[i]
}

// numbering hands out the registers and constants of one function.
type numbering struct {
	*code
	program  *Program
	found    []operand
	kept     []fixed
	literals map[literal]int32
	buffer   [8]*ssa.Value
}

// numberings keeps the lists for the next function, as they take more to grow than the result does.
var numberings = sync.Pool{New: func() any { return &numbering{literals: map[literal]int32{}} }}

// literal is what equal constants have in common.
type literal struct {
	value constant.Value
	typ   types.Type
}

func (p *Program) number(c *code, fn *ssa.Function) {
	n := numberings.Get().(*numbering)
	n.code, n.program = c, p
	for _, param := range fn.Params {
		n.addRegister(param)
	}
	for _, free := range fn.FreeVars {
		n.addRegister(free)
	}
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if v, ok := instr.(ssa.Value); ok {
				n.addRegister(v)
			}
			for _, used := range instr.Operands(n.buffer[:0]) {
				n.addConstant(*used)
			}
		}
	}
	c.operands, c.constants = newOperandTable(n.found), slices.Clone(n.kept)
	clear(n.literals)
	clear(n.kept)
	*n = numbering{found: n.found[:0], kept: n.kept[:0], literals: n.literals}
	numberings.Put(n)
}

func (n *numbering) addRegister(v ssa.Value) {
	if isFleeting(v) {
		n.found = append(n.found, operand{address: addressOf(v), register: noRegister})
		return
	}
	o := operand{address: addressOf(v), register: int32(n.registers)}
	n.registers++
	switch v := v.(type) {
	case *ssa.Phi:
		if n.slots == nil {
			n.slots = map[*ssa.Phi]int32{}
		}
		n.slots[v] = o.register
		n.registers++
	case *ssa.Alloc:
		o.constant = n.keep(ZeroOf(Elem(v.Type())))
	}
	n.found = append(n.found, o)
}

func (n *numbering) addConstant(v ssa.Value) {
	var index int32
	switch v := v.(type) {
	case *ssa.Const:
		key := literal{v.Value, v.Type()}
		if _, known := n.literals[key]; !known {
			n.literals[key] = n.keep(constantOf(v))
		}
		index = n.literals[key]
	case *ssa.Function:
		r := n.program.routineOf(v)
		index = n.keep(r.value)
		n.kept[index].routine = r
	case *ssa.Builtin:
		index = n.keep(Void)
	default:
		return
	}
	n.found = append(n.found, operand{addressOf(v), noRegister, index})
}

func (n *numbering) keep(v *Value) int32 {
	n.kept = append(n.kept, fixed{value: v})
	return int32(len(n.kept) - 1)
}

func constantOf(k *ssa.Const) *Value {
	if k.Value == nil {
		return ZeroOf(k.Type())
	}
	return Constant(k.Value, k.Type())
}

func (m *Machine) get(v ssa.Value) *Value {
	if global, ok := v.(*ssa.Global); ok {
		return m.global(global)
	}
	f := m.frame
	o := f.code.operands.of(v)
	if o.register == noRegister {
		return f.code.constants[o.constant].value
	}
	if f.registers[o.register] == nil {
		f.registers[o.register] = m.Unknown(v.Type(), 0)
	}
	return f.registers[o.register]
}

func (m *Machine) getAll(operands []ssa.Value) []*Value {
	values := make([]*Value, len(operands))
	for i, used := range operands {
		values[i] = m.get(used)
	}
	return values
}

func (m *Machine) set(instr ssa.Value, v *Value) {
	f := m.frame
	register := f.code.operands.of(instr).register
	if f.code.escapes[register] && v != nil {
		v = m.Choose(m.Path, v, f.registers[register])
	}
	f.registers[register] = v
}
