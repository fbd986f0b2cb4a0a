package flow

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/cond"
)

// execute runs the rest of a block on the current path.
func (m *Machine) execute(instrs []ssa.Instruction) {
	f := m.frame
	m.steps += len(instrs)
	for i, instr := range instrs {
		if m.Path == cond.False {
			return
		}
		f.at = instr
		switch instr := instr.(type) {
		case *ssa.Call:
			if _, joined := f.code.joins[instr]; joined {
				f.waiting = append(f.waiting, waitingCall{instr, m.Path, instrs[i+1:]})
				return
			}
			m.set(instr, m.dispatch(&instr.Call, m.get(instr.Call.Value), m.getAll(instr.Call.Args)))
		case *ssa.FieldAddr, *ssa.IndexAddr:
			if address := instr.(ssa.Value); f.code.operands.of(address).register != noRegister {
				m.set(address, m.evaluate(address))
			}
		case ssa.Value:
			m.set(instr, m.evaluate(instr))
		case *ssa.Store:
			m.store(instr)
		case *ssa.If:
			m.branch(instr)
		case *ssa.Jump:
			m.jump(instr.Block(), instr.Block().Succs[0], m.Path)
		case *ssa.Return:
			f.Result, f.returns = m.Choose(m.Path, m.results(instr), f.Result), append(f.returns, m.Path)
		case *ssa.MapUpdate:
			m.updateMap(instr)
		case *ssa.Send:
			m.send(m.get(instr.Chan), m.get(instr.X))
		case *ssa.Go:
			m.spawn(instr)
		case *ssa.Defer:
			f.deferred = append(f.deferred, deferredCall{instr, m.Path, m.get(instr.Call.Value), m.getAll(instr.Call.Args)})
		case *ssa.RunDefers:
			f.leaving = append(f.leaving, exit{instrs[i+1:], m.Path})
			return
		}
	}
}

func (m *Machine) results(ret *ssa.Return) *Value {
	if len(ret.Results) == 1 {
		return m.Narrow(m.get(ret.Results[0]))
	}
	values := m.getAll(ret.Results)
	for i, v := range values {
		values[i] = m.Narrow(v)
	}
	return Results(values...)
}

// Results returns what a call with these results yields.
func Results(values ...*Value) *Value {
	switch len(values) {
	case 0:
		return Void
	case 1:
		return values[0]
	}
	return Term(Tuple, "", values...)
}

func (m *Machine) evaluate(instr ssa.Value) *Value {
	switch v := instr.(type) {
	case *ssa.Alloc:
		return m.New(Elem(v.Type()), m.frame.code.constant(v).value)
	case *ssa.UnOp:
		return m.unary(v)
	case *ssa.BinOp:
		return m.binary(v.Op, m.get(v.X), m.get(v.Y), v.Type())
	case *ssa.FieldAddr:
		return m.fieldAddress(m.get(v.X), Elem(v.X.Type()), v.Field)
	case *ssa.Field:
		return m.FieldOf(m.get(v.X), v.X.Type(), v.Field)
	case *ssa.Extract:
		return m.Nth(m.get(v.Tuple), v.Index, v.Type())
	case *ssa.MakeInterface:
		return Box(v.X.Type(), m.Narrow(m.get(v.X)))
	case *ssa.ChangeInterface:
		return m.get(v.X)
	case *ssa.ChangeType:
		return m.get(v.X)
	case *ssa.Convert:
		return m.convert(m.get(v.X), v.X.Type())
	case *ssa.MultiConvert:
		return m.get(v.X)
	case *ssa.SliceToArrayPointer:
		return m.Content(m.get(v.X))
	case *ssa.MakeClosure:
		return Closure(v.Fn.(*ssa.Function), m.getAll(v.Bindings)...)
	case *ssa.TypeAssert:
		return m.typeAssert(v)
	case *ssa.IndexAddr:
		return m.elementAddress(m.sliceOf(m.get(v.X), v.X.Type()), m.get(v.Index))
	case *ssa.Index:
		if i, ok := m.get(v.Index).Int(); ok && i >= 0 && isTable(v.X.Type()) {
			return m.FieldOf(m.get(v.X), v.X.Type(), i)
		}
		return Term(Result, "index", m.get(v.X), m.get(v.Index))
	case *ssa.Slice:
		return m.slice(v)
	case *ssa.MakeSlice:
		return m.makeSlice(v.Type(), m.Narrow(m.get(v.Len)))
	case *ssa.MakeMap:
		return m.NewMap()
	case *ssa.MakeChan:
		return m.New(nil, NilValue)
	case *ssa.Lookup:
		return m.lookup(v)
	case *ssa.Range:
		return m.newCursor(m.get(v.X))
	case *ssa.Next:
		if c, ok := m.Narrow(m.get(v.Iter)).Object.(*cursor); ok {
			return c.next(m)
		}
	case *ssa.Select:
		return m.selectCase(v)
	}
	return m.Unknown(instr.Type(), 0)
}

// Nth returns part i, of type t, of a call's results.
func (m *Machine) Nth(results *Value, i int, t types.Type) *Value {
	return m.Each(results, func(v *Value) *Value {
		if v.Kind == Tuple && i < len(v.Args) {
			return v.Args[i]
		}
		return m.Unknown(t, v.Origin&^fromPath)
	})
}

func (m *Machine) convert(v *Value, from types.Type) *Value {
	if _, bytes := from.Underlying().(*types.Slice); bytes {
		return m.Content(v)
	}
	return v
}

func (m *Machine) unary(instr *ssa.UnOp) *Value {
	if instr.Op == token.MUL {
		return m.load(instr.X)
	}
	x := m.get(instr.X)
	switch instr.Op {
	case token.NOT:
		return m.dated(Truth(m.Holds(x).Not()))
	case token.SUB:
		return m.Arithmetic(token.SUB, zeroInt, x)
	case token.ARROW:
		received := m.receive(x, Elem(instr.X.Type()))
		if instr.CommaOk {
			return Term(Tuple, "", received, Truth(m.Toss()))
		}
		return received
	}
	return Term(Result, instr.Op.String(), x)
}

func (m *Machine) typeAssert(instr *ssa.TypeAssert) *Value {
	x := m.Narrow(m.get(instr.X))
	var answer *Value
	if !m.untangle(x, maxTestWork, func() {
		defer m.fanOut()()
		answer = m.Each(x, func(v *Value) *Value {
			if !instr.CommaOk && v.Kind != Boxed && v.Kind != Error {
				return Term(Tuple, "", v, truth)
			}
			return m.assert(v, instr.AssertedType)
		})
	}) {
		answer = Term(Tuple, "", m.Unknown(instr.AssertedType, x.Origin&^fromPath), Truth(m.Toss()))
	}
	if instr.CommaOk {
		return answer
	}
	return answer.Args[0]
}

// sliceOf returns v, or the slice over the whole array that it points to.
func (m *Machine) sliceOf(v *Value, t types.Type) *Value {
	if array, length := m.arrayAt(v, t); array != nil {
		return list(array, smallInts[length])
	}
	return v
}

// arrayAt returns the array that v, of type t, points to, and its length; or nil if its elements are not told apart.
func (m *Machine) arrayAt(v *Value, t types.Type) (*cell, int) {
	if !IsPointer(t) {
		return nil, 0
	}
	array, ok := Elem(t).Underlying().(*types.Array)
	if v = m.Narrow(v); !ok || v.Kind != Pointer {
		return nil, 0
	}
	c := m.own(v.cell)
	if c.typ == nil {
		c.typ = Elem(t)
	}
	// Bytes are one value: a hash, an id or a buffer.
	if array.Len() > maxElements || types.Identical(array.Elem(), types.Typ[types.Byte]) {
		return nil, 0
	}
	return c, int(array.Len())
}

// smallInts spares a new number for the length of each list of variadic arguments.
var smallInts = func() (numbers [maxElements + 1]*Value) {
	for n := range numbers {
		numbers[n] = Int(n)
	}
	return numbers
}()

func (m *Machine) slice(instr *ssa.Slice) *Value {
	whole := m.Narrow(m.sliceOf(m.get(instr.X), instr.X.Type()))
	if instr.Low == nil && instr.High == nil {
		return whole
	}
	low, lowKnown := 0, true
	if instr.Low != nil {
		low, lowKnown = m.get(instr.Low).Int()
	}
	high, highKnown := m.Len(whole).Int()
	length, exact := high, highKnown
	if instr.High != nil {
		high, highKnown = m.get(instr.High).Int()
	}
	if lowKnown && highKnown && high == low {
		return ZeroOf(instr.Type())
	}
	if exact && lowKnown && highKnown && low >= 0 && low < high && high <= length {
		if text, ok := whole.Text(); ok {
			return String(text[low:high])
		}
		var values []*Value
		for _, e := range m.Elements(whole) {
			values = append(values, e.Value)
		}
		if len(values) == length {
			return m.NewList(values[low:high]...)
		}
	}
	if isBasic(instr.Type(), types.IsString) {
		return Term(Result, "substring", whole)
	}
	return whole
}
